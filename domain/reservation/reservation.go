// Package reservation keeps each repository and target to one queue.
//
// A reservation and its queue live in different streams, so they cannot be written together. The reservation comes
// first and carries the queue's whole definition. Whoever finds one whose queue is missing finishes creating that
// queue, and a queue's first event then settles for good whether the reservation holds.
package reservation

import (
	"crypto/sha256"
	"encoding/hex"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/queue"
)

// StreamPrefix starts the name of every reservation's stream.
const StreamPrefix = "interlock-target-"

// Stream names the reservation of a repository's branch.
func Stream(repository, target string) string {
	sum := sha256.Sum256([]byte(repository + "\x00" + target))
	return StreamPrefix + hex.EncodeToString(sum[:])
}

// TargetReserved gives a target to a queue that is about to be created.
type TargetReserved struct {
	Queue queue.Created `json:"queue"`
}

func (TargetReserved) EventName() string { return "target.reserved" }

// Events are the events of a reservation's stream.
var Events = event.NewCatalog(TargetReserved{})

// State is the latest claim on a target.
type State struct {
	// Claimant is nil until the first reservation.
	Claimant *queue.Created
	Actor    string
}

// Fold applies one event.
func Fold(s State, e event.Event) State {
	if reserved, ok := e.Payload.(TargetReserved); ok {
		return State{Claimant: &reserved.Queue, Actor: e.Actor}
	}
	return s
}

// HeldBy reports whether the claim stands, given the queue that has the claimant's name. It falls for good
// when that name went to another queue, or when the queue is archived.
func (s State) HeldBy(named queue.State) bool {
	return s.Claimant != nil && named.ID == s.Claimant.ID && !named.Archived
}
