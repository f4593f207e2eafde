package forge

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock-mq/interlock/domain/planner"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/text"
)

// Gap is a sort of thing that a pull request can lack.
type Gap string

// The gaps.
const (
	NeedsReview     Gap = "REVIEW"
	NeedsChecks     Gap = "CHECKS"
	NeedsDependency Gap = "DEPENDENCY"
	OnHold          Gap = "HOLD"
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
	// StackedOn is the head of the pull request whose branch it targets, if any.
	StackedOn repo.CommitID `json:"stackedOn,omitempty"`
	// Carried are those who approved it on top of a revision that has since landed.
	Carried []string `json:"carried,omitempty"`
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
	return slices.Equal(a.Approvers, other.Approvers) && slices.Equal(a.Blockers, other.Blockers) &&
		a.StackedOn == other.StackedOn && slices.Equal(a.Carried, other.Carried)
}

// Lacks reports whether a gap holds it up.
func (a Assessment) Lacks(gap Gap) bool {
	return slices.ContainsFunc(a.Blockers, func(blocker Blocker) bool { return blocker.Gap == gap })
}

// Assess judges a pull request by itself. Our push bypasses the forge's protection, so this asks all that it would have.
func Assess(d Dossier, rules Protection, p policy.Policy) Assessment {
	a := Assessment{StackedOn: d.Stack.Head, Carried: d.Stack.Carried}
	if d.Pull.Draft {
		a.Block(OnHold, "it is a draft")
	}
	for _, label := range p.PullRequests.HoldLabels {
		if d.Pull.HasLabel(label) {
			a.Block(OnHold, "it has the label %s", label)
		}
	}
	for _, hold := range d.Reviews.Holds {
		a.Block(OnHold, "%s", hold)
	}
	a.assessReviews(d, rules, max(rules.Approvals, p.PullRequests.Approvals))
	for _, check := range HeadChecks(rules, p) {
		a.assessCheck(check, d, p)
	}
	for _, flaw := range Unenforceable(rules, p) {
		a.Block(NeedsRules, "%s", flaw.Detail)
	}
	return a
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
	return name != StatusName && MatchesStars(c.Name, name)
}

// MatchesStars reports whether a name fits a pattern in which * stands for any text, and nothing else is special.
func MatchesStars(pattern, name string) bool {
	if !strings.Contains(pattern, "*") {
		return pattern == name
	}
	matched, _ := regexp.MatchString("^"+strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")+"$", name)
	return matched
}

// definition is the policy's check of a name, which also says whom to trust on a head, and what to accept there.
func definition(name string, p policy.Policy) policy.Check {
	if i := slices.IndexFunc(p.Checks, func(check policy.Check) bool { return check.Name == name }); i >= 0 {
		return p.Checks[i]
	}
	return policy.Check{}
}

// runsFor picks the runs that speak for a head's check.
func (d Dossier) runsFor(check RequiredCheck, p policy.Policy) []Run {
	return slices.DeleteFunc(slices.Clone(d.HeadRuns), func(run Run) bool {
		trusted := cmp.Or(check.Producer, definition(run.Name, p).Producer, run.Producer)
		ofCandidate := strings.HasPrefix(run.Branch, "interlock/") && run.Branch != d.Pull.Branch
		return !check.Matches(run.Name) || !run.IsBy(trusted) || ofCandidate
	})
}

// AsHeadRuns reads the runs on a head that is also its own candidate, as a fast-forward's is, and whose checks had passed.
// The candidate's branch has started CI again, and a plain status does not say for which branch it is. So such a run
// stands as passed while it is open, or if the candidate is judged by it. Any other failure holds the head up.
func AsHeadRuns(runs []Run, p policy.Policy) []Run {
	runs = slices.Clone(runs)
	for i, run := range runs {
		check := definition(run.Name, p)
		judged := check.External && run.IsBy(check.Producer) && len(check.Paths) == 0 && !check.Quarantined
		if run.Branch == "" && (run.State.IsOpen() || judged) {
			runs[i].State = Passed
		}
	}
	return runs
}

func (a *Assessment) assessCheck(check RequiredCheck, d Dossier, p policy.Policy) {
	run, found := Decisive(d.runsFor(check, p), func(run Run) bool { return Accepts(definition(run.Name, p), run.State) })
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
		for _, run := range d.runsFor(check, p) {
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
