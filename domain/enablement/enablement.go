// Package enablement says which commits of a target are owed post-merge validation. It says nothing of whether work
// is moving or green, and a queue's operational state never touches it.
package enablement

import (
	"time"

	"github.com/interlock-mq/interlock/domain/repo"
)

// State is whether post-merge validation is owed.
type State string

// The states.
const (
	Enabled  State = "ENABLED"
	Disabled State = "DISABLED"
)

// Change is one entry of a queue's history. Versions order the entries; times do not.
type Change struct {
	// Version counts from 1, without gaps.
	Version int   `json:"version"`
	State   State `json:"state"`
	// Boundary is the first commit that State holds for. It is empty for version 1, which holds for all before the next.
	Boundary repo.CommitID `json:"boundary,omitempty"`
	// StartsLineage is true when Boundary need not descend from the one before, because history was rewritten.
	StartsLineage bool `json:"startsLineage,omitempty"`
	// ChangedAt is when the change was asked for, not the commit's time.
	ChangedAt time.Time `json:"changedAt"`
	Actor     string    `json:"actor"`
	Reason    string    `json:"reason,omitempty"`
}

// First is how every queue starts.
func First(actor string, at time.Time) Change {
	return Change{Version: 1, State: Disabled, ChangedAt: at, Actor: actor}
}
