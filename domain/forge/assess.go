package forge

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock-mq/interlock/domain/planner"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/text"
)

// Gap is a sort of thing that a pull request can lack.
type Gap string

// The gaps.
const (
	NeedsReview     Gap = "REVIEW"
	NeedsChecks     Gap = "CHECKS"
	NeedsDependency Gap = "DEPENDENCY"
	NeedsRelease    Gap = "HOLD"
	NeedsRules      Gap = "RULES"
)

// Blocker is one thing that keeps a pull request from landing.
type Blocker struct {
	// Gap is what sort of thing is lacking.
	Gap Gap `json:"gap"`
	// Detail is a clause, such as "it is a draft".
	Detail string `json:"detail"`
}

// Assessment is how a revision of a pull request stands against the forge's rules and the queue's.
type Assessment struct {
	// Approvers are the logins whose approvals of this very revision count.
	Approvers []string `json:"approvers,omitempty"`
	// Blockers is empty when it may land.
	Blockers []Blocker `json:"blockers,omitempty"`
}

// Bounds on what an Assessment repeats of outside text.
const (
	maxBlockers     = 10
	maxBlockerBytes = 300
	maxApprovers    = 30
)

// Block adds a blocker.
func (a *Assessment) Block(gap Gap, format string, args ...any) {
	if len(a.Blockers) < maxBlockers {
		a.Blockers = append(a.Blockers, Blocker{gap, text.Clip(fmt.Sprintf(format, args...), maxBlockerBytes)})
	}
}

// Equal reports whether two assessments say the same.
func (a Assessment) Equal(other Assessment) bool {
	return slices.Equal(a.Approvers, other.Approvers) && slices.Equal(a.Blockers, other.Blockers)
}

// Assess judges a pull request by itself. Our push bypasses the forge's protection, so this asks all that it would have.
func Assess(d Dossier, rules Protection, p policy.Policy) Assessment {
	var a Assessment
	if d.Pull.Draft {
		a.Block(NeedsRelease, "it is a draft")
	}
	for _, label := range p.PullRequests.HoldLabels {
		if d.Pull.HasLabel(label) {
			a.Block(NeedsRelease, "it has the label %s", label)
		}
	}
	for _, hold := range d.Reviews.Holds {
		a.Block(NeedsRelease, "%s", hold)
	}
	a.assessReviews(d, rules, max(rules.Approvals, p.PullRequests.Approvals))
	for _, check := range HeadChecks(rules, p) {
		a.assessCheck(check, d.HeadRuns, p)
	}
	for _, flaw := range Unenforceable(rules, p) {
		a.Block(NeedsRules, "%s", flaw.Detail)
	}
	return a
}

// standing lists the writers whose last verdict approves this very revision for this target, and those who object.
func (d Dossier) standing() (approvers, objectors []string) {
	last := map[string]Review{}
	for _, review := range d.Reviews.Verdicts {
		last[strings.ToLower(review.Author)] = review
	}
	retargeted := d.Conversation.RetargetedAt(d.Self)
	for _, review := range last {
		switch {
		case !d.Roles[review.Author].AtLeast(Writer) || SameUser(review.Author, d.Pull.Author):
		case review.Verdict == ChangesRequested:
			objectors = append(objectors, review.Author)
		case review.Verdict == Approved && review.Revision == d.Pull.Head && (retargeted.IsZero() || review.At.After(retargeted)):
			approvers = append(approvers, review.Author)
		}
	}
	slices.Sort(approvers)
	slices.Sort(objectors)
	return approvers, objectors
}

// isAmong reports whether a user is named, or in a team that is.
func (d Dossier) isAmong(user string, users, teams []string) bool {
	has := func(logins []string) bool {
		return slices.ContainsFunc(logins, func(login string) bool { return SameUser(login, user) })
	}
	return has(users) || slices.ContainsFunc(teams, func(team string) bool { return has(d.Teams[team]) })
}

