package esdb

import (
	"context"

	"github.com/EventStore/EventStore-Client-Go/v4/esdb"
	"github.com/google/uuid"

	"github.com/interlock-mq/interlock/eventstore"
)

// headScan is a search backwards for our last event. The next search stops where this one began, so that other
// programs' events on a shared server are gone through only once.
type headScan struct {
	// began is the server's last event, anyone's. Its id shows that a restore has not replaced it.
	began   eventstore.Position
	beganID uuid.UUID
	reached eventstore.Position
	found   bool
	head    eventstore.Position
}

// Head implements eventstore.Log.
func (l *Log) Head(ctx context.Context) (eventstore.Position, error) {
	previous, search := l.lastScan.Load(), new(headScan)
	// The head is nearly always among the last few events, so pages start small.
	for count, ended := 4, false; !ended && !search.found; count = min(8*count, pageEventsMax) {
		err := l.call(ctx, "read the head of the log", func(ctx context.Context, client *esdb.Client) (err error) {
			ended, err = scanAll(ctx, client, esdb.Backwards, search.resumeFrom(), count, func(event eventstore.Recorded) bool {
				search.visit(event, previous)
				return !search.found
			})
			return err
		})
		if err != nil {
			return eventstore.Start, err
		}
	}
	l.lastScan.Store(search)
	return search.head, nil
}

func (s *headScan) resumeFrom() esdb.AllPosition {
	if s.reached == eventstore.Start {
		return esdb.End{}
	}
	return allPosition(s.reached)
}

func (s *headScan) visit(event eventstore.Recorded, previous *headScan) {
	if s.reached == eventstore.Start {
		s.began, s.beganID = event.Position, event.ID
	}
	s.reached = event.Position
	switch {
	case isOurs(event):
		s.found, s.head = true, event.Position
	case previous != nil && event.Position == previous.began && event.ID == previous.beganID:
		s.found, s.head = true, previous.head
	}
}
