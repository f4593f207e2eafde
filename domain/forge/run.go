package forge

import (
	"slices"
	"time"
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
