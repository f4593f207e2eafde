package queue

import (
	"fmt"
	"time"

	"github.com/interlock-mq/interlock/domain/repo"
)

// maxDiscrepancies bounds each list of an Examination.
const maxDiscrepancies = 10

// Examination lists, a sentence each, where a queue's state and the world disagree. Its owner mends each by itself, so
// one that lasts means that the owner is not getting on.
type Examination struct {
	StaleCandidates, MismatchedItems, MissingEvidence []string
}

// RefsToExamine are those that Examine needs.
func (s State) RefsToExamine() []string {
	refs := []string{s.Remote.TargetRef()}
	for _, candidate := range s.Candidates {
		refs = append(refs, repo.BranchRef(candidate.Branch))
	}
	for _, item := range s.Watched() {
		refs = append(refs, item.Change.Ref)
	}
	return refs
}

// Examine compares the state with refs that were read after it. What has changed by a later state is left out.
func (s State) Examine(tips map[string]repo.CommitID, later State, now time.Time) (found Examination) {
	note := func(list *[]string, format string, args ...any) {
		if len(*list) < maxDiscrepancies {
			*list = append(*list, fmt.Sprintf(format, args...))
		}
	}
	head, landing := tips[s.Remote.TargetRef()], s.Submission != nil || later.Submission != nil || s.Head != later.Head
	for _, c := range s.Candidates {
		switch {
		case landing || later.Candidate(c.ID) == nil:
		case c.Purpose != TargetTest && c.Over() != head:
			note(&found.StaleCandidates, "candidate %s is built over %s, and %s is at %s", c.ID.Short(), c.Over().Short(), s.Remote.Target, head.Short())
		case !c.PublishedAt.IsZero() && tips[repo.BranchRef(c.Branch)] != c.Commit:
			note(&found.StaleCandidates, "the branch %s of candidate %s has been moved or deleted", c.Branch, c.ID.Short())
		}
	}
	for _, item := range s.Watched() {
		tip, since := tips[item.Change.Ref], later.Item(item.ID)
		if tip != item.Change.Revision && since != nil && since.isWatched() && !later.isSubmitting(item.ID) {
			note(&found.MismatchedItems, "%s is queued at %s, and its ref is no longer there", item.Change.Name, item.Change.Revision.Short())
		}
	}
	for trial, evidence := range later.checks() {
		deadline, timed := later.deadlineSince(trial, evidence, time.Time{})
		switch subject := trial.subject(s.Remote.Target); {
		case evidence.Misdirected != "" && evidence.Status == CheckPending:
			note(&found.MissingEvidence, "%s reported the check %s of %s on the change's own head, and not on the candidate", evidence.Definition.Producer, evidence.Check, subject)
		case timed && now.After(deadline):
			note(&found.MissingEvidence, "the check %s of %s is overdue", evidence.Check, subject)
		}
	}
	return found
}
