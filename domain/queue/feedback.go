package queue

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/interlock-mq/interlock/domain/forge"
)

// Feedback is what a pull request should show, which is nothing until it has been queued, asked about or judged. It leaves
// out what changes often, such as a place in line. Conclusion, unless empty, is about to be recorded for its ending.
func (s State) Feedback(pull forge.PullRequest, conclusion Conclusion) (forge.Feedback, bool) {
	memory, _ := s.PullRequests.Get(forge.Name(pull.Number))
	feedback, seen := forge.Feedback{Transient: true}, true
	if item := s.ItemOf(pull.Number); item != nil {
		feedback, seen = s.itemFeedback(item), item.Change.Revision == pull.Head
	} else if ending := memory.Ending; ending != nil {
		feedback, seen = s.endingFeedback(*ending, cmp.Or(ending.Conclusion, conclusion)), ending.IsAt(pull.Head)
		if pull.State == forge.Merged && ending.LandedCommit == "" {
			// It can never be queued again.
			feedback.Advice = ""
		}
	}
	if !seen {
		// A status on the new head would speak of code that the queue has not seen.
		feedback.State = ""
	}
	feedback.Reply = memory.Reply
	if record := s.Proposals.Named(forge.Name(pull.Number)); record != nil && record.Verdict != nil && !strings.Contains(feedback.Reason, record.Verdict.Clause(s.Remote.Target)[1:]) {
		feedback.Verdict = s.sentenceOf(record.Verdict.Clause(s.Remote.Target))
	}
	return feedback, feedback.Headline != "" || feedback.Reply != "" || feedback.Verdict != ""
}

func (s State) itemFeedback(item *Item) forge.Feedback {
	reason := s.sentenceOf(item.Detail)
	switch candidate := s.Candidate(item.Candidate); {
	case item.State == ItemStale:
		return forge.Feedback{State: forge.Failed, Headline: "Not queued", Reason: reason, Advice: "Approvals do not carry over. Comment `/queue` to queue the new revision."}
	case item.Reason == ReviewMissing || item.Reason == NotReady:
		feedback := forge.Feedback{State: forge.Running, Headline: "Not ready", Reason: reason, Advice: "It joins the line by itself once nothing is missing."}
		if item.Assessment != nil && len(item.Assessment.Blockers) > 1 {
			feedback.Reason = s.sentenceOf(item.Assessment.Blockers[0].Detail)
			for _, blocker := range item.Assessment.Blockers[1:] {
				feedback.Details = append(feedback.Details, sentence("also, %s", blocker.Detail))
			}
		}
		return feedback
	case item.resumesByItself():
		return forge.Feedback{State: forge.Running, Headline: "Waiting", Reason: reason}
	case item.State.IsSetAside():
		feedback := forge.Feedback{
			State: forge.Failed, Headline: "Blocked", Reason: reason, Details: item.Conflicts,
			Advice: "Comment `/queue` once it is mended, or `/queue retry` to try it again as it is. Approving it again does not queue it.",
		}
		if item.State == ItemFailed {
			feedback.Headline = "Failed"
		}
		if item.Candidate != "" && len(item.Conflicts) == 0 {
			feedback.Details = []string{"Its last candidate was " + item.Candidate.Short() + "."}
		}
		return feedback
	case candidate == nil || item.State == ItemWaiting:
		feedback := forge.Feedback{State: forge.Running, Headline: "Queued", Reason: sentence("the revision %s is in line for %s", item.Change.Revision.Short(), s.Remote.Target), Transient: true}
		if holds := s.holdsOn(item); len(holds) > 0 {
			feedback.Details = []string{sentence("it waits for %s", strings.Join(holds, " and "))}
		}
		return feedback
	default:
		return forge.Feedback{
			State: forge.Running, Headline: "Testing", Transient: true,
			Reason: sentence("its candidate is %s, the commit %s on the branch %s", candidate.ID.Short(), candidate.Commit, candidate.Branch),
		}
	}
}

func (s State) endingFeedback(ending Ending, conclusion Conclusion) forge.Feedback {
	if ending.LandedCommit == "" {
		feedback := forge.Feedback{State: forge.Failed, Headline: "Not queued", Reason: s.sentenceOf(ending.Detail), Advice: "Comment `/queue` to queue it again."}
		if ending.Reason == AlreadyInTarget || ending.Reason == AlreadyLanded {
			feedback.State, feedback.Headline, feedback.Advice = forge.Passed, "Not landed by the queue", ""
		}
		return feedback
	}
	feedback := forge.Feedback{
		State: forge.Passed, Headline: "Landed", Reason: fmt.Sprintf("It is on %s as %s, and %s as candidate %s.",
			s.Remote.Target, ending.LandedCommit, wasTested(ending.ByBreakGlass), ending.Candidate.Short()),
	}
	link := fmt.Sprintf("[%s](%s/commit/%s)", ending.LandedCommit.Short(), s.Remote.Page(), ending.LandedCommit)
	switch conclusion {
	case ShownAsClosed:
		feedback.Advice = s.ForgeKind().Name() + " did not record this landing as a merge, so the pull request shows as closed. Its commit is " + link + "."
	case LeftOpen:
		feedback.Advice = fmt.Sprintf("The revision %s landed as %s. The pull request was left open: see whether it has more to land.", ending.Revision.Short(), link)
	}
	return feedback
}
