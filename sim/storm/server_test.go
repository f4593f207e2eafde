package storm

import (
	"encoding/json"
	"time"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
)

// The actors.
const (
	developer = "developer"
	runner    = "runner"
	outsideCI = "ci"
)

// server holds the production state, and the log that it is folded from.
type server struct {
	state queue.State
	log   []event.Event
	// snapshot is the state, as JSON, after the first snapshotAt events.
	snapshot   []byte
	snapshotAt int
	// lives counts the crashes. The server answers from listening on.
	lives     int
	listening time.Time
}

func (s *storm) isUp() bool { return !s.now.Before(s.listening) }

// whenServed does something now, or once the server is back.
func (s *storm) whenServed(do func()) {
	if s.isUp() {
		do()
	} else {
		s.after(s.listening.Sub(s.now), func() { s.whenServed(do) })
	}
}

// inThisLife is for work that a crash loses.
func (s *storm) inThisLife(delay time.Duration, do func()) {
	life := s.lives
	s.after(delay, func() {
		if s.lives == life {
			do()
		}
	})
}

// request sends a command from outside, which may be refused for a reason that is expected.
func (s *storm) request(actor string, command queue.Command, expected func(error) bool) {
	s.whenServed(func() {
		if err := s.try(actor, command); err != nil && !expected(err) {
			s.breaks(noRefusal, "%T was refused: %v", command, err)
		}
	})
}

func (s *storm) decide(actor string, command queue.Command) {
	s.request(actor, command, func(error) bool { return false })
}

func (s *storm) tell(command queue.Command) { s.decide(access.SystemActor, command) }

func (s *storm) try(actor string, command queue.Command) error {
	stamp := event.Stamp{Actor: actor, At: s.now}
	payloads, err := queue.Decide(s.state, stamp, s.fault.command(command))
	for _, payload := range payloads {
		e := event.Event{Stamp: stamp, Payload: payload}
		s.state, s.log = queue.Fold(s.state, e), append(s.log, e)
		s.traceEvent(payload)
		s.watch(payload)
	}
	s.watchDecision()
	if len(s.log) >= s.snapshotAt+500 {
		s.snapshot, s.snapshotAt = mustJSON(s.state), len(s.log)
	}
	return err
}

func mustJSON(value any) []byte {
	encoded, err := json.Marshal(value)
	must(err)
	return encoded
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// crash loses all but the log, a snapshot and the remote.
func (s *storm) crash() {
	if !s.isUp() {
		return
	}
	s.trace("the server crashes")
	lost := s.state
	s.state = s.restored()
	s.checkRestored(lost, s.state)
	downtime := s.between(time.Second, 10*time.Minute)
	s.lives, s.listening, s.reactor = s.lives+1, s.now.Add(downtime), reactor{remoteMoved: true}
	s.upsets++
	s.inThisLife(downtime, func() {
		for _, claim := range s.state.Claims() {
			s.tell(queue.AbandonCheck{Lease: claim.Lease, Detail: "its runner was lost"})
		}
	})
}

// restored folds stored events, over the snapshot or from the start.
func (s *storm) restored() (state queue.State) {
	events := s.log
	if s.snapshot != nil && s.chance(0.85) {
		must(json.Unmarshal(s.snapshot, &state))
		events = events[s.snapshotAt:]
	}
	for _, e := range events {
		stored, err := queue.Events.Restore(e.Payload.EventName(), event.SchemaVersion, mustJSON(e.Payload), e.Actor, e.At)
		must(err)
		state = queue.Fold(state, stored)
	}
	return s.fault.restored(state)
}

func (s *storm) observation(items []*queue.Item) queue.Observation {
	seen := queue.Observation{Known: s.state.Head, Head: s.git.head.id}
	for _, item := range items {
		seen.Sightings = append(seen.Sightings, queue.Sighting{Item: item.ID, Requeues: item.Requeues, Revision: s.changeOf(item.Change.Revision).latest.id})
	}
	return seen
}

func (s *storm) changeOf(revision repo.CommitID) *change { return s.git.revisions[revision].change }
