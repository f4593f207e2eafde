package forge

import (
	"slices"
	"strings"
	"time"

	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/text"
)

// Stack is what a pull request stands on, or stood on. Its reviewers are shown only what it adds to its parent, so an
// approval of it says nothing of a commit that the parent had then, and has since dropped.
type Stack struct {
	// Head is the parent's, and is empty without one. PushedAt is when that was pushed, and zero if that is not known.
	Head     repo.CommitID
	PushedAt time.Time
	// Carried is as in an Assessment.
	Carried []string
}

// covers reports whether an approval was given for all that the pull request would land.
func (d Dossier) covers(approval Review) bool {
	follows := func(change time.Time) bool { return change.IsZero() || approval.At.After(change) }
	if d.Stack.Head != "" && (d.Stack.PushedAt.IsZero() || !follows(d.Stack.PushedAt)) {
		return false
	}
	return approval.Revision == d.Pull.Head && follows(d.Conversation.RetargetedAt(d.Self)) &&
		(follows(d.Conversation.movedAt()) || slices.Contains(d.Stack.Carried, approval.Author))
}

// movedAt is when the target last changed, by whatever hand.
func (c Conversation) movedAt() time.Time {
	at := c.UnstackedAt
	for _, act := range c.Retargetings {
		if act.At.After(at) {
			at = act.At
		}
	}
	return at
}

// standing lists the writers whose last verdict approves this very revision for this target, those whose approval was
// for something else, and those who object.
func (d Dossier) standing() (approvers, lapsed, objectors []string) {
	last := map[string]Review{}
	for _, review := range d.Reviews.Verdicts {
		last[strings.ToLower(review.Author)] = review
	}
	for _, review := range last {
		switch {
		case !d.Roles[review.Author].AtLeast(Writer) || SameUser(review.Author, d.Pull.Author):
		case review.Verdict == ChangesRequested:
			objectors = append(objectors, review.Author)
		case review.Verdict == Approved && d.covers(review):
			approvers = append(approvers, review.Author)
		case review.Verdict == Approved:
			lapsed = append(lapsed, review.Author)
		}
	}
	slices.Sort(approvers)
	slices.Sort(lapsed)
	slices.Sort(objectors)
	return approvers, lapsed, objectors
}

// IsTrusted reports whether CI may run the pull request's head: it is not from a fork, or a writer has approved it.
func (d Dossier) IsTrusted() bool {
	approvers, _, _ := d.standing()
	return !d.Pull.Fork || len(approvers) > 0
}

// isAmong reports whether a user is named, or in a team that is.
func (d Dossier) isAmong(user string, users, teams []string) bool {
	has := func(logins []string) bool {
		return slices.ContainsFunc(logins, func(login string) bool { return SameUser(login, user) })
	}
	return has(users) || slices.ContainsFunc(teams, func(team string) bool { return has(d.Teams[team]) })
}

func (a *Assessment) assessReviews(d Dossier, rules Protection, needed int) {
	approvers, lapsed, objectors := d.standing()
	a.Approvers = approvers[:min(len(approvers), maxApprovers)]
	entitled, from := approvers, ""
	if names := slices.Concat(rules.Approvers, rules.ApproverTeams); len(names) > 0 {
		entitled = slices.DeleteFunc(slices.Clone(approvers), func(user string) bool { return !d.isAmong(user, rules.Approvers, rules.ApproverTeams) })
		from = " from among " + text.List(names, 5)
	}
	revision, since := d.Pull.Head.Short(), ""
	if len(lapsed) > 0 {
		since = " (it or its base has changed since " + text.List(lapsed, 3) + " approved)"
	}
	switch {
	case len(entitled) < needed:
		a.Block(NeedsReview, "the revision %s needs %s%s, and has %d%s", revision, text.Count(needed, "approval"), from, len(entitled), since)
	case !d.IsTrusted():
		a.Block(NeedsReview, "it comes from a fork, so a writer must approve the revision %s before any CI runs it%s", revision, since)
	case rules.LastPushApproval && !d.approvedBeyondPusher(approvers):
		a.Block(NeedsReview, "the revision %s needs the approval of someone who did not push it", revision)
	}
	if len(objectors) > 0 {
		a.Block(NeedsReview, "changes were requested by %s", text.List(objectors, 5))
	}
	if rules.RequestedReviews && len(d.Reviews.Awaited) > 0 {
		a.Block(NeedsReview, "a review was requested from %s", text.List(d.Reviews.Awaited, 5))
	}
	if rules.ResolvedThreads && d.Reviews.OpenThreads > 0 {
		a.Block(NeedsReview, "it has %s", text.Count(d.Reviews.OpenThreads, "unresolved conversation"))
	}
	for _, quorum := range d.Reviews.Quorums {
		given := slices.DeleteFunc(slices.Clone(approvers), func(user string) bool { return !d.isAmong(user, quorum.Approvers, nil) })
		if len(given) < quorum.Approvals {
			a.Block(NeedsReview, "the rule %s needs %s, and has %d", quorum.Name, text.Count(quorum.Approvals, "approval"), len(given))
		}
	}
	if !rules.CodeOwners {
		return
	}
	for _, claim := range d.Owners.Claims(d.Paths) {
		if !slices.ContainsFunc(approvers, func(user string) bool { return d.isAmong(user, claim.Owners, claim.Owners) }) {
			a.Block(NeedsReview, "%s needs the approval of one of its code owners, %s", claim.Path, text.List(claim.Owners, 5))
		}
	}
}

// approvedBeyondPusher reports whether someone other than the pusher has approved. Of two people, one is not the pusher.
// A branch that the queue has put back hides who that was.
func (d Dossier) approvedBeyondPusher(approvers []string) bool {
	pusher := d.Reviews.Pusher
	return len(approvers) > 1 || len(approvers) == 1 && pusher != "" && !SameUser(pusher, d.Self) && !SameUser(approvers[0], pusher)
}
