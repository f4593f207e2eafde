package forge

import (
	"fmt"
	"slices"

	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/repo"
)

// Flaw is something about a repository that keeps a queue from working as it should.
type Flaw struct {
	// Detail is a clause, and Hint says how to mend it.
	Detail, Hint string
}

// Unenforceable lists the rules that a landing under a policy would get past, or be refused for. When the forge
// merges, it enforces them itself.
func Unenforceable(rules Protection, p policy.Policy) (flaws []Flaw) {
	if p.IsNative() {
		return nil
	}
	for _, rule := range rules.Other {
		flaws = append(flaws, Flaw{"the target has a rule that Interlock cannot enforce: " + rule, "remove the rule, or use the strategy provider-native"})
	}
	if rules.SignedCommits && (p.SigningKey == "" || p.Allows(repo.Merge) || p.Allows(repo.FastForward)) {
		flaws = append(flaws, Flaw{
			"the target requires signed commits, and this policy could land unsigned ones",
			"set signing_key, and keep allowed_strategies to squash and rebase, which sign every commit",
		})
	}
	if rules.LinearHistory && (p.Allows(repo.Merge) || p.Allows(repo.FastForward)) {
		flaws = append(flaws, Flaw{"the target requires a linear history, and this policy could land merge commits", "keep allowed_strategies to squash and rebase"})
	}
	if p.PullRequests.Evidence != policy.CandidateLayer {
		return flaws
	}
	for _, required := range rules.Checks {
		covers := func(check policy.Check) bool {
			return required.Matches(check.Name) && len(check.Paths) == 0 && !check.Quarantined
		}
		if required.Name != StatusName && !slices.ContainsFunc(p.Checks, covers) {
			flaws = append(flaws, Flaw{
				fmt.Sprintf("the target requires the check %s, which this policy asks of neither head nor candidate", required.Name),
				"add it to checks, or set pull_requests.evidence to both",
			})
		}
	}
	return flaws
}

// Openings lists what is wrong with who can move the target. Protect mends all of it, as far as the forge can.
func (g Gate) Openings(p policy.Policy) (openings []string) {
	for _, opening := range []struct {
		found  bool
		detail string
	}{
		{!g.WeMayPush && !p.IsNative(), "the queue may not push to it"},
		{g.OthersMayPush && !g.MaintainersOnly, "others may push to it"},
		{g.OthersMayMerge && !g.MaintainersOnly, "others may merge into it"},
		{g.ForcePushes, "it may be force-pushed"},
	} {
		if opening.found {
			openings = append(openings, opening.detail)
		}
	}
	return openings
}

// Drift lists the ways in which protection has become weaker, or such that the queue cannot work under it.
func Drift(before, after Protection, p policy.Policy) (drift []string) {
	for _, opening := range after.Openings(p) {
		if !slices.Contains(before.Openings(p), opening) {
			drift = append(drift, opening)
		}
	}
	wereListed, areListed := slices.Concat(before.Approvers, before.ApproverTeams), slices.Concat(after.Approvers, after.ApproverTeams)
	widened := len(wereListed) > 0 && (len(areListed) == 0 || slices.ContainsFunc(areListed, func(name string) bool { return !slices.Contains(wereListed, name) }))
	for _, loss := range []struct {
		found  bool
		detail string
	}{
		{after.Approvals < before.Approvals, fmt.Sprintf("its required approvals fell from %d to %d", before.Approvals, after.Approvals)},
		{widened, "more people's approvals count"},
		{before.CodeOwners && !after.CodeOwners, "code owners need no longer approve"},
		{before.LastPushApproval && !after.LastPushApproval, "the last push need no longer be approved"},
		{before.ResolvedThreads && !after.ResolvedThreads, "conversations need no longer be resolved"},
		{before.RequestedReviews && !after.RequestedReviews, "requested reviews are no longer waited for"},
		{before.SignedCommits && !after.SignedCommits, "commits need no longer be signed"},
		{before.LinearHistory && !after.LinearHistory, "its history need no longer be linear"},
	} {
		if loss.found {
			drift = append(drift, loss.detail)
		}
	}
	for _, check := range before.Checks {
		// Naming the producer of a check that anyone could report makes it stricter.
		isKept := func(now RequiredCheck) bool {
			return now.Name == check.Name && (check.Producer == "" || now.Producer == check.Producer)
		}
		if !slices.ContainsFunc(after.Checks, isKept) {
			drift = append(drift, "the check "+check.Name+" is no longer required as it was")
		}
	}
	for _, flaw := range Unenforceable(after, p) {
		if !slices.Contains(Unenforceable(before, p), flaw) {
			drift = append(drift, flaw.Detail)
		}
	}
	return drift
}
