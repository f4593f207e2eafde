package queue

import (
	"fmt"
	"time"
)

// deadline is when an open external check times out. Runners enforce their own checks' limits.
func (t Trial) deadline(evidence Evidence) (time.Time, bool) {
	switch {
	case !evidence.Definition.External:
		return time.Time{}, false
	case evidence.Status == CheckRunning:
		return evidence.StartedAt.Add(evidence.Definition.Timeout.Std()), true
	case evidence.Status == CheckPending && !t.PublishedAt.IsZero():
		return t.PublishedAt.Add(evidence.Definition.StartTimeout.Std()), true
	}
	return time.Time{}, false
}

// maxTimedReruns is how many reruns of an external check start its clock again.
const maxTimedReruns = 3

// reportGrace is how long CI gets to resend a report that found the server down.
const reportGrace = time.Minute

func (t Trial) deadlineSince(evidence Evidence, listening time.Time) (time.Time, bool) {
	deadline, timed := t.deadline(evidence)
	if grace := listening.Add(reportGrace); t.Since.Before(listening) && deadline.Before(grace) {
		return grace, timed
	}
	return deadline, timed
}

// NextDeadline is when Expire will next have something to do, for a server that has been listening since then.
func (s State) NextDeadline(listening time.Time) (next time.Time, found bool) {
	for trial, evidence := range s.checks() {
		if deadline, timed := trial.deadlineSince(evidence, listening); timed && (!found || deadline.Before(next)) {
			next, found = deadline, true
		}
	}
	return next, found
}

// Expire ends the external checks that are overdue.
type Expire struct {
	// Listening is since when reports could be received.
	Listening time.Time
}

func (c Expire) decide(d *decision) error {
	for trial, evidence := range d.checks() {
		if deadline, timed := trial.deadlineSince(evidence, c.Listening); timed && !d.At.Before(deadline) {
			d.emit(overdue(trial, evidence))
		}
	}
	return nil
}

func overdue(trial Trial, evidence Evidence) CheckFinished {
	check := evidence.Definition
	finished := CheckFinished{Run: evidence.Run, Status: CheckTimedOut, Detail: fmt.Sprintf("no result within %s of its start", check.Timeout)}
	if evidence.Status == CheckPending {
		finished.Status = CheckNeverStarted
		finished.Detail = fmt.Sprintf("%s reported nothing on %s within %s", check.Producer, trial.Branch, check.StartTimeout)
	}
	if evidence.Misdirected != "" {
		finished.Detail += fmt.Sprintf("; it reported on %s instead, which is the change's own head", evidence.Misdirected.Short())
	}
	return finished
}
