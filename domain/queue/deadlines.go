package queue

import (
	"cmp"
	"fmt"
	"time"

	"github.com/interlock-mq/interlock/domain/policy"
)

// deadline is when an open external check times out. Runners enforce their own checks' limits.
func (t Trial) deadline(evidence Evidence) (time.Time, bool) {
	switch {
	case !evidence.Definition.External:
		return time.Time{}, false
	case evidence.Status == CheckRunning:
		return evidence.StartedAt.Add(evidence.Definition.Timeout.Std()), true
	case evidence.Status == CheckPending && evidence.Queued:
		return evidence.offered(t.PublishedAt).Add(evidence.Definition.StartTimeout.Std() + evidence.Definition.Timeout.Std()), true
	case evidence.Status == CheckPending && !evidence.offered(t.PublishedAt).IsZero():
		return evidence.offered(t.PublishedAt).Add(evidence.Definition.StartTimeout.Std()), true
	}
	return time.Time{}, false
}

// maxTimedReruns is how many reruns of an external check start its clock again.
const maxTimedReruns = 3

// reportGrace is how long CI gets to resend a report that found the server down.
const reportGrace = time.Minute

func (s State) deadlineSince(t Trial, evidence Evidence, listening time.Time) (time.Time, bool) {
	deadline, timed := t.deadline(evidence)
	if evidence.awaitsHook() {
		// A freeze holds the hook back, and that time is not CI's.
		timed = timed && (evidence.Requested || s.mayStart(evidence))
		deadline = maxTime(deadline, s.Operation.At.Add(evidence.Definition.StartTimeout.Std()))
	}
	if grace := listening.Add(reportGrace); t.Since.Before(listening) && deadline.Before(grace) {
		return grace, timed
	}
	return deadline, timed
}

// NextDeadline is when Expire will next have something to do, for a server that has been listening since then.
func (s State) NextDeadline(now, listening time.Time) (next time.Time, found bool) {
	consider := func(deadline time.Time, timed bool) {
		if timed && (!found || deadline.Before(next)) {
			next, found = deadline, true
		}
	}
	for trial, evidence := range s.checks() {
		consider(s.deadlineSince(trial, evidence, s.hearing(listening, now)))
	}
	for _, candidate := range s.Candidates {
		consider(s.expiry(candidate))
	}
	for record := range s.Proposals.listed(s.Proposals.Lanes) {
		consider(record.expiry())
	}
	consider(s.nextTargetTest())
	open, changes := s.Policy.FreezeAt(now)
	consider(changes, !s.Archived && !changes.IsZero())
	consider(now, !s.Archived && !sameFreeze(open, s.Freeze))
	return next, found
}

// Expire does what the passing of time calls for: it ends the external checks that are overdue and the evidence and requests that are
// too old, opens and closes freeze windows, and asks for a red target to be tested again.
type Expire struct {
	// Listening is since when reports could be received.
	Listening time.Time
}

func (c Expire) decide(d *decision) error {
	for trial, evidence := range d.checks() {
		if deadline, timed := d.deadlineSince(trial, evidence, d.hearing(c.Listening, d.At)); timed && !d.At.Before(deadline) {
			d.emit(overdue(trial, evidence))
		}
	}
	if due, timed := d.nextTargetTest(); timed && !d.At.Before(due) {
		d.emit(TargetRetestRequested{d.Alarm.Commit, d.nextToTryAgain()})
	}
	d.expireEvidence()
	d.expireRequests()
	d.followSchedule()
	return nil
}

// expiry is when a candidate that has passed may no longer land.
func (s State) expiry(c *Candidate) (time.Time, bool) {
	if s.Policy.EvidenceMaxAge == 0 || c.State != CandidatePassed {
		return time.Time{}, false
	}
	oldest := c.PassedAt
	for _, evidence := range c.Evidence {
		if evidence.Status != CheckOverridden && evidence.FinishedAt.Before(oldest) {
			oldest = evidence.FinishedAt
		}
	}
	// Checks of unequal length must not keep a candidate from ever landing.
	return maxTime(oldest.Add(s.Policy.EvidenceMaxAge.Std()), c.PassedAt.Add(min(s.Policy.EvidenceMaxAge.Std(), time.Minute))), true
}

func maxTime(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func (d *decision) expireEvidence() {
	d.invalidate(func(c *Candidate) bool {
		expiry, expires := d.expiry(c)
		return expires && !d.At.Before(expiry)
	}, Why{EvidenceExpired, fmt.Sprintf("its results are older than the %s that evidence_max_age allows", d.Policy.EvidenceMaxAge)})
}

// followSchedule makes the recorded freeze window agree with the policy.
func (d *decision) followSchedule() {
	switch open, _ := d.Policy.FreezeAt(d.At); {
	case d.Archived || sameFreeze(open, d.Freeze):
	case open == nil:
		d.emit(FreezeWindowClosed{d.Freeze.Name})
	default:
		d.emit(FreezeWindowOpened{*open})
	}
}

func sameFreeze(a, b *policy.Freeze) bool {
	return a == b || a != nil && b != nil && a.Name == b.Name && a.Until.Equal(b.Until) && a.AllowHotfixes == b.AllowHotfixes
}

func overdue(trial Trial, evidence Evidence) CheckFinished {
	check := evidence.Definition
	finished := CheckFinished{Run: evidence.Run, Status: CheckTimedOut, Detail: fmt.Sprintf("no result within %s of its start", check.Timeout)}
	if evidence.Status == CheckPending {
		finished.Status = CheckNeverStarted
		finished.Detail = fmt.Sprintf("%s reported nothing on %s within %s", check.Producer, cmp.Or(evidence.Branch, trial.Branch), check.StartTimeout)
	}
	if evidence.Status == CheckPending && evidence.Queued {
		finished.Detail = fmt.Sprintf("%s found no runner for it within %s", check.Producer, check.StartTimeout+check.Timeout)
	}
	if evidence.Misdirected != "" {
		finished.Detail += fmt.Sprintf("; it reported on %s instead, which is the change's own head", evidence.Misdirected.Short())
	}
	return finished
}