func (a *Assessment) assessReviews(d Dossier, rules Protection, needed int) {
	approvers, objectors := d.standing()
	a.Approvers = approvers[:min(len(approvers), maxApprovers)]
	entitled, from := approvers, ""
	if names := slices.Concat(rules.Approvers, rules.ApproverTeams); len(names) > 0 {
		entitled = slices.DeleteFunc(slices.Clone(approvers), func(user string) bool { return !d.isAmong(user, rules.Approvers, rules.ApproverTeams) })
		from = " from among " + text.List(names, 5)
	}
	revision := d.Pull.Head.Short()
	switch {
	case len(entitled) < needed:
		a.Block(NeedsReview, "the revision %s needs %s%s, and has %d", revision, text.Count(needed, "approval"), from, len(entitled))
	case d.Pull.Fork && len(approvers) == 0:
		a.Block(NeedsReview, "it comes from a fork, so a writer must approve the revision %s before any CI runs it", revision)
	case rules.LastPushApproval && !approvedBeyond(approvers, d.Reviews.Pusher):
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

// approvedBeyond reports whether someone other than the pusher has approved. Of two people, one is not the pusher.
func approvedBeyond(approvers []string, pusher string) bool {
	return len(approvers) > 1 || len(approvers) == 1 && pusher != "" && !SameUser(approvers[0], pusher)
}

// HeadChecks lists what must pass on a pull request's head. The queue's own status is never among them.
func HeadChecks(rules Protection, p policy.Policy) []RequiredCheck {
	if p.PullRequests.Evidence == policy.CandidateLayer {
		return nil
	}
	checks := slices.Clone(rules.Checks)
	for _, name := range p.PullRequests.HeadChecks {
		checks = append(checks, RequiredCheck{Name: name})
	}
	return slices.DeleteFunc(checks, func(check RequiredCheck) bool { return check.Name == StatusName })
}

// Matches reports whether a run's name is one that the check asks for.
func (c RequiredCheck) Matches(name string) bool {
	pattern := strings.ReplaceAll(regexp.QuoteMeta(c.Name), `\*`, ".*")
	matched, err := regexp.MatchString("^"+pattern+"$", name)
	return err == nil && matched && name != StatusName
}

// definition is the policy's check of a name, which also says whom to trust on a head, and what to accept there.
func definition(name string, p policy.Policy) policy.Check {
	if i := slices.IndexFunc(p.Checks, func(check policy.Check) bool { return check.Name == name }); i >= 0 {
		return p.Checks[i]
	}
	return policy.Check{}
}

// runsFor picks the runs that speak for a head's check.
func runsFor(check RequiredCheck, runs []Run, p policy.Policy) []Run {
	return slices.DeleteFunc(slices.Clone(runs), func(run Run) bool {
		trusted := cmp.Or(check.Producer, definition(run.Name, p).Producer, run.Producer)
		return !check.Matches(run.Name) || !run.IsBy(trusted) || strings.HasPrefix(run.Branch, "interlock/")
	})
}

func (a *Assessment) assessCheck(check RequiredCheck, all []Run, p policy.Policy) {
	run, found := Decisive(runsFor(check, all, p), func(run Run) bool { return Accepts(definition(run.Name, p), run.State) })
	switch {
	case !found || run.State.IsOpen():
		a.Block(NeedsChecks, "the check %s has not finished on its head", check.Name)
	case !Accepts(definition(run.Name, p), run.State):
		a.Block(NeedsChecks, "the check %s ended as %s on its head", run.Name, policy.Spell(run.State))
	}
}

// FailedHeadRuns lists the runs on a pull request's head that hold it up, and that a rerun might mend.
func FailedHeadRuns(d Dossier, rules Protection, p policy.Policy) (failed []Run) {
	for _, check := range HeadChecks(rules, p) {
		for _, run := range runsFor(check, d.HeadRuns, p) {
			if (run.State == Failed || run.State == Errored || run.State == Cancelled) && !slices.Contains(failed, run) {
				failed = append(failed, run)
			}
		}
	}
	return failed
}

// RiskOf is the class that a pull request's labels ask for, if any.
func RiskOf(pull PullRequest, rules policy.PullRequests) planner.Risk {
	switch {
	case slices.ContainsFunc(rules.HighRiskLabels, pull.HasLabel):
		return planner.HighRisk
	case slices.ContainsFunc(rules.LowRiskLabels, pull.HasLabel):
		return planner.LowRisk
	}
	return ""
}
