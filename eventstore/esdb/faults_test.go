package esdb

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/eventstore/esdb/esdbtest"
	"github.com/interlock-mq/interlock/eventstore/logtest"
)

func TestAppendGetsPastEachFaultAndIsStoredOnce(t *testing.T) {
	for _, fault := range []esdbtest.Fault{
		esdbtest.CommitThenAbort, esdbtest.CommitThenUnavailable, esdbtest.CommitThenSilence,
		esdbtest.CommitWithoutPosition, esdbtest.RefuseAppend, esdbtest.RedirectAppend, esdbtest.PrereleaseVersion,
	} {
		t.Run(string(fault), func(t *testing.T) {
			server := esdbtest.Start(t)
			log, stream, events := open(t, server.URL()+impatient), logtest.NewScope(), logtest.Unsealed(200)
			if fault == esdbtest.PrereleaseVersion {
				server.Misbehave(0, 1, fault)
			}
			server.Inject(fault, fault)
			position, err := log.Append(t.Context(), stream, eventstore.NoStream, events)
			if err != nil {
				t.Fatal(err)
			}
			stored := logtest.Collect(t, log.ReadStream(t.Context(), stream, eventstore.NoStream))
			if len(stored) != len(events) || stored[len(stored)-1].Position != position {
				t.Errorf("%d events are stored, want %d ending at %s", len(stored), len(events), position)
			}
			wantStruck(t, server, fault)
		})
	}
}

func TestAppendGivesUpAsUnavailableAndCanBeResent(t *testing.T) {
	server := esdbtest.Start(t)
	log, stream, events := open(t, server.URL()+impatient), logtest.NewScope(), logtest.Unsealed(2)
	log.patience = 100 * time.Millisecond
	server.Misbehave(0, 1, esdbtest.CommitThenSilence)
	_, err := log.Append(t.Context(), stream, eventstore.NoStream, events)
	if !errors.Is(err, eventstore.ErrUnavailable) || errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("got %v, want the log unavailable", err)
	}
	server.Calm()
	log.patience = logtest.Patience
	if _, err := log.Append(t.Context(), stream, eventstore.NoStream, events); err != nil {
		t.Fatal(err)
	}
	if stored := logtest.Collect(t, log.ReadAll(t.Context(), eventstore.Start)); len(stored) != len(events) {
		t.Errorf("%d events are stored, want %d", len(stored), len(events))
	}
}

func TestReadsGetPastEachFault(t *testing.T) {
	for _, fault := range []esdbtest.Fault{
		esdbtest.CutRead, esdbtest.StallRead, esdbtest.RedirectRead, esdbtest.RedirectNowhere, esdbtest.OmitCreated,
	} {
		t.Run(string(fault), func(t *testing.T) {
			server := esdbtest.Start(t)
			log := open(t, server.URL()+impatient)
			stream := newStream(log)
			stream.Append(t, 9)
			server.Inject(fault)
			wantStored(t, log, stream)
			server.Inject(fault)
			logtest.WantEvents(t, logtest.Collect(t, log.ReadAll(t.Context(), eventstore.Start)), stream.Appended())
			server.Inject(fault)
			logtest.WantEvents(t, logtest.Follow(t, log, eventstore.Start, "").Await(t, 9), stream.Appended())
			wantStruck(t, server, fault)
		})
	}
}

func TestReadThatCannotFinishEndsInAnError(t *testing.T) {
	server := esdbtest.Start(t)
	log := open(t, server.URL())
	stream := newStream(log)
	stream.Append(t, 8)
	for _, fault := range []esdbtest.Fault{esdbtest.StrayMessage, esdbtest.OmitPositions} {
		server.Inject(fault)
		_, err := logtest.Drain(log.ReadStream(t.Context(), stream.Name, eventstore.NoStream))
		logtest.WantError(t, err, errProtocol)
	}
	log.patience = 50 * time.Millisecond
	server.Misbehave(0, 1, esdbtest.CutRead)
	_, err := logtest.Drain(log.ReadStream(t.Context(), stream.Name, eventstore.NoStream))
	logtest.WantError(t, err, eventstore.ErrUnavailable)
}

func TestSubscriptionsCutInMidAppendLoseNothing(t *testing.T) {
	for _, fault := range []esdbtest.Fault{esdbtest.CutSubscription, esdbtest.EndSubscription} {
		server := esdbtest.Start(t)
		server.Misbehave(3, 0.2, fault)
		logtest.Churn(t, []eventstore.Log{open(t, server.URL())}, func() {})
		wantStruck(t, server, fault)
	}
}

func TestAllFaultsAtOnceLoseNothing(t *testing.T) {
	server := esdbtest.Start(t, esdbtest.Nodes(3))
	server.Inject(esdbtest.PassingFaults()...)
	server.Misbehave(5, 0.02)
	logtest.Churn(t, []eventstore.Log{open(t, server.URL()+impatient)}, func() {})
	wantStruck(t, server, esdbtest.PassingFaults()...)
}

// awaitWriting returns once the log has grown.
func awaitWriting(t *testing.T, log *Log) {
	t.Helper()
	before := logtest.Head(t, log)
	logtest.Eventually(t, "the log grows", func() bool { return logtest.Head(t, log) != before })
}

