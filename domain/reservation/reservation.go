// Package reservation keeps each repository and target to one queue, and thereby knows every queue.
//
// A reservation and its queue live in different streams, so they cannot be written together. The reservation comes
// first and carries the queue's whole definition. Whoever finds one whose queue is missing finishes creating that
// queue, and a queue's first event then settles for good whether the reservation holds.
package reservation

import (
	"errors"
	"slices"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/keyed"
	"github.com/interlock-mq/interlock/domain/queue"
)

// Stream holds the reservations of every tenant, since two tenants must not share a target either.
const Stream = "interlock-reservations"

// TargetReserved gives a target to a queue that is about to be created.
type TargetReserved struct {
	Queue queue.Created `json:"queue"`
}

func (TargetReserved) EventName() string { return "target.reserved" }

// Events are the events of Stream.
var Events = event.NewCatalog(TargetReserved{})

// Claim is a queue's claim on its target.
type Claim struct {
	Queue queue.Created
	Actor string
}

// Key names the claimant.
func (c Claim) Key() queue.Key { return queue.Key{Tenant: c.Queue.Remote.Tenant, Name: c.Queue.Name} }

// HeldBy reports whether the claim stands, given the queue that has the claimant's name. It falls for good
// when that name went to another queue, or when the queue is archived.
func (c Claim) HeldBy(named queue.State) bool { return named.ID == c.Queue.ID && !named.Archived }

// State is the latest claim on each target.
type State struct {
	Claims keyed.Map[string, Claim]
	// targets has the keys of each repository's claims.
	targets keyed.Map[string, []string]
}

func targetOf(wanted queue.Created) string { return wanted.Remote.Target + " " + wanted.Repository }

// Rival returns the latest claim on the target that a new queue wants.
func (s State) Rival(wanted queue.Created) (Claim, bool) { return s.Claims.Get(targetOf(wanted)) }

// Fold applies one event.
func Fold(s State, e event.Event) State {
	if reserved, ok := e.Payload.(TargetReserved); ok {
		target, repository := targetOf(reserved.Queue), reserved.Queue.Repository
		s.Claims = s.Claims.With(target, Claim{reserved.Queue, e.Actor})
		if targets, _ := s.targets.Get(repository); !slices.Contains(targets, target) {
			s.targets = s.targets.With(repository, append(slices.Clip(targets), target))
		}
	}
	return s
}

// In lists the claims on a repository's targets, whether or not they still stand.
func (s State) In(repository string) (claims []Claim) {
	targets, _ := s.targets.Get(repository)
	for _, target := range targets {
		claim, _ := s.Claims.Get(target)
		claims = append(claims, claim)
	}
	return claims
}

// Of lists a tenant's claims, whether or not they still stand.
func (s State) Of(tenant string) (claims []Claim) {
	for _, claim := range s.Claims.All() {
		if claim.Queue.Remote.Tenant == tenant {
			claims = append(claims, claim)
		}
	}
	return claims
}

// ErrMoved refuses a reservation that must be judged again.
var ErrMoved = errors.New("the target was reserved meanwhile")

// Reserve claims a target that was found free, and within its tenant's quota, in an earlier state.
func (s State) Reserve(wanted queue.Created, judged State) ([]event.Payload, error) {
	latest, _ := s.Rival(wanted)
	if fallen, _ := judged.Rival(wanted); latest.Queue.ID != fallen.Queue.ID || s.grown(judged, wanted.Remote.Tenant) {
		return nil, ErrMoved
	}
	return []event.Payload{TargetReserved{wanted}}, nil
}

// grown reports whether a tenant has made a claim since an earlier state, so that its queues must be counted again.
func (s State) grown(earlier State, tenant string) bool {
	return slices.ContainsFunc(s.Of(tenant), func(claim Claim) bool {
		before, _ := earlier.Rival(claim.Queue)
		return before.Queue.ID != claim.Queue.ID
	})
}
