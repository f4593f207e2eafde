package queue

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/interlock-mq/interlock/domain/enablement"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/text"
)

// Health says at a glance whether a queue needs attention.
type Health string

// The values of Health, from best to worst.
const (
	Healthy             Health = "HEALTHY"
	Degraded            Health = "DEGRADED"
	HealthFrozen        Health = "FROZEN"
	SubmissionUncertain Health = "SUBMISSION_UNCERTAIN"
	Unhealthy           Health = "UNHEALTHY"
)

// Summary is a queue without its items.
type Summary struct {
	Settings
	// Depth counts the items in line, and Parked the other live ones.
	Depth  int  `json:"depth"`
	Parked int  `json:"parked"`
	AtRest bool `json:"atRest"`
	// Deferred counts the parked items that wait for room in the line, and SlotsInUse the candidates under test.
	Deferred   int `json:"deferred,omitempty"`
	SlotsInUse int `json:"slotsInUse,omitempty"`
	// NeedsRunner is true while a check waits to be claimed.
	NeedsRunner bool `json:"needsRunner"`
	// Submitting is the open submission's state, or empty.
	Submitting    SubmissionState `json:"submitting,omitempty"`
	OpenIncidents []*Incident     `json:"openIncidents,omitempty"`
	PostMerge     PostMergeStatus `json:"postMerge"`
	OpenProposals int             `json:"openProposals,omitempty"`
}

// Summary condenses the state.
func (s State) Summary() Summary {
	summary := Summary{
		Settings: s.Settings, Depth: s.Line.Len(), Parked: s.Items.Len() - s.Line.Len(), AtRest: s.AtRest(), OpenIncidents: s.Incidents,
		Deferred: s.Deferred.Len(), SlotsInUse: s.occupied(), PostMerge: s.PostMerge.PostMergeStatus, OpenProposals: s.Proposals.Open.Len(),
	}
	_, _, summary.NeedsRunner = s.NextClaim()
	if s.Submission != nil {
		summary.Submitting = s.Submission.State
	}
	return summary
}

// Health judges the queue, given how many checks the runners that are present could run at once.
func (s Summary) Health(runners int) Health {
	switch {
	case s.Submitting == SubmissionUnknown:
		return SubmissionUncertain
	case s.Operation.State == OperationFrozen:
		return HealthFrozen
	case s.Trouble != nil || s.ForgeTrouble != nil || s.isRed():
		return Unhealthy
	case s.NeedsRunner && runners == 0 || !s.hasAuthority() && !s.Archived:
		return Degraded
	}
	return Healthy
}

func (s Settings) noRunner() string {
	if labels := s.wantedLabels(); len(labels) > 0 {
		return fmt.Sprintf("not every check has a runner with its labels (%s): start one with interlock runner --label", text.List(labels, 10))
	}
	return "there is no runner: start one with interlock runner, or restart the server with --runners N, which runs the repository's code as the server's user"
}

func (s Settings) wantedLabels() (labels []string) {
	for _, check := range s.CommandChecks() {
		labels = append(labels, check.Labels...)
	}
	return slices.Compact(slices.Sorted(slices.Values(labels)))
}

// Notices are sentences on all that keeps the queue from working normally.
func (s Summary) Notices(runners int) []string {
	notices := []string{}
	for _, incident := range s.OpenIncidents {
		notices = append(notices, sentence("incident %.8s is open: %s", incident.ID, incident.Detail))
	}
	notices = append(notices, s.restorationNotices()...)
	if s.Submitting == SubmissionUnknown {
		notices = append(notices, sentence("a push to %s had no clear answer, and nothing else lands until its outcome is known", s.Remote.Target))
	}
	if s.Trouble != nil {
		notices = append(notices, sentence("the remote is failing, and is being retried: %s", s.Trouble.Text))
	}
	verb := map[OperationalState]string{DrainOnly: "is being drained", OperationPaused: "was paused", OperationFrozen: "was frozen"}[s.Operation.State]
	if s.Operation.AllowHotfixes {
		verb = "was paused, for all but emergencies,"
	}
	if verb != "" {
		notices = append(notices, sentence("%s", withReason("the queue "+verb+" by "+s.Operation.Actor, s.Operation.Text)))
	}
	notices = append(notices, slices.Concat(s.authorityNotices(), s.forgeNotices(), s.planningNotices(), s.postMergeNotices())...)
	if s.OpenProposals >= MaxProposals {
		notices = append(notices, sentence("%d proposals are open, which is the limit, so a new one is checked only if it is queued", s.OpenProposals))
	}
	if runners == 0 && s.runsCommands() && !s.Archived {
		notices = append(notices, sentence("checks with a command will wait, because %s", s.noRunner()))
	}
	return notices
}