// verifyNoLeaks checks, once all that the test starts later has been cleaned up, that no goroutine is left.
func verifyNoLeaks(t *testing.T) {
	t.Helper()
	before := goleak.IgnoreCurrent()
	t.Cleanup(func() { goleak.VerifyNone(t, before) })
}

func TestChangesOfLeaderLoseNothing(t *testing.T) {
	verifyNoLeaks(t)
	server := esdbtest.Start(t, esdbtest.Nodes(3))
	log := open(t, server.URL())
	logtest.Churn(t, []eventstore.Log{log, open(t, server.URL())}, func() {
		for range 6 {
			server.ChangeLeader()
			awaitWriting(t, log)
		}
		server.StopNode(server.Leader())
		server.ChangeLeader()
		awaitWriting(t, log)
	})
}

func TestReaderThatNeverWritesLeavesADeadLeader(t *testing.T) {
	server := esdbtest.Start(t, esdbtest.Nodes(3))
	reader, stream := open(t, server.URL()), newStream(open(t, server.URL()))
	stream.Append(t, 1)
	wantStored(t, reader, stream)
	server.StopNode(server.Leader())
	server.ChangeLeader()
	stream.Append(t, 1)
	wantStored(t, reader, stream)
}

func TestRedirectToADeadLeaderLeaksNothing(t *testing.T) {
	verifyNoLeaks(t)
	server := esdbtest.Start(t, esdbtest.Nodes(3))
	log := open(t, server.NodeURL(2))
	log.patience = 50 * time.Millisecond
	server.StopNode(0)
	_, err := log.Head(t.Context())
	logtest.WantError(t, err, eventstore.ErrUnavailable)
	server.ChangeLeader()
	newStream(log).Append(t, 1)
}

func TestFollowerLeavesADeposedLeaderThatSaysNothing(t *testing.T) {
	server := esdbtest.Start(t, esdbtest.Nodes(3))
	reader, stream := open(t, server.URL()), newStream(open(t, server.URL()))
	reader.silenceMax = 50 * time.Millisecond
	follower := logtest.Follow(t, reader, eventstore.Start, "")
	for range 4 {
		stream.Append(t, 2)
		logtest.WantEvents(t, follower.Await(t, len(stream.Appended())), stream.Appended())
		server.ChangeLeader()
	}
}

func TestFollowStopsWhenTheServerIsRestoredBehindIt(t *testing.T) {
	for name, laterEvents := range map[string]int{"a shorter log": 1, "a log that reuses the position": 9} {
		server := esdbtest.Start(t)
		log, writer := open(t, server.URL()), open(t, server.URL())
		restore := server.Backup()
		newStream(writer).Append(t, 3)
		calls := 0
		err := log.Follow(t.Context(), eventstore.Start, func([]eventstore.Recorded) error {
			if calls++; calls > 1 {
				return errors.New("the follower went on in " + name)
			}
			restore()
			newStream(writer).Append(t, laterEvents)
			return nil
		})
		logtest.WantError(t, err, eventstore.ErrUnknownPosition)
	}
}

// The client alone closes for good after one second.
func TestOutageLosesNothing(t *testing.T) { rideOutOutage(t, 4*time.Second, 200*time.Millisecond) }

func rideOutOutage(t *testing.T, length, patience time.Duration) {
	t.Helper()
	verifyNoLeaks(t)
	server := esdbtest.Start(t, esdbtest.Secure())
	log := open(t, server.URL())
	log.patience = patience
	logtest.Churn(t, []eventstore.Log{log}, func() {
		server.Stop()
		for began := time.Now(); time.Since(began) < length; {
			_, err := log.Head(t.Context())
			logtest.WantError(t, err, eventstore.ErrUnavailable)
			if strings.Contains(err.Error(), "w,ord") || strings.Contains(err.Error(), "w%2Cord") {
				t.Fatalf("the password is in %q", err)
			}
		}
		server.Restart()
		logtest.Eventually(t, "the log answers", func() bool {
			_, err := log.Head(t.Context())
			return err == nil
		})
	})
}

func TestRediscoveriesLeaveNoConnectionBehind(t *testing.T) {
	verifyNoLeaks(t)
	server := esdbtest.Start(t)
	log := open(t, server.URL())
	server.Misbehave(4, 0.15, esdbtest.CommitThenUnavailable, esdbtest.RedirectAppend)
	t.Run("churn", func(t *testing.T) { logtest.Churn(t, []eventstore.Log{log}, func() {}) })
	wantStruck(t, server, esdbtest.CommitThenUnavailable, esdbtest.RedirectAppend)
	log.Close()
	awaitNoConnections(t, server)
}

func TestOutageIsLoggedOnceAtEachEnd(t *testing.T) {
	server := esdbtest.Start(t)
	var written bytes.Buffer
	log := open(t, server.URL())
	log.logger = slog.New(slog.NewTextHandler(&written, nil))
	server.Inject(esdbtest.CommitThenAbort, esdbtest.CommitThenAbort, esdbtest.CommitThenAbort)
	newStream(log).Append(t, 1)
	lines := strings.Split(strings.TrimSpace(written.String()), "\n")
	if len(lines) != 2 || !strings.Contains(lines[0], "operation timed out") || !strings.Contains(lines[1], "answering again") {
		t.Errorf("got %q", lines)
	}
}
