package forge

import (
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/policy"
)

// RunState is where a run of CI stands.
type RunState string

// The states of a run. A word that an adapter does not know is Errored, never Passed.
const (
	// Queued: the forge says that it waits for a runner, another job or a person.
	Queued RunState = "QUEUED"
	// Running also stands for a pending status, which does not say more.
	Running   RunState = "RUNNING"
	Passed    RunState = "PASSED"
	Failed    RunState = "FAILED"
	Errored   RunState = "ERRORED"
	Skipped   RunState = "SKIPPED"
	Neutral   RunState = "NEUTRAL"
	Cancelled RunState = "CANCELLED"
)

// IsOpen reports whether a result is still to come.
func (s RunState) IsOpen() bool { return s == Queued || s == Running }

// Run is a commit status, a check run, or a pipeline's job.
type Run struct {
	Name string
	// Producer is the login of the user or app that the forge says it came from, such as github-actions[bot].
	Producer string
	// App is the producer as GitHub's protection names it, such as app:15368. It is empty for a user.
	App   string
	State RunState
	// Branch is the one that it was started for. It is empty where the forge does not say, as for most statuses.
	Branch string
	// StartedAt is when the forge first heard of this run, by the forge's clock.
	StartedAt   time.Time
	URL, Detail string
	// Handle is what the adapter needs to cancel or repeat the run. It is empty when the forge can do neither.
	Handle string
}

// IsBy reports whether a producer, as a policy or protection names it, is the run's.
func (r Run) IsBy(producer string) bool {
	return SameUser(r.Producer, producer) || SameUser(r.App, producer)
}

// LatestStatuses reduces a commit's statuses, oldest first, to the latest of each name and producer. Nobody's status
// replaces another producer's. Each is dated from the pending status that began it, if there was one.
func LatestStatuses(history []Run) []Run {
	var latest []Run
	for _, status := range history {
		i := slices.IndexFunc(latest, func(run Run) bool { return run.Name == status.Name && run.Producer == status.Producer })
		if i < 0 {
			latest = append(latest, status)
			continue
		}
		// A pending status with another link is a new run, even if the one before it never finished.
		if before := latest[i]; before.State.IsOpen() && (!status.State.IsOpen() || status.URL == before.URL) {
			status.StartedAt = before.StartedAt
		}
		latest[i] = status
	}
	return latest
}

// Accepts reports whether a state satisfies a check.
func Accepts(check policy.Check, state RunState) bool {
	return state == Passed || state == Skipped && check.AcceptSkipped || state == Neutral && check.AcceptNeutral
}

// Attempt is one request for outside CI to test a commit.
type Attempt struct {
	Branch string `json:"branch"`
	// Since is zero when CI has never seen the commit before. Otherwise a run that does not name its branch may be
	// from an earlier attempt, and counts only if it began at this time or later.
	Since time.Time `json:"since,omitzero"`
}

// Counted picks the runs that speak for a check in an attempt.
func Counted(runs []Run, check policy.Check, attempt Attempt) []Run {
	return slices.DeleteFunc(slices.Clone(runs), func(run Run) bool {
		ours := run.Branch == attempt.Branch || run.Branch == "" && !run.StartedAt.Before(attempt.Since)
		return !ours || run.Name != check.Name || !run.IsBy(check.Producer)
	})
}

// Decisive picks the run that stands for several, all of which must be accepted: the worst that has ended, else one
// that is open, else the best.
func Decisive(runs []Run, accepted func(Run) bool) (Run, bool) {
	if len(runs) == 0 {
		return Run{}, false
	}
	rank := func(run Run) int {
		if !run.State.IsOpen() && !accepted(run) && run.State != Failed {
			return 1
		}
		return map[RunState]int{Failed: 0, Running: 2, Queued: 3, Passed: 4, Neutral: 5, Skipped: 6}[run.State]
	}
	return slices.MinFunc(runs, func(a, b Run) int { return rank(a) - rank(b) }), true
}
