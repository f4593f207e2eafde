package queue

// Cause is why a check may be rerun. Each has a budget of its own.
type Cause string

// The causes.
const (
	// Infrastructure: the check could not be run.
	Infrastructure Cause = "INFRASTRUCTURE"
	// Provider: outside CI never started it, or cancelled it.
	Provider Cause = "PROVIDER"
	// Flake: it failed or timed out, and might not again.
	Flake Cause = "FLAKE"
)

// cause is empty for a result that a rerun would only repeat.
func (e Evidence) cause() Cause {
	switch {
	case e.blamesTheChange():
		return Flake
	case e.Status == CheckErrored:
		return Infrastructure
	case e.Status == CheckNeverStarted || e.Status == CheckCancelled:
		return Provider
	}
	return ""
}

// Diagnosis is what a candidate's results say about why one of its checks failed.
type Diagnosis string

// The diagnoses.
const (
	// Deterministic: it failed, and no rerun has said otherwise.
	Deterministic Diagnosis = "DETERMINISTIC"
	// SuspectedFlaky: it both failed and passed on the same commit.
	SuspectedFlaky Diagnosis = "SUSPECTED_FLAKY"
	// InfrastructureFault: it went wrong only by not being run.
	InfrastructureFault Diagnosis = "INFRASTRUCTURE"
)

// Diagnose is empty for a check that nothing has gone wrong with.
func (c *Candidate) Diagnose(check string) Diagnosis {
	var failed, passed, unrun bool
	for _, evidence := range c.AllEvidence() {
		if evidence.Check == check {
			failed, passed = failed || evidence.blamesTheChange(), passed || evidence.Status == CheckPassed
			unrun = unrun || evidence.Status == CheckErrored || evidence.Status == CheckNeverStarted
		}
	}
	switch {
	case failed && passed:
		return SuspectedFlaky
	case failed:
		return Deterministic
	case unrun:
		return InfrastructureFault
	}
	return ""
}

// AllEvidence is the results that reruns have replaced, and then those that count.
func (c *Candidate) AllEvidence() []Evidence {
	return append(append([]Evidence{}, c.Earlier...), c.Evidence...)
}
