package queue

import (
	"time"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/repo"
)

// Ending is how a pull request's item left the queue.
type Ending struct {
	Subject
	Revision repo.CommitID `json:"revision"`
	// Why is set unless it landed.
	Why
	Strategy     repo.Strategy `json:"strategy"`
	LandedCommit repo.CommitID `json:"landedCommit,omitempty"`
	Candidate    CandidateID   `json:"candidate,omitempty"`
	ByBreakGlass bool          `json:"byBreakGlass,omitempty"`
	At           time.Time     `json:"at"`
	// Conclusion is empty until the forge has been told.
	Conclusion Conclusion `json:"conclusion,omitempty"`
}

// Number is the pull request's.
func (e Ending) Number() int {
	number, _ := forge.Number(e.Change, "")
	return number
}

// IsAt reports whether a pull request's head is the revision that ended, or the commit that it landed as.
func (e Ending) IsAt(head repo.CommitID) bool {
	return head == e.Revision || head != "" && head == e.LandedCommit
}

// Conclusion is how a pull request was left once its item had ended.
type Conclusion string

// The conclusions.
const (
	// ShownAsMerged: it landed, and the forge says so.
	ShownAsMerged Conclusion = "MERGED"
	// ShownAsClosed: it landed, and the forge would not record that, so it was closed with a link to the commit.
	ShownAsClosed Conclusion = "CLOSED"
	// LeftOpen: it landed, but has since been pushed to or retargeted, or the forge refused to close it.
	LeftOpen Conclusion = "LEFT_OPEN"
	// NotLanded: it was only told why.
	NotLanded Conclusion = "NOT_LANDED"
)

// Conclude says how a pull request stands to its item's ending. It is empty while the pull request is open at the
// revision that landed, and so should be marked as merged.
func (s Settings) Conclude(ending Ending, pull forge.PullRequest) Conclusion {
	switch {
	case ending.LandedCommit == "":
		return NotLanded
	case pull.State == forge.Merged:
		return ShownAsMerged
	case pull.State == forge.Closed:
		return ShownAsClosed
	case !ending.IsAt(pull.Head) || pull.Target != s.Remote.Target:
		return LeftOpen
	}
	return ""
}

// detectionTime is how long a forge gets to notice by itself that a head has reached the target.
const detectionTime = 5 * time.Minute

// MayYetBeDetected reports whether a forge that cannot be told of a merge should still be waited for.
func (e Ending) MayYetBeDetected(head repo.CommitID, now time.Time) bool {
	return (head == e.LandedCommit || e.Strategy != repo.Squash && e.Strategy != repo.Rebase) && now.Before(e.At.Add(detectionTime))
}

// IsHeir reports whether a queued pull request targets a landed one's branch, and must now target the queue's.
func (s State) IsHeir(child, landed forge.PullRequest) bool {
	return !landed.Fork && child.Target == landed.Branch && s.ItemOf(child.Number) != nil
}

// MayDeleteBranch reports whether a landed pull request's branch should go, if it is still at the revision that landed.
func (s Settings) MayDeleteBranch(landed forge.Dossier) bool {
	return s.Policy.PullRequests.DeleteBranches && landed.OwnsBranch()
}

// HasStrayLabel reports whether the queue's label is on a pull request that it no longer stands for. Taking it off lets
// someone ask again by putting it back.
func (s State) HasStrayLabel(dossier forge.Dossier) bool {
	pull := dossier.Pull
	_, known := s.PullRequests.Get(forge.Name(pull.Number))
	return known && pull.State == forge.Open && pull.HasLabel(s.Policy.PullRequests.Label) && s.IsFor(dossier) &&
		!s.IsWanted(pull.Number) && len(s.Instructions(dossier)) == 0
}

// RecordConclusion reports that the forge has been told how an item ended.
type RecordConclusion struct {
	Item       ItemID
	Conclusion Conclusion
}

func (c RecordConclusion) decide(d *decision) error {
	if ending, found := d.Unconcluded.Get(string(c.Item)); found {
		d.emit(PullRequestConcluded{ending.Subject, c.Conclusion})
	}
	return nil
}
