package queue

import (
	"slices"

	"github.com/interlock-mq/interlock/domain/policy"
)

// requiredChecks fixes a candidate's checks from the paths in which it differs from the target. Sampled are those
// among them that only a full run, this one or an earlier that failed, calls for.
func (s State) requiredChecks(items []ItemID, paths []string) (checks []policy.Check, sampled []string) {
	byPaths := checkNames(s.Policy.Required(paths))
	every := s.Policy.FullRunEvery
	full := every > 0 && (s.CandidateCount+1)%every == 0
	for _, check := range s.Policy.Checks {
		if slices.Contains(byPaths, check.Name) {
			checks = append(checks, check)
		} else if full || slices.ContainsFunc(items, func(id ItemID) bool { return slices.Contains(s.Item(id).AuditedBy, check.Name) }) {
			checks, sampled = append(checks, check), append(sampled, check.Name)
		}
	}
	return checks, sampled
}

// covers reports whether a candidate has every check that the paths of one beneath it called for. If not, it undoes
// something there, and once that has landed it differs from the target where it was never tested.
func (c *Candidate) covers(beneath *Candidate) bool {
	return !slices.ContainsFunc(beneath.Evidence, func(e Evidence) bool { return !e.Sampled && c.evidenceIndex(e.Check) < 0 })
}

var noCheckApplies = Why{EvidenceIncomplete, "no check's paths match the files that it changes, and the policy does not set allow_no_checks"}
