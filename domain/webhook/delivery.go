package webhook

import (
	"encoding/json"
	"time"
)

// Bounds on delivery.
const (
	// DeliveriesKept is how many attempts each subscription's log holds.
	DeliveriesKept = 500
	firstPause     = time.Second
	longestPause   = 10 * time.Minute
	longestAsked   = time.Hour
)

// PingEvent is the name of the test message, which is not in the log.
const PingEvent = "webhook.ping"

// Envelope is an event as the API gives it.
type Envelope struct {
	ID       string          `json:"id"`
	Event    string          `json:"event"`
	Queue    *string         `json:"queue"`
	Repo     *string         `json:"repo"`
	At       time.Time       `json:"at"`
	Actor    string          `json:"actor"`
	Payload  json.RawMessage `json:"payload"`
	Position string          `json:"position"`
	Cause    string          `json:"cause"`
}

// QueueName is empty for an event about no queue.
func (e Envelope) QueueName() string {
	if e.Queue == nil {
		return ""
	}
	return *e.Queue
}

// Cursor is the last event that a subscription is done with. Its id and time find it again in another log.
type Cursor struct {
	Position, EventID string
	At                time.Time
}

// Cursor is the place just after the event.
func (e Envelope) Cursor() Cursor { return Cursor{e.Position, e.ID, e.At} }

// Progress is how far a subscription has come.
type Progress struct {
	Cursor
	// Failures counts the attempts at the next event. The times are zero while there are none.
	Failures                int
	FailedAt, NextAttemptAt time.Time
}

// Failed doubles the pause with each failure, and lengthens it to what the receiver asked for.
func (p Progress) Failed(now time.Time, asked time.Duration) Progress {
	pause := min(firstPause<<min(p.Failures, 20), longestPause)
	return Progress{p.Cursor, p.Failures + 1, now, now.Add(max(pause, min(asked, longestAsked)))}
}

// DueAt is when to try next. A change of settings may have mended the fault, so it ends a pause.
func (p Progress) DueAt(s Subscription) time.Time {
	if s.ChangedAt.After(p.FailedAt) {
		return time.Time{}
	}
	return p.NextAttemptAt
}

// Delivery is one attempt to send one event.
type Delivery struct {
	EventID, Event, Position string
	// Attempt counts from 1. It is 0 for a ping or a redelivery.
	Attempt        int
	At             time.Time
	DurationMillis int
	// Status is 0 when there was no answer, and Failure is empty when the event was accepted.
	Status  int
	Failure string
}

// Status is how a subscription fares.
type Status struct {
	Progress
	// Last is the latest attempt that nobody asked for, or nil.
	Last *Delivery
}
