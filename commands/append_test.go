package commands

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/sourcegraph/conc/pool"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/eventstore/esdb/esdbtest"
	"github.com/interlock-mq/interlock/eventstore/logtest"
	"github.com/interlock-mq/interlock/internal/pgtest"
	"github.com/interlock-mq/interlock/internal/queuetest"
)

func TestKeyIsRecognisedAcrossARestartAndASnapshot(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s site) {
		service := s.startWithQueue()
		first, err := s.enqueue(service, "key", "a", "b")
		must(t, err)
		repeat := func(when string, service *Service) {
			again, err := s.enqueue(service, "key", "a", "b")
			must(t, err)
			queuetest.WantSame(t, "the answer "+when, []any{again.Position, again.Events}, []any{first.Position, first.Events})
			_, err = s.enqueue(service, "key", "c")
			queuetest.WantFault(t, err, fault.InvalidArgument, "was used for another request")
		}
		repeat("at once", service)
		repeat("after a restart", s.start())
		s.fill(service)
		repeat("after a snapshot", s.start())
		s.wantStored("item.admitted", 2+snapshotInterval)
	})
}

func TestResentResumeDoesNotUndoALaterFreeze(t *testing.T) {
	s := onPostgres(t)
	behind := s.startWithQueue()
	_, err := s.operate(behind, "pause", queue.OperationPaused)
	must(t, err)
	ahead := s.start()
	_, err = s.operate(ahead, "resume", queue.Active)
	must(t, err)
	_, err = s.operate(ahead, "freeze", queue.OperationFrozen)
	must(t, err)

	resent, err := s.operate(behind, "resume", queue.Active)
	if state := resent.State.Operation.State; err != nil || state != queue.OperationFrozen {
		t.Fatalf("the queue is %s: %v", state, err)
	}
	s.wantStored("queue.resumed", 1)
}

func TestOverlongKeyIsRefused(t *testing.T) {
	s := onPostgres(t)
	_, err := s.enqueue(s.startWithQueue(), strings.Repeat("k", MaxIdempotencyKeyBytes+1), "a")
	queuetest.WantFault(t, err, fault.InvalidArgument, "the idempotency key")
}

func TestNothingToDoIsNeverAnsweredFromAStaleState(t *testing.T) {
	s := onPostgres(t)
	behind := s.startWithQueue()
	_, err := s.operate(s.start(), "", queue.OperationPaused)
	must(t, err)
	_, err = s.operate(behind, "", queue.Active)
	must(t, err)
	s.wantStored("queue.resumed", 1)
}

func TestTwoServicesRaceOnOneStream(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s site) {
		// Each lost race is another's append, so with fewer requests than maxDecisions none can give up.
		const requests = maxDecisions - 1
		services := []*Service{s.startWithQueue(), s.start()}
		racing := pool.New().WithErrors()
		for i := range requests {
			for _, service := range services {
				racing.Go(func() error {
					_, err := s.enqueue(service, fmt.Sprint("key-", i), fmt.Sprint("change-", i))
					return err
				})
			}
		}
		must(t, racing.Wait())
		s.wantStored("item.admitted", requests)
		if state, _, err := s.start().Watch(t.Context(), mainKey); err != nil || state.Line.Len() != requests {
			t.Fatalf("the line has %d items, want %d: %v", state.Line.Len(), requests, err)
		}
	})
}

func TestRequestThatKeepsLosingGivesUp(t *testing.T) {
	s := onPostgres(t)
	rival, races := s.startWithQueue(), 0
	loser := s.meddling(func(_ string, store func() error) error {
		races++
		_, err := s.enqueue(rival, "", fmt.Sprint("rival-", races))
		return errors.Join(err, store())
	}).start()
	_, err := s.operate(loser, "", queue.OperationPaused)
	queuetest.WantFault(t, err, fault.Aborted, "lost 20 races")
	s.wantStored("queue.paused", 0)
}

func TestAppendThatCommitsAndReportsAnOutageIsResent(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s site) {
		s.startWithQueue()
		sent := 0
		service := s.meddling(func(_ string, store func() error) error {
			if sent++; sent == 1 {
				return errors.Join(store(), eventstore.ErrUnavailable)
			}
			return store()
		}).start()
		outcome, err := s.enqueue(service, "", "a")
		if err != nil || outcome.Position != logtest.Head(t, s.log) || sent != 2 {
			t.Fatalf("got the position %s after %d appends: %v", outcome.Position, sent, err)
		}
		s.wantStored("item.admitted", 1)
	})
}

func TestEventStoreDBFailingAfterItCommitsDuplicatesNothing(t *testing.T) {
	t.Parallel()
	server := esdbtest.Start(t)
	s := site{t, pgtest.Pool(t), queuetest.ESDBLog(t, server)}
	service := s.startWithQueue()
	for i, failure := range []esdbtest.Fault{esdbtest.CommitThenAbort, esdbtest.CommitThenUnavailable, esdbtest.CommitWithoutPosition} {
		server.Inject(failure)
		outcome, err := s.enqueue(service, "", string(failure))
		if err != nil || server.Struck(failure) != 1 || outcome.Position != logtest.Head(t, s.log) {
			t.Fatalf("%s struck %d times, and gave the position %s: %v", failure, server.Struck(failure), outcome.Position, err)
		}
		s.wantStored("item.admitted", i+1)
	}
}

func TestAppendThatCommitsAndIsGivenUpIsFoundByItsKey(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s site) {
		s.startWithQueue()
		sent := 0
		service := s.meddling(func(_ string, store func() error) error {
			if sent++; sent == 1 {
				return errors.Join(store(), eventstore.ErrClosed)
			}
			return store()
		}).start()
		_, err := s.operate(service, "key", queue.OperationPaused)
		queuetest.WantFault(t, err, fault.Unavailable, "may or may not have been recorded")

		outcome, err := s.operate(service, "key", queue.OperationPaused)
		if err != nil || len(outcome.Events) != 1 {
			t.Fatalf("the repeat was answered with %v: %v", outcome.Events, err)
		}
		s.wantStored("queue.paused", 1)
	})
}
