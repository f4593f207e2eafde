package queue

import (
	"fmt"
	"slices"

	"github.com/interlock-mq/interlock/domain/keyed"
	"github.com/interlock-mq/interlock/domain/repo"
)

// Landing is how a commit's changes reached the target. Git cannot say that of one that was squashed or rebased.
type Landing struct {
	Item ItemID `json:"i"`
	// As is the item's commit on the target.
	As repo.CommitID `json:"a"`
	// Carried is true for a commit beneath the item's revision.
	Carried bool `json:"c,omitempty"`
	// Recognized is true, and Item empty, for a landing that was found in git after a restore.
	Recognized bool `json:"r,omitempty"`
}

// carriedRemembered bounds the commits that are remembered beneath one revision, nearest first.
const carriedRemembered = 50

// rewrittenBy lists the commits of a change that a strategy lands under other ids, as far as they are remembered.
func rewrittenBy(strategy repo.Strategy, change repo.Change) []repo.CommitID {
	if strategy == repo.Merge || strategy == repo.FastForward {
		return nil
	}
	return change.Commits[:min(len(change.Commits), carriedRemembered)]
}

func (f *folding) rememberLanding(e ItemWasCompleted) {
	for _, commit := range rewrittenBy(e.Strategy, f.Item(e.Item).Change) {
		if _, known := f.Landed.Get(commit); !known {
			f.Landed = f.Landed.With(commit, Landing{Item: e.Item, As: e.LandedCommit, Carried: true}, landingsRemembered)
		}
	}
	f.Landed = f.Landed.With(e.Revision, Landing{Item: e.Item, As: e.LandedCommit}, landingsRemembered)
}

// landedCommits lists the target's commits that the memory rests on, oldest first. Each descends from the one before.
func (s State) landedCommits() []repo.CommitID {
	var commits []repo.CommitID
	for _, landing := range s.Landed.All() {
		commits = append(commits, landing.As)
	}
	return slices.Compact(commits)
}

// LastKept finds the newest remembered landing that a rewritten target still has, or none.
func (s State) LastKept(has func(repo.CommitID) (bool, error)) (kept repo.CommitID, err error) {
	for commits := s.landedCommits(); len(commits) > 0; {
		middle := len(commits) / 2
		found, err := has(commits[middle])
		if err != nil {
			return "", err
		}
		if found {
			kept, commits = commits[middle], commits[middle+1:]
		} else {
			commits = commits[:middle]
		}
	}
	return kept, nil
}

// forgetLandingsAfter makes it possible to land again what a rewrite removed, and nothing else.
func (f *folding) forgetLandingsAfter(kept repo.CommitID) {
	commits := f.landedCommits()
	surviving := commits[:slices.Index(commits, kept)+1]
	var remembered keyed.Recent[repo.CommitID, Landing]
	for revision, landing := range f.Landed.All() {
		if slices.Contains(surviving, landing.As) {
			remembered = remembered.With(revision, landing, landingsRemembered)
		}
	}
	f.Landed = remembered
}

// LandedRewritten reports whether a change is known to have landed as other commits than its own. Only a merge
// can then tell whether the target still has what it brought.
func (s State) LandedRewritten(change repo.Change) bool {
	_, landed := s.Landed.Get(change.Revision)
	return landed && len(change.Commits) > 0
}

// repeatRefusal says why a request for a revision that has landed cannot simply be answered with its item.
func (s State) repeatRefusal(applicant Applicant, landing Landing) (Why, bool) {
	revision, as := applicant.Change.Revision.Short(), landing.As.Short()
	switch {
	case landing.Recognized:
		return s.landedSinceBackup(applicant.Change.Revision, landing.As), true
	case landing.Carried:
		return Why{AlreadyInTarget, fmt.Sprintf("%s has landed as part of another change, in %s", revision, as)}, true
	case applicant.Undone:
		return Why{AlreadyLanded, fmt.Sprintf("%s landed as %s, and %s has since lost some of it; no revision lands twice, so rebase it to land it again",
			revision, as, s.Remote.Target)}, true
	}
	return Why{}, false
}

// noteArrivals closes the items that another hand has put on the target, and frees those that waited for them.
// A failure stays on record unless something waits for it.
func (d *decision) noteArrivals(arrived []repo.CommitID) {
	if len(arrived) == 0 {
		return
	}
	present, awaited := make(map[repo.CommitID]bool, len(arrived)), map[ItemID]bool{}
	for _, commit := range arrived {
		present[commit] = true
	}
	for _, id := range d.Dependents.All() {
		for _, dependency := range d.Item(id).Dependencies {
			awaited[dependency.Item] = true
		}
	}
	for id, item := range d.Items.All() {
		if present[item.Change.Revision] && (awaited[id] || item.isWanted()) && d.hasRoom() {
			d.cancel(d.Item(id), d.nothingToLand())
		}
	}
}
