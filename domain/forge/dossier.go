package forge

import (
	"slices"
	"time"
)

// Dossier is all that was read in order to judge one pull request.
type Dossier struct {
	Pull         PullRequest
	Reviews      Reviews
	Conversation Conversation
	// Self is the queue's own login.
	Self string
	// Roles has each reviewer's, and Teams the members of each team that a rule names.
	Roles map[string]Role
	Teams map[string][]string
	// HeadRuns are the runs on the pull request's head.
	HeadRuns []Run
	// Owners is the target's CODEOWNERS, and Paths are those that the pull request changes.
	Owners CodeOwners
	Paths  []string
	Stack  Stack
	// Others has every other open pull request, and those that Depends-On names.
	Others []PullRequest
	// QueuedBranches are those of the repository that have a queue.
	QueuedBranches []string
}

// Other finds one of Others.
func (d Dossier) Other(number int) (PullRequest, bool) {
	if i := slices.IndexFunc(d.Others, func(other PullRequest) bool { return other.Number == number }); i >= 0 {
		return d.Others[i], true
	}
	return PullRequest{}, false
}

// OwnsBranch reports whether the pull request's branch is in this repository, and serves nothing else: no queue, and no
// other open pull request from it or to it.
func (d Dossier) OwnsBranch() bool {
	branch := d.Pull.Branch
	shared := slices.ContainsFunc(d.Others, func(other PullRequest) bool {
		return other.State == Open && (other.Target == branch || !other.Fork && other.Branch == branch)
	})
	return !d.Pull.Fork && branch != "" && !shared && !slices.Contains(d.QueuedBranches, branch)
}

// Parent finds the open pull request whose branch this one targets, if such a chain leads to a target. Branches that
// have queues of their own are not part of any stack.
func Parent(pull PullRequest, open []PullRequest, target string, queued []string) (parent PullRequest, stacked bool) {
	for depth, at := 0, pull; depth < MaxDependsOn && at.Target != target && !slices.Contains(queued, at.Target); depth++ {
		i := slices.IndexFunc(open, func(other PullRequest) bool { return other.State == Open && !other.Fork && other.Branch == at.Target })
		if i < 0 {
			break
		}
		if at = open[i]; depth == 0 {
			parent = at
		}
		if at.Target == target {
			return parent, true
		}
	}
	return PullRequest{}, false
}

// RetargetedAt is when someone other than the queue last changed the target. What was approved or asked for until then
// was meant for another branch.
func (c Conversation) RetargetedAt(self string) (at time.Time) {
	for _, act := range c.Retargetings {
		if !SameUser(act.Actor, self) {
			at = act.At
		}
	}
	return at
}

// Beneath lists the open pull requests that this one is stacked on, down to a target.
func (d Dossier) Beneath(target string) (stack []PullRequest) {
	for at := d.Pull; at.State == Open && len(stack) < MaxDependsOn; {
		parent, stacked := Parent(at, d.Others, target, d.QueuedBranches)
		if !stacked {
			break
		}
		stack, at = append(stack, parent), parent
	}
	return stack
}

// InheritRetargetings counts a person's retarget of a pull request beneath as one of this one, which now lands elsewhere too.
func (d *Dossier) InheritRetargetings(beneath []Act) {
	inherited := slices.DeleteFunc(slices.Clone(beneath), func(act Act) bool { return SameUser(act.Actor, d.Self) })
	d.Conversation.Retargetings = slices.Concat(d.Conversation.Retargetings, inherited)
	slices.SortStableFunc(d.Conversation.Retargetings, func(a, b Act) int { return a.At.Compare(b.At) })
}
