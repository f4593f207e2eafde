package commands

import (
	"fmt"
	"testing"

	"github.com/sourcegraph/conc/pool"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/reservation"
	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/internal/queuetest"
)

// cutCreationShort leaves a reservation for main, and no queue.
func (s site) cutCreationShort() {
	dying := s.meddling(func(stream string, store func() error) error {
		if stream == reservation.Stream {
			return store()
		}
		return eventstore.ErrClosed
	}).start()
	queuetest.WantFault(s.t, s.create(dying, "main"), fault.Unavailable, "may or may not")
	s.wantStored("target.reserved", 1)
	s.wantStored("queue.created", 0)
}

func TestCreationCutShortIsFinishedByItsRepeat(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, s site) {
		s.cutCreationShort()
		s.startWithQueue()
		s.wantStored("target.reserved", 1)
		s.wantStored("queue.created", 1)
	})
}

func TestCreationCutShortIsFinishedByItsRival(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s site) {
		s.cutCreationShort()
		service := s.start()
		queuetest.WantFault(t, s.create(service, "rival"), fault.AlreadyExists, "already has the queue main")
		s.wantStored("queue.created", 1)

		_, err := service.Archive(t.Context(), Request{Caller: admin}, "main", queue.Archive{})
		must(t, err)
		must(t, s.create(service, "rival"))
	})
}

func TestOfRacingCreationsOneGetsTheTarget(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s site) {
		racing := pool.NewWithResults[error]()
		for i := range 4 {
			racing.Go(func() error { return s.create(s.start(), fmt.Sprint("queue-", i)) })
		}
		won := 0
		for _, err := range racing.Wait() {
			if err == nil {
				won++
			} else {
				queuetest.WantFault(t, err, fault.AlreadyExists, "a target can have only one")
			}
		}
		if won != 1 {
			t.Errorf("%d creations succeeded", won)
		}
		s.wantStored("queue.created", 1)
	})
}
