package queue

import (
	"fmt"
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/planner"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/text"
)

// explainChoice says with whom a candidate tests an item, and why. The rationale is about the steps that the candidate
// added, and as things stood then.
func explainChoice(item *Item, candidate *Candidate) string {
	others := func(steps []Step) (names []string) {
		for _, step := range steps {
			if step.Item != item.ID {
				names = append(names, step.Change)
			}
		}
		return names
	}
	own := candidate.ownSteps()
	landed, beneath, beside := others(candidate.Steps[:candidate.Landed]), others(candidate.Remaining()[:len(candidate.Changes)-len(own)]), others(own)
	if len(beside) == len(own) {
		return sentence("it is tested beneath %s, in a run that was started for what is on top", text.List(beside, 5))
	}
	company := "alone"
	switch {
	case len(beneath) > 0 && len(beside) > 0:
		company = fmt.Sprintf("together with %s, on top of %s", text.List(beside, 5), text.List(beneath, 5))
	case len(beneath) > 0:
		company = "on top of " + text.List(beneath, 5)
	case len(beside) > 0:
		company = "together with " + text.List(beside, 5)
	}
	if len(landed) > 0 {
		return sentence("it is tested %s, after the landing of %s. The run was started before that, for this reason: %s", company, text.List(landed, 5), candidate.Rationale)
	}
	return sentence("it is tested %s: %s", company, candidate.Rationale)
}

func (s State) explainCompany(item *Item, candidate *Candidate) []string {
	details := []string{explainChoice(item, candidate)}
	others := 0
	for _, other := range s.Candidates {
		if other != candidate && other.carries(item.ID) {
			others++
		}
	}
	if others > 0 && s.Policy.Mode == planner.Adaptive {
		details = append(details, sentence("it is also in %s", text.Count(others, "other candidate")))
	}
	return details
}

// explainStanding gives what sets an item apart from the others in line, and when it should land.
func (s State) explainStanding(item *Item, prospect Prospect) (details []string) {
	for _, override := range item.Overrides {
		details = append(details, sentence("it goes alone, because %s overrode its check %s: %s", override.Actor, override.Check, override.Text))
	}
	if source := "by the paths that it changes"; item.Risk != planner.NormalRisk && s.Policy.Mode != planner.Serial {
		if item.AskedRisk == item.Risk {
			source = "as was asked"
		} else if item.Risk == planner.HighRisk && item.Assessment != nil {
			source = "by its paths or its labels"
		}
		details = append(details, sentence("its risk is %s, %s", policy.Spell(item.Risk), source))
	}
	if suspicion := s.explainSuspicion(item, prospect.Suspicion); suspicion != "" {
		details = append(details, suspicion)
	}
	if wait := prospect.LandsAt.Sub(s.LastEventAt); !prospect.LandsAt.IsZero() && item.State != ItemReady && wait >= time.Second {
		details = append(details, sentence("if it passes, it should land at about %s", prospect.LandsAt.UTC().Format(clockLayout(wait))))
	}
	return details
}

// clockLayout is no more exact than an estimate so far ahead deserves.
func clockLayout(ahead time.Duration) string {
	switch {
	case ahead < 5*time.Minute:
		return "15:04:05 MST"
	case ahead < 12*time.Hour:
		return "15:04 MST"
	}
	return "15:04 MST on Mon 2 Jan"
}

func (s State) explainSuspicion(item *Item, suspicion float64) string {
	var narrowest planner.Failure
	count := 0
	for _, failure := range s.Knowledge.Failures {
		if slices.Contains(failure.Changes, item.plannerID()) {
			if count++; count == 1 || len(failure.Changes) <= len(narrowest.Changes) {
				narrowest = failure
			}
		}
	}
	if count == 0 {
		return ""
	}
	finding, company := s.finding(narrowest.Run), "with no other unlanded change"
	if others := len(narrowest.Changes) - 1; others > 0 {
		company = "with " + text.Count(others, "other unlanded change")
	}
	said := sentence("it is suspected, because it was in candidate %s %s, where %s", finding.Candidate.Short(), company, finding.Detail)
	if count > 1 {
		said += " " + sentence("it has been in %d failures that are not explained yet", count)
	}
	if s.Policy.Mode == planner.Adaptive {
		said += " " + sentence("the chance that it is to blame is about %.0f%%", min(max(100*suspicion, 1), 99))
	}
	return said
}

// explainMode says how the line is served.
func (s State) explainMode() string {
	rules := s.Policy.Rules()
	slots := text.Count(rules.Slots, "slot")
	switch s.Policy.Mode {
	case planner.Serial:
		return "the queue tests one change at a time"
	case planner.Speculative:
		return fmt.Sprintf("the queue tests a train of up to %s on %s", text.Count(rules.Depth, "change"), slots)
	case planner.Batched:
		return fmt.Sprintf("the queue tests batches of up to %d on %s", rules.BatchSize, slots)
	case planner.Hybrid:
		return fmt.Sprintf("the queue tests a train on %s, with low risks in batches and high risks alone", slots)
	}
	return fmt.Sprintf("the queue spends its %s where they shorten waits most", slots)
}

// explainReruns says how each check that was run again had ended, and what that makes of it.
func explainReruns(candidate *Candidate) (details []string) {
	for _, earlier := range candidate.Earlier {
		details = append(details, sentence("in attempt %d %s, so it was run again", earlier.Attempt, earlier.outcome()))
	}
	for _, evidence := range candidate.Evidence {
		if candidate.Diagnose(evidence.Check) == SuspectedFlaky {
			details = append(details, sentence("the check %s has failed and passed on the same commit, so it may be flaky", evidence.Check))
		}
	}
	return details
}
