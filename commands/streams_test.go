package commands

import (
	"context"
	"testing"

	"github.com/sourcegraph/conc"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/eventstore/aggregate"
	"github.com/interlock-mq/interlock/eventstore/logtest"
	"github.com/interlock-mq/interlock/internal/queuetest"
)

func TestRestartFromASnapshotGivesTheStateThatWasDecidedOn(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s site) {
		q := queuetest.New(t, 1, queuetest.Into(t, s.log)).Queue(mainKey.Tenant, mainKey.Name)
		q.Work(snapshotInterval + 10)
		folded, _, err := s.start().Watch(t.Context(), mainKey)
		must(t, err)
		queuetest.WantSame(t, "the state of a full fold", folded, q.State)

		q.Work(30)
		restored, from, err := s.start().queues.loader.Load(t.Context(), mainKey.Stream(), aggregate.Latest)
		if err != nil || from < snapshotInterval {
			t.Fatalf("the load started after revision %d: %v", from, err)
		}
		queuetest.WantSame(t, "the state from a snapshot", restored.State, q.State)
	})
}

func TestCommandSucceedsWhenItsSnapshotCannotBeSaved(t *testing.T) {
	s := onPostgres(t)
	_, err := s.pool.Exec(t.Context(), "DROP TABLE snapshots")
	must(t, err)
	s.fill(s.startWithQueue())
	s.wantStored("item.admitted", snapshotInterval)
}

func TestStreamsThatDoNotExistLeaveNothingInMemory(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s site) {
		service := s.start()
		_, err := s.enqueue(service, "", "a")
		queuetest.WantFault(t, err, fault.NotFound, "main")
		_, err = s.operate(service, "key", queue.OperationPaused)
		queuetest.WantFault(t, err, fault.NotFound, "main")
		_, _, err = service.Watch(t.Context(), queue.Key{Tenant: "other", Name: "absent"})
		must(t, err)
		service.queues.hear(eventstore.Recorded{Stream: queue.StreamPrefix + "other/unread"})
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		if _, _, err = service.Watch(ended, mainKey); err == nil {
			t.Error("a read outlived its context")
		}
		if len(service.queues.slots) != 0 {
			t.Fatalf("these are kept: %v", service.queues.slots)
		}
	})
}

func TestWatchersLearnOfAnotherServicesAppends(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s site) {
		watcher, writer := s.start(), s.start()
		var running conc.WaitGroup
		t.Cleanup(running.Wait)
		running.Go(func() { _ = watcher.Run(t.Context(), eventstore.Start) })
		await := func(what string, act func(), holds func(queue.State) bool) {
			state, changed, err := watcher.Watch(t.Context(), mainKey)
			act()
			logtest.Eventually(t, what, func() bool {
				select {
				case <-changed:
					state, changed, err = watcher.Watch(t.Context(), mainKey)
				default:
				}
				must(t, err)
				return holds(state)
			})
		}
		await("the queue exists", func() { must(t, s.create(writer, "main")) }, queue.State.Exists)
		await("its items are seen", func() { s.fill(writer) }, func(state queue.State) bool { return state.ItemCount > 0 })

		_, bearer, err := writer.CreateToken(t.Context(), admin, access.TokenCreated{Name: "deploy", Rights: access.Rights{Role: access.Admin}})
		must(t, err)
		logtest.Eventually(t, "the token is known", func() bool { _, _, err := watcher.Authenticate(t.Context(), bearer); return err == nil })
		_, err = writer.RevokeToken(t.Context(), Request{Caller: admin}, "", "deploy")
		must(t, err)
		logtest.Eventually(t, "the token is refused", func() bool {
			_, _, err := watcher.Authenticate(t.Context(), bearer)
			return err != nil && fault.CodeOf(err) == fault.Unauthenticated
		})
	})
}
