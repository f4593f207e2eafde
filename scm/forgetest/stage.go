// Package forgetest is the contract that every adapter of scm.Forge passes, and the means for a test to act as a
// forge's users.
package forgetest

import (
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/scm"
)

// The logins that every stage has.
const (
	// Owner is an admin of the repository.
	Owner = "owner"
	// Author, Reviewer and Colleague are writers.
	Author    = "author"
	Reviewer  = "reviewer"
	Colleague = "colleague"
	// Visitor may read, comment, review and fork.
	Visitor = "visitor"
)

// Target is the default branch of every stage. It is not called main, so that nothing can assume that.
const Target = "trunk"

// Stage is a new repository on a forge, whose unprotected Target has one commit. The queue's credential has all the
// permissions that the forge's guide asks for. Each method acts through the forge as a user would, returns once the
// forge shows the effect, and ends the test if it fails.
type Stage interface {
	Traits() Traits
	// Options hold the queue's credential, and Connect makes an adapter.
	Options() scm.Options
	Connect(options scm.Options) scm.Forge

	// GitURL is the repository's, with a user's credential in it. Fork makes the user's fork, and returns the same for that.
	GitURL(user string) string
	Fork(user string) string

	// Open returns the new pull request's number.
	Open(user string, proposal Proposal) int
	// AwaitHead returns once the forge has taken in a push to the pull request's branch.
	AwaitHead(number int, head repo.CommitID)
	SetDraft(user string, number int, draft bool)
	Retarget(user string, number int, target string)
	Close(user string, number int)
	// Merge presses the forge's own button, for a merge commit.
	Merge(user string, number int)

	// Review gives a verdict on the present head. With forge.Dismissed, the user's last verdict is withdrawn.
	Review(user string, number int, verdict forge.Verdict)
	RequestReview(user string, number int, reviewer string)
	// OpenThread starts a conversation on the first line of a file that the pull request adds.
	OpenThread(user string, number int, path string)
	// Comment returns the comment's id.
	Comment(user string, number int, body string) int64
	EditComment(user string, number int, id int64, body string)
	// Label makes the label first, if the repository lacks it.
	Label(user string, number int, label string)
	Unlabel(user string, number int, label string)

	// Report is Traits.Producer's word on a run for a branch: Running starts one, and any other state ends the open one
	// of that name and branch, or else is a whole run.
	Report(commit repo.CommitID, branch, name string, state forge.RunState)
	// PostStatus sets a plain commit status as a user.
	PostStatus(user string, commit repo.CommitID, name string, state forge.RunState)
	// Status is the queue's own status on a commit, as users see it.
	Status(commit repo.CommitID) (status forge.Status, found bool)

	// Protect has Owner protect a branch as a team without a queue would: nobody pushes, and writers merge. It sets
	// those of the rules that Traits.Rules has, and ignores the Gate. With Other, it adds some rule of that sort.
	Protect(branch string, rules forge.Protection)
	// Team makes a team of writers, and returns its name as CODEOWNERS has it after the @.
	Team(members ...string) string
}

// Proposal is a pull request to open.
type Proposal struct {
	Branch, Target string
	// Fork is true when Branch is in the user's fork.
	Fork        bool
	Title, Body string
}

// Traits are the ways in which forges rightly differ.
type Traits struct {
	Kind forge.Kind
	// Producer is who Report speaks as.
	Producer string
	// NamesBranches and SteersRuns: a run made by Report says which branch it is for; it can be cancelled and repeated.
	NamesBranches, SteersRuns bool
	// Summary names the run that sums up a commit's other runs, if the forge has one.
	Summary string
	// PushesByRole: the forge cannot let the queue push without letting others of its role do so.
	PushesByRole bool
	// Rules has a value in each field that the forge has a rule for, as Protection reads it back after Stage.Protect.
	Rules forge.Protection
}
