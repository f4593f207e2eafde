package esdb

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/eventstore/esdb/esdbtest"
	"github.com/interlock-mq/interlock/eventstore/logtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// impatient shortens the wait for a server that has gone silent.
const impatient = "&defaultDeadline=500"

// open returns a log that never resubscribes out of boredom, so that a missed drop fails the test.
func open(t testing.TB, url string) *Log {
	t.Helper()
	log, err := Open(url, nil)
	if err != nil {
		t.Fatal(err)
	}
	log.patience, log.silenceMax = logtest.Patience, time.Hour
	t.Cleanup(log.Close)
	return log
}

func newStream(log *Log) *logtest.Stream { return logtest.NewStream(log, logtest.NewScope(), "a") }

func wantStored(t *testing.T, log *Log, stream *logtest.Stream) {
	t.Helper()
	logtest.WantEvents(t, logtest.Collect(t, log.ReadStream(t.Context(), stream.Name, eventstore.NoStream)), stream.Appended())
}

func wantStruck(t *testing.T, server *esdbtest.Server, faults ...esdbtest.Fault) {
	t.Helper()
	for _, fault := range faults {
		if server.Struck(fault) == 0 {
			t.Errorf("the fault %q never struck", fault)
		}
	}
}

func TestContract(t *testing.T) {
	log := open(t, esdbtest.Start(t).URL())
	logtest.RunOnEmpty(t, log)
	logtest.Run(t, log)
}

func TestContractOnAMisbehavingSecureCluster(t *testing.T) {
	server := esdbtest.Start(t, esdbtest.Nodes(3), esdbtest.Secure())
	// The silent faults need a deadline too short for the suite's large appends.
	server.Misbehave(1, 0.04, slices.DeleteFunc(esdbtest.PassingFaults(), func(fault esdbtest.Fault) bool {
		return fault == esdbtest.CommitThenSilence || fault == esdbtest.StallRead
	})...)
	logtest.Run(t, open(t, server.URL()))
	wantStruck(t, server, esdbtest.CommitThenAbort, esdbtest.CommitThenUnavailable, esdbtest.CutRead, esdbtest.CutSubscription)
}

func TestContractOnARealServer(t *testing.T) {
	url := os.Getenv("INTERLOCK_TEST_ESDB_URL")
	if url == "" {
		t.Skip("set INTERLOCK_TEST_ESDB_URL to a disposable EventStoreDB; this test leaves its events there")
	}
	logtest.Run(t, open(t, url))
}

func TestEveryURLFormFindsTheLeader(t *testing.T) {
	server := esdbtest.Start(t, esdbtest.Nodes(3), esdbtest.Secure())
	server.ChangeLeader()
	follower := strings.TrimPrefix(server.NodeURL(0), "esdb")
	for _, url := range []string{
		server.URL(), server.CertificateURL(), "esdb" + follower, "kurrentdb" + follower, "esdb+discover" + follower, "kurrentdb+discover" + follower,
	} {
		stream := newStream(open(t, url))
		stream.Append(t, 2)
		wantStored(t, open(t, url), stream)
	}
}

func TestRefusalsAreNamedAndNotRetried(t *testing.T) {
	server := esdbtest.Start(t, esdbtest.Secure())
	for want, url := range map[string]string{
		"did not accept the user name": strings.Replace(server.URL(), esdbtest.Admin, "nobody", 1),
		"must be able to read $all":    strings.Replace(server.URL(), esdbtest.Admin, esdbtest.Operator, 1),
	} {
		log := open(t, url)
		_, headErr := log.Head(t.Context())
		followErr := log.Follow(t.Context(), eventstore.Start, func([]eventstore.Recorded) error { return errors.New("delivered") })
		for _, err := range []error{headErr, followErr} {
			if err == nil || errors.Is(err, eventstore.ErrUnavailable) || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want a lasting error with %q", err, want)
			}
		}
	}
}

