package forge

import (
	"slices"
	"strings"
	"time"

	"github.com/interlock-mq/interlock/domain/repo"
)

// State is whether a pull request is open.
type State string

// The states of a pull request.
const (
	Open   State = "OPEN"
	Closed State = "CLOSED"
	Merged State = "MERGED"
)

// PullRequest is a pull request, or GitLab's merge request.
type PullRequest struct {
	Number int
	// URL is its page.
	URL         string
	Title, Body string
	Author      string
	State       State
	Draft       bool
	// Target and Branch are branches' names. Branch is in another repository when Fork is true.
	Target, Branch string
	Fork           bool
	Head           repo.CommitID
	// Ref is where the target's repository keeps Head, such as refs/pull/7/head. It may lag behind a push.
	Ref    string
	Labels []string
	// MergeCommit is what a merged pull request left on its target, if the forge says.
	MergeCommit repo.CommitID
	// UpdatedAt moves with most changes. It is a hint, since no forge promises that it moves with all.
	UpdatedAt time.Time
}

// HasLabel ignores letter case.
func (p PullRequest) HasLabel(label string) bool {
	return slices.ContainsFunc(p.Labels, func(has string) bool { return strings.EqualFold(has, label) })
}

// Verdict is what a reviewer decided.
type Verdict string

// The verdicts.
const (
	Approved         Verdict = "APPROVED"
	ChangesRequested Verdict = "CHANGES_REQUESTED"
	// Dismissed: the verdict was withdrawn, by its author or by someone else.
	Dismissed Verdict = "DISMISSED"
)

// Review is one verdict. A review that only comments, or is not yet submitted, is none.
type Review struct {
	Author  string
	Verdict Verdict
	// Revision is the head that was reviewed. Where that cannot be established it is empty, and an approval counts for nothing.
	Revision repo.CommitID
	// At is when it was given.
	At time.Time
}

// Reviews is where the review of a pull request stands.
type Reviews struct {
	// Verdicts are oldest first. Only each author's last one stands, so the others may be left out.
	Verdicts []Review
	// Awaited are the users and teams whose review was requested and is outstanding. It is read for Protection.RequestedReviews.
	Awaited []string
	// OpenThreads counts unresolved conversations. It is read for Protection.ResolvedThreads.
	OpenThreads int
	// Pusher pushed the head, and is empty when the forge does not say. It is read for Protection.LastPushApproval.
	Pusher string
	// Quorums are the approval rules that the forge worked out for this pull request, which hold besides Protection's.
	Quorums []Quorum
	// Holds say, a clause each, what else the forge would have this pull request wait for.
	Holds []string
}

// Quorum is a number of approvals that must come from among some people.
type Quorum struct {
	Name      string
	Approvals int
	// Approvers may be only those of them who have approved some revision. Nobody else counts, even when it is empty.
	Approvers []string
}

// Conversation is what people have said and done on a pull request, oldest first.
type Conversation struct {
	// Comments are those on the pull request as a whole, without the forge's own notes.
	Comments []Comment
	// Labelings has every addition and removal of a label.
	Labelings []Labeling
	// Retargetings are the times that a user changed the target. Only their Actor and At matter.
	Retargetings []Act
	// UnstackedAt is when the forge last changed the target by itself, because that branch was merged and deleted.
	UnstackedAt time.Time
}

// Act is something that a user did on a pull request.
type Act struct {
	// ID rises with time among a pull request's comments, and among its labelings.
	ID    int64
	Actor string
	At    time.Time
	// Outdated is true when the head was pushed after it, so that its actor cannot have meant this revision.
	Outdated bool
}

// Comment is a comment as it reads now.
type Comment struct {
	Act
	Body string
	// Edited is true when Body may not be what Actor wrote: forges let others edit a comment.
	Edited bool
}

// Labeling is the addition or removal of a label.
type Labeling struct {
	Act
	Label   string
	Removed bool
}

// StatusName is the name of the queue's own status on a pull request's head.
const StatusName = "interlock"

// MaxStatusBytes bounds a status's description, to what every forge takes.
const MaxStatusBytes = 140

// Status is a status of Interlock's own.
type Status struct {
	// Name is StatusName when it is empty.
	Name string
	// State is Running, Passed or Failed.
	State       RunState
	Description string
	// URL may be empty.
	URL string
}

// Merge asks the forge to merge a pull request by itself.
type Merge struct {
	Number int
	// Head must still be the pull request's head.
	Head repo.CommitID
	// Strategy is repo.Merge, repo.Squash or repo.Rebase.
	Strategy repo.Strategy
}
