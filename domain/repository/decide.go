package repository

import (
	"encoding/json"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/text"
)

// Command is something to decide about a repository.
type Command interface {
	decide(*decision) error
}

// decision is a state that follows the events as they are emitted.
type decision struct {
	State
	event.Stamp
	events []event.Payload
	bytes  int
	// dropped is by pipeline.
	dropped map[string]RunsDropped
}

// Decide returns the events that a command leads to.
func Decide(state State, stamp event.Stamp, command Command) ([]event.Payload, error) {
	d := &decision{State: state, Stamp: stamp, dropped: map[string]RunsDropped{}}
	if err := command.decide(d); err != nil {
		return nil, err
	}
	d.reportDropped()
	return d.events, nil
}

const (
	// fullBytes leaves most of an append's 1 MiB to the step that passes it, which is never split.
	fullBytes   = 128 << 10
	headerBytes = 400
)

func sizeOf[T any](value T) int {
	encoded, _ := json.Marshal(value) // What cannot be encoded is refused when it is stored.
	return len(encoded)
}

func (d *decision) emit(payload event.Payload) {
	d.events, d.bytes = append(d.events, payload), d.bytes+headerBytes+sizeOf(payload)
	d.State = Fold(d.State, event.Event{Stamp: d.Stamp, Payload: payload})
}

// full tells a command that can be repeated to leave the rest for next time.
func (d *decision) full() bool { return d.bytes > fullBytes }

func clip(detail string) string { return text.Clip(detail, text.MaxReasonBytes) }