func TestUntrustedCertificateIsNamed(t *testing.T) {
	url, _, _ := strings.Cut(esdbtest.Start(t, esdbtest.Secure()).URL(), "?")
	log := open(t, url+"?gossipTimeout=120")
	log.patience = time.Nanosecond
	if _, err := log.Head(t.Context()); !errors.Is(err, eventstore.ErrUnavailable) || !strings.Contains(err.Error(), "x509") {
		t.Errorf("got %v, want the certificate blamed", err)
	}
	newStream(open(t, url+"?tlsVerifyCert=false")).Append(t, 1)
}

func TestDeletedStreamIsAnErrorAndNotEmpty(t *testing.T) {
	server := esdbtest.Start(t)
	log := open(t, server.URL())
	stream := newStream(log)
	stream.Append(t, 1)
	server.Tombstone(stream.Name)
	_, readErr := logtest.Drain(log.ReadStream(t.Context(), stream.Name, eventstore.NoStream))
	_, appendErr := stream.TryAppend(t.Context(), 1)
	for _, err := range []error{readErr, appendErr} {
		if err == nil || !strings.Contains(err.Error(), "was deleted") {
			t.Errorf("got %v, want the deletion named", err)
		}
	}
}

func TestOtherProgramsEventsAreSkipped(t *testing.T) {
	server := esdbtest.Start(t)
	log := open(t, server.URL())
	stream := newStream(log)
	var restore func()
	var heads []eventstore.Position
	for range 2 {
		restore = server.Backup()
		heads = append(heads, stream.Append(t, 2))
		for _, foreign := range []int{pageEventsMax + 10, 3} {
			server.AddForeignEvents(foreign)
			if head, want := logtest.Head(t, log), heads[len(heads)-1]; head != want {
				t.Fatalf("the head is %s, want %s", head, want)
			}
		}
	}
	logtest.WantEvents(t, logtest.Collect(t, log.ReadAll(t.Context(), eventstore.Start)), stream.Appended())
	t.Run("by a follower", func(t *testing.T) {
		logtest.WantEvents(t, logtest.Follow(t, log, eventstore.Start, "").Await(t, 4), stream.Appended())
	})

	restore()
	server.AddForeignEvents(2 * pageEventsMax)
	if head := logtest.Head(t, log); head != heads[0] {
		t.Errorf("after a restore the head is %s, want %s", head, heads[0])
	}
}

func TestCloseDuringCallsEndsThemAll(t *testing.T) {
	const writers = 3 * connectionsMax
	for range 5 {
		server := esdbtest.Start(t)
		log, ended := open(t, server.URL()), make(chan error, writers)
		server.Misbehave(2, 0.05, esdbtest.CommitThenUnavailable, esdbtest.CommitThenSilence, esdbtest.RedirectAppend)
		for range writers {
			go func() {
				var err error
				for stream := newStream(log); err == nil; {
					_, err = stream.TryAppend(t.Context(), 2)
				}
				ended <- err
			}()
		}
		logtest.WantError(t, log.Follow(t.Context(), eventstore.Start, func([]eventstore.Recorded) error {
			log.Close()
			return nil
		}), eventstore.ErrClosed)
		for range writers {
			logtest.WantError(t, <-ended, eventstore.ErrClosed)
		}
		awaitNoConnections(t, server)
	}
}

func awaitNoConnections(t *testing.T, server *esdbtest.Server) {
	t.Helper()
	logtest.Eventually(t, "every connection is closed", func() bool { return server.Connections() == 0 })
}

func TestCallsHonourTheirContextWhileDiscoveryHangs(t *testing.T) {
	server := esdbtest.Start(t)
	server.Hang()
	log := open(t, server.URL()+"&gossipTimeout=3600&defaultDeadline=3600000")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error)
	for range 2 * connectionsMax {
		go func() {
			_, err := log.Head(ctx)
			ended <- err
		}()
	}
	logtest.Eventually(t, "every connection is discovering", func() bool { return server.Connections() == connectionsMax })
	cancel()
	for range 2 * connectionsMax {
		logtest.WantError(t, <-ended, context.Canceled)
	}
	log.Close()
}
