package queue

import (
	"cmp"
	"slices"

	"github.com/interlock-mq/interlock/domain/forge"
)

func (f *folding) changePullRequest(name string, edit func(*PullRequest)) {
	memory, _ := f.PullRequests.Get(name)
	edit(&memory)
	f.PullRequests = f.PullRequests.With(name, memory, pullRequestsRemembered)
}

func (e PullRequestInstructed) fold(f *folding) {
	f.changePullRequest(e.Change, func(p *PullRequest) {
		p.Cursor, p.Reply = forge.Cursor{Comment: max(p.Comment, e.Comment), Labeling: max(p.Labeling, e.Labeling)}, e.Reply
		p.Declined = cmp.Or(e.Declined, p.Declined)
	})
}

func (e ItemAssessed) fold(f *folding) {
	f.changeItem(e.Item, func(item *Item) { item.Assessment, item.Risk = &e.Assessment, e.Risk })
}

// noteEnding keeps what a pull request must be told, once its item has left the state.
func (f *folding) noteEnding(item *Item) {
	if _, isPull := f.PullRequestOf(item); !isPull || item.SupersededBy != "" {
		return
	}
	ending := Ending{
		Subject: item.subject(), Revision: item.Change.Revision, Why: item.Why, Strategy: item.strategyUnder(f.Policy),
		LandedCommit: item.LandedCommit, Candidate: item.Candidate, ByBreakGlass: item.ByBreakGlass, At: f.At,
	}
	f.changePullRequest(item.Change.Name, func(p *PullRequest) {
		// An earlier revision that is being pushed has its ending later, which takes the place of this one.
		if p.Ending, p.Reply = &ending, ""; item.State == ItemCancelled && f.submittedBefore(item.ID, item.Change.Name) != nil {
			p.Declined = item.Change.Revision
		}
	})
	if !item.State.IsSetAside() {
		f.Unconcluded = f.Unconcluded.With(string(item.ID), ending)
	}
}

func (e PullRequestConcluded) fold(f *folding) {
	ending, _ := f.Unconcluded.Get(string(e.Item))
	ending.Conclusion, f.Unconcluded = e.Conclusion, f.Unconcluded.Without(string(e.Item))
	f.changePullRequest(e.Change, func(p *PullRequest) {
		if p.Ending == nil || p.Ending.Item == e.Item {
			p.Ending = &ending
		}
	})
}

func (e ProtectionObserved) fold(f *folding) { f.Protection = &e.Protection }
func (e ProtectionDrifted) fold(f *folding)  { f.Protection = &e.Protection }
func (e ForgeFailed) fold(f *folding)        { f.ForgeTrouble = f.note(e.Detail) }
func (ForgeRecovered) fold(f *folding)       { f.ForgeTrouble, f.ForgeRecoveredAt = nil, f.At }

func (e CheckRequested) fold(f *folding) {
	f.changeEvidence(e.Run, func(evidence *Evidence) { evidence.Requested = true })
}

func (e CheckQueued) fold(f *folding) {
	f.changeEvidence(e.Run, func(evidence *Evidence) { evidence.Queued = true })
}

// noteStaleRuns keeps a slot for what outside CI may still be running of a candidate that has just ended.
func (f *folding) noteStaleRuns(c *Candidate) {
	stale := StaleRuns{Attempt: c.Attempt, Commit: c.Commit, Until: f.At}
	for _, evidence := range c.Evidence {
		if f.OnForge() && !c.PublishedAt.IsZero() && evidence.Definition.External && (evidence.Status.IsOpen() || evidence.Status == CheckTimedOut) {
			stale.Checks = append(stale.Checks, f.awaited(c, evidence))
			stale.Until = maxTime(stale.Until, cmp.Or(evidence.StartedAt, f.At).Add(evidence.Definition.Timeout.Std()))
		}
	}
	if len(stale.Checks) > 0 {
		f.StaleRuns = append(slices.Clip(f.StaleRuns), stale)
	}
}

func (e StaleRunsEnded) fold(f *folding) {
	f.StaleRuns = slices.DeleteFunc(slices.Clone(f.StaleRuns), func(stale StaleRuns) bool { return stale.Attempt == e.Attempt })
}
