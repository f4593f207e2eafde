package enablement

import (
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/history"
)

// History is a queue's changes from version 1, checked by NewHistory.
type History struct{ changes []Change }

func inconsistent(format string, args ...any) error {
	return fault.New(fault.Internal, "the enablement history is inconsistent: "+format, args...).Try("interlock projections replay")
}

// NewHistory accepts the changes up to a version, oldest first, if none is missing and each makes sense.
func NewHistory(changes []Change, version int) (History, error) {
	if version < 1 || len(changes) != version {
		return History{}, inconsistent("it has %d of %d versions", len(changes), version)
	}
	for i, change := range changes {
		switch first := i == 0; {
		case change.Version != i+1:
			return History{}, inconsistent("version %d is missing", i+1)
		case change.State != Enabled && change.State != Disabled || first != (change.Boundary == ""):
			return History{}, inconsistent("version %d is malformed", change.Version)
		case first && change.State != Disabled || !first && change.StartsLineage != (change.State == changes[i-1].State):
			return History{}, inconsistent("version %d does not follow from the one before", change.Version)
		}
	}
	return History{changes}, nil
}

// Newest is the change in force, or the zero value for an empty History.
func (h History) Newest() (newest Change) {
	if len(h.changes) > 0 {
		newest = h.changes[len(h.changes)-1]
	}
	return newest
}

// Confirm checks a summary's copy of the newest change against the history's own entry, which is nil if missing.
func Confirm(summarised Change, entry *Change) error {
	if entry == nil {
		return inconsistent("version %d is missing", summarised.Version)
	}
	if entry.State != summarised.State || entry.Boundary != summarised.Boundary || !entry.ChangedAt.Equal(summarised.ChangedAt) {
		return inconsistent("the summary and the history disagree on version %d", summarised.Version)
	}
	return nil
}

// CheckLineage verifies that the history still describes a lineage.
func (h History) CheckLineage(lineage *history.Graph, queue string) error {
	newest := h.Newest()
	if _, found := lineage.Find(newest.Boundary); found || newest.Boundary == "" {
		return nil
	}
	return fault.New(fault.FailedPrecondition, "the target's history was rewritten: it no longer has %s, the boundary of version %d", newest.Boundary.Short(), newest.Version).
		Try("if that was meant, start a new lineage with: interlock enablement restart %s --reason TEXT", queue)
}

// At finds the change that holds for a commit of a lineage that CheckLineage has accepted. It walks newest first to
// the first boundary that is the commit or its ancestor, so of changes that share a boundary the latest wins.
// Doubt is an error, never Disabled.
func (h History) At(lineage *history.Graph, commit history.Node) (Change, error) {
	for i := len(h.changes) - 1; i > 0; i-- {
		change := h.changes[i]
		boundary, found := lineage.Find(change.Boundary)
		switch {
		case !found:
			return Change{}, inconsistent("the boundary of version %d is no ancestor of the next", change.Version)
		case lineage.Precedes(boundary, commit):
			return change, nil
		case !lineage.Precedes(commit, boundary):
			return Change{}, fault.New(fault.FailedPrecondition, "%s is neither before nor after %s, the boundary of version %d",
				lineage.ID(commit).Short(), change.Boundary.Short(), change.Version).
				Try("ask with viaFirstParent (--via-first-parent) to answer by the commit that merged it")
		case change.StartsLineage:
			vouching, vouched := h.vouching(lineage, commit, i)
			if !vouched {
				return Change{}, fault.New(fault.FailedPrecondition, "nothing can be said of %s: it is older than the lineage that version %d started after a rewrite",
					lineage.ID(commit).Short(), change.Version)
			}
			i = vouching + 1
		}
	}
	return h.changes[0], nil
}

// vouching finds the latest change before a new lineage whose boundary survived the rewrite and contains the commit.
// From there down, history is as it was. A commit above every such boundary may be the rewrite's own.
func (h History) vouching(lineage *history.Graph, commit history.Node, before int) (int, bool) {
	for i := before - 1; i > 0; i-- {
		if boundary, found := lineage.Find(h.changes[i].Boundary); found && lineage.Precedes(commit, boundary) {
			return i, true
		}
	}
	return 0, false
}
