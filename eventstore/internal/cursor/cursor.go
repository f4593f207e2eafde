// Package cursor keeps a reader's place in a log across pages, reconnections and outages.
package cursor

import (
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/interlock-mq/interlock/eventstore"
)

// Cursor is the last event that a reader received.
type Cursor struct {
	position eventstore.Position
	// id is zero until the event at position has been seen.
	id uuid.UUID
	// held is the beginning of an append whose end has not arrived.
	held []eventstore.Recorded
}

// After returns a cursor that continues after position.
func After(position eventstore.Position) *Cursor { return &Cursor{position: position} }

// Position is where to continue.
func (c *Cursor) Position() eventstore.Position { return c.position }

// AtStart reports whether there is no earlier event to confirm.
func (c *Cursor) AtStart() bool { return c.position == eventstore.Start }

// Confirm checks that what the log now holds at the cursor (the zero value, if nothing) is the event last received.
// A log restored from a backup reuses positions, and a reader that went on would miss their new events.
func (c *Cursor) Confirm(event eventstore.Recorded) error {
	if event.Position != c.position || (c.id != uuid.Nil && c.id != event.ID) {
		return fmt.Errorf("continue after %s: %w", c.position, eventstore.ErrUnknownPosition)
	}
	c.id = event.ID
	return nil
}

// Advance moves the cursor to event.
func (c *Cursor) Advance(event eventstore.Recorded) { c.position, c.id = event.Position, event.ID }

// Release advances over events and returns the appends that they complete, which are the caller's to keep.
// The beginning of an unfinished append is held for a later call.
func (c *Cursor) Release(events []eventstore.Recorded) []eventstore.Recorded {
	if len(events) == 0 {
		return nil
	}
	c.Advance(events[len(events)-1])
	end := len(events)
	for end > 0 && events[end-1].LeavesAppendOpen() {
		end--
	}
	if end == 0 {
		c.held = append(c.held, events...)
		return nil
	}
	whole := events[:end:end]
	if len(c.held) > 0 {
		whole = slices.Concat(c.held, whole)
	}
	c.held = slices.Clone(events[end:])
	return whole
}