func (s Summary) planningNotices() (notices []string) {
	if alarm := s.Alarm; s.isRed() {
		notices = append(notices, sentence("the target is red at %s with no change on it, or CI is down: %s", alarm.Commit.Short(), alarm.Detail)+
			" Everyone keeps their place, and no failure counts. A change that passes lands as the fix.")
	} else if alarm != nil {
		notices = append(notices, sentence("%s, so %s is being tested by itself, and nobody is ejected for that meanwhile", alarm.Detail, s.Remote.Target))
	}
	if freeze := s.Freeze; freeze != nil {
		held := "every landing"
		if freeze.AllowHotfixes {
			held = "all but emergencies"
		}
		notices = append(notices, sentence("the freeze window %s holds %s until %s", freeze.Name, held, freeze.Until.Format("15:04 MST on Mon 2 Jan 2006")))
	}
	if glass := s.BrokenGlass; glass != nil {
		notices = append(notices, sentence("the change %s is being landed without its evidence, since %s", glass.Change, glass.clause()))
	}
	if s.Deferred > 0 {
		notices = append(notices, sentence("the line is full, with %s deferred", text.Count(s.Deferred, "item")))
	}
	for _, check := range s.Policy.Checks {
		if check.Quarantined {
			notices = append(notices, sentence("the check %s is quarantined: it runs, but stops nothing", check.Name))
		}
	}
	return notices
}

func (s Summary) postMergeNotices() (notices []string) {
	p := s.PostMerge
	if s.Enablement.State == enablement.Enabled && len(s.Policy.PostMerge.Checks) == 0 {
		notices = append(notices, "Post-merge validation is owed, but the policy has no post-merge checks to run.")
	}
	if b := p.Breakage; b != nil && s.Enablement.State == enablement.Enabled {
		notice := sentence("the target was red at %s", b.Detected.Short()) + " " + s.sentenceOf(cmp.Or(b.Detail, "the first bad commit is being looked for"))
		if b.Culprit.Item != "" && b.State != Bisecting {
			notice += fmt.Sprintf(" To undo it, run: interlock queue revert %s %.8s", s.Name, b.Culprit.Item)
		}
		notices = append(notices, notice)
	}
	if p.Diverged {
		notices = append(notices, sentence("the last green commit, %s, was rewritten away, and only moves forward; if that was meant, run: interlock enablement restart %s --reason TEXT",
			p.LastGreen.Short(), s.Name))
	}
	if p.Verified.Refusal != "" && p.Verified.Branch == s.Policy.PostMerge.VerifiedBranch {
		notices = append(notices, sentence("the branch %s could not be moved to %s: %s", p.Verified.Branch, p.Verified.To.Short(), p.Verified.Refusal))
	}
	return notices
}

// CommandChecks are the checks that need a runner.
func (s Settings) CommandChecks() []policy.Check {
	checks := slices.Concat(s.Policy.Checks, s.Policy.Proposals.Checks)
	if s.WatchesTarget() {
		checks = append(checks, s.Policy.PostMerge.Checks...)
	}
	return slices.DeleteFunc(checks, func(check policy.Check) bool { return check.External })
}

func (s Settings) runsCommands() bool { return len(s.CommandChecks()) > 0 }
