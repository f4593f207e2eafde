package queue

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/text"
)

// Bounds on landing one candidate.
const (
	// MaxRefusals is how many of a candidate's pushes the remote may refuse.
	MaxRefusals = 3
	// MaxSubmissions is how many of its submissions may leave the target where it was. A crash or a lost answer says
	// little against it, but a push that always hangs must not hold up the line for ever.
	MaxSubmissions = 12
	// MaxPushes is how often a push that cannot be fenced is sent before a person is called.
	MaxPushes = 4
)

// Submit records the intent to land a candidate, if a fresh look at the remote finds it still current.
// The caller pushes only if the state afterwards has an open submission with this ID.
type Submit struct {
	ID        string
	Candidate CandidateID
	Attempt   int
	// PolicyVersion is the one under which the look began. Its pull requests were not read for what a later one asks.
	PolicyVersion int
	// Observation must cover the target and every change that the candidate carries.
	Observation Observation
}

func (c Submit) decide(d *decision) error {
	d.expireEvidence()
	if err := (Observe{c.Observation}).decide(d); err != nil {
		return err
	}
	candidate, notBefore, found := d.NextLanding()
	if !found || candidate.ID != c.Candidate || candidate.Attempt != c.Attempt || d.At.Before(notBefore) || !c.confirms(d.State, candidate) {
		return nil
	}
	intent := Intent{
		ID: c.ID, Candidate: candidate.ID, Attempt: candidate.Attempt, Items: candidate.Items(),
		Expected: candidate.Over(), Commit: candidate.Commit, Tree: candidate.Tree, Permit: candidate.Permit,
		PolicyDigest: candidate.PolicyDigest, PolicyVersion: d.PolicyVersion, Evidence: []Proof{}, BreakGlass: d.glassAtLanding(),
	}
	for _, evidence := range candidate.Evidence {
		intent.Evidence = append(intent.Evidence, evidence.proof())
	}
	d.emit(SubmissionWasPrepared{intent})
	d.emit(SubmissionStarted{Submission: c.ID, Push: 1})
	return nil
}

func (c Submit) confirms(s State, candidate *Candidate) bool {
	return c.PolicyVersion == s.PolicyVersion && c.Observation.Head == candidate.Over() && !slices.ContainsFunc(candidate.Remaining(), func(step Step) bool {
		item := s.Item(step.Item)
		return item.Change.Ref != "" && !slices.Contains(c.Observation.Sightings, Sighting{item.ID, item.Requeues, step.Revision})
	})
}

func (s State) openSubmission(id string) *Submission {
	if s.Submission == nil || s.Submission.ID != id {
		return nil
	}
	return s.Submission
}

// RecordPush reports a push that was accepted, or whose outcome is unclear. A submission found open by a process
// that did not send its push is unclear too. A refusal is reported with Resolve, since only the target can confirm it.
type RecordPush struct {
	Submission string
	Push       repo.Push
}

func (c RecordPush) decide(d *decision) error {
	switch submission := d.openSubmission(c.Submission); {
	case submission == nil || submission.State == SubmissionSubmitted:
	case c.Push.Outcome == repo.PushAccepted:
		d.emit(SubmissionAccepted{c.Submission})
	case submission.State != SubmissionUnknown:
		d.emit(SubmissionInterrupted{c.Submission, clip(c.Push.Detail)})
	}
	return nil
}

// Resolve reports the target as read back after a push.
type Resolve struct {
	Submission string
	// Inspection is of the commit that was pushed, or else of Merged, which the forge made under PROVIDER_NATIVE.
	Inspection repo.Inspection
	Merged     repo.CommitID
	// Rewritten is true when the inspected head does not descend from the expected one.
	Rewritten bool
	// Fork, LastKept and Arrived are as in an Observation of that head.
	Fork, LastKept repo.CommitID
	Arrived        []repo.CommitID
	// Fenced is true when the permit was known to be gone before the target was inspected.
	Fenced bool
	// Refusal is what the remote said, if it clearly refused the push that this process sent.
	Refusal string
	// IncidentID is used if an incident must be opened.
	IncidentID string
}

func (c Resolve) moved() Observation {
	return Observation{Head: c.Inspection.Head, Rewritten: c.Rewritten, Fork: c.Fork, LastKept: c.LastKept, Arrived: c.Arrived}
}

func (c Resolve) decide(d *decision) error {
	submission := d.openSubmission(c.Submission)
	if submission == nil {
		return nil
	}
	head := c.Inspection.Head
	miss := Miss{Submission: submission.ID, Head: head}
	// A repeated push went without the permit, so revoking it fences only the first.
	fenced := c.Fenced && submission.Permit != "" && submission.Pushes == 1
	if fenced {
		miss.NextPermit = d.permitName(d.Candidate(submission.Candidate).Blueprint)
	}
	switch {
	case c.Inspection.Landed && c.Inspection.Tree == submission.Tree:
		d.complete(submission, c.Inspection, c.Merged)
		return nil
	case c.Inspection.Landed || submission.State == SubmissionSubmitted:
		c.raiseAlarm(d, submission)
		return nil
	case submission.State == SubmissionSubmitting && c.Refusal != "":
		miss.Detail = clip("the remote refused the push: " + c.Refusal)
		d.emit(SubmissionWasFailed{miss})
	case submission.State != SubmissionUnknown:
		return nil
	case fenced || head != "" && head != submission.Expected:
		miss.Detail = clip("the push did not land, and no longer can: " + submission.Detail)
		d.emit(SubmissionWasReconciled{miss})
	default:
		c.keepWaiting(d, submission)
		return nil
	}
	d.noteHead(c.moved())
	d.afterMiss(submission, miss.Detail)
	return nil
}

func (d *decision) complete(submission *Submission, inspection repo.Inspection, merged repo.CommitID) {
	candidate := d.Candidate(submission.Candidate)
	d.endOthers(candidate)
	d.emit(SubmissionWasVerified{submission.ID, cmp.Or(merged, submission.Commit), inspection.Tree, inspection.Head})
	for _, step := range candidate.Remaining() {
		d.emit(ItemWasCompleted{Subject{step.Item, step.Change}, step.Revision, step.Strategy, cmp.Or(merged, step.Commit), candidate.Commit, submission.ID})
	}
	if glass := submission.BreakGlass; glass != nil && d.isRed() {
		d.clearTarget(false, glass.Change+" has landed by break-glass")
	} else if d.isRed() {
		d.clearTarget(false, fmt.Sprintf("%s passed, and has landed", candidate.Steps[len(candidate.Steps)-1].Change))
	}
	d.noteHead(Observation{Head: inspection.Head})
}

// endOthers ends the candidates that cannot stay current once another has landed.
func (d *decision) endOthers(landed *Candidate) {
	name := "candidate " + landed.ID.Short()
	d.invalidate(func(c *Candidate) bool { return c.Purpose != TargetTest && landed.goesThrough(c) },
		Why{Carried, "it landed beneath " + name + ", which was built on it"})
	d.invalidate(func(c *Candidate) bool { return c.Purpose != TargetTest && !c.goesThrough(landed) },
		Why{Overtaken, name + " landed first, and it was not built on that"})
	d.invalidate(func(c *Candidate) bool { return c.Purpose != TargetTest && !c.covers(landed) },
		Why{TargetChanged, "it undoes part of " + name + ", which has landed, and so needs more checks"})
}

// raiseAlarm handles a success that the target does not show. Nothing more may land until a person has looked.
func (c Resolve) raiseAlarm(d *decision, submission *Submission) {
	found := "is at " + c.Inspection.Head.Short() + " without it"
	switch {
	case c.Inspection.Head == "":
		found = "is gone"
	case c.Inspection.Landed:
		found = fmt.Sprintf("has it with the tree %.10s instead of %.10s", c.Inspection.Tree, submission.Tree)
	}
	detail := fmt.Sprintf("the remote accepted %s, but %s %s", submission.Commit.Short(), d.Remote.Target, found)
	if c.Merged != "" {
		detail = fmt.Sprintf("the forge merged %s, which was not tested: %s %s", c.Merged.Short(), d.Remote.Target, found)
	}
	d.emit(SubmissionWasFailed{Miss{Submission: submission.ID, Head: c.Inspection.Head, Detail: detail}})
	d.invalidate(func(*Candidate) bool { return true }, Why{IncidentRaised, detail})
	d.openIncident(IncidentOpened{Incident: c.IncidentID, Kind: LandingNotShown, Detail: detail, Submission: submission.ID})
	d.noteHead(c.moved())
	d.afterMiss(submission, "")
}

// keepWaiting handles an unchanged target that a push may yet reach. Only that same push may be tried.
func (c Resolve) keepWaiting(d *decision, submission *Submission) {
	switch {
	case d.awaitsOperator() || !d.hasAuthority() && !d.isUnreconciled() || d.At.Before(submission.NextPushAt()):
	// After a restore, a push that did not land may have been given up on since.
	case submission.Pushes < MaxPushes && !d.isUnreconciled():
		d.emit(SubmissionStarted{Submission: submission.ID, Push: submission.Pushes + 1})
	default:
		detail := fmt.Sprintf("%s was pushed %s without landing, and no permit rules out that one of those pushes still arrives: %s",
			submission.Commit.Short(), text.Count(submission.Pushes, "time"), submission.Detail)
		d.openIncident(IncidentOpened{Incident: c.IncidentID, Kind: LandingUnresolved, Detail: detail, Submission: submission.ID})
	}
}

// WouldRepeat reports whether the queue would answer an inspection with the same push again.
func (s State) WouldRepeat(report Resolve, now time.Time) bool {
	trial := decision{State: s, Stamp: event.Stamp{At: now}}
	return report.decide(&trial) == nil && trial.Submission != nil && trial.Submission.Pushes > s.Submission.Pushes
}

// NextPushAt is the earliest time at which a push of unknown outcome may be repeated.
func (s *Submission) NextPushAt() time.Time { return s.PushedAt.Add(retryDelay(s.Pushes)) }

// awaitsOperator reports whether the open submission has been handed to a person.
func (s State) awaitsOperator() bool {
	return s.Submission != nil && slices.ContainsFunc(s.Incidents, func(i *Incident) bool { return i.Submission == s.Submission.ID })
}

// afterMiss carries out what had to wait for the submission, and gives up on a candidate that keeps missing.
func (d *decision) afterMiss(submission *Submission, detail string) {
	for _, id := range submission.Items {
		item := d.Item(id)
		if item == nil {
			// Another hand has put it on the target meanwhile.
			continue
		}
		if item.Cancellation != nil {
			d.cancel(item, removal(item.Cancellation.Actor, item.Cancellation.Text))
		} else if newest, found := d.ByChange.Get(item.Change.Name); found && newest != id {
			d.supersede(item, d.Item(newest))
		} else {
			d.catchUpDependencies(id)
			d.restate(d.Item(id))
		}
	}
	candidate := d.Candidate(submission.Candidate)
	if candidate != nil && (candidate.Refusals >= MaxRefusals || candidate.Misses >= MaxSubmissions) && detail != "" {
		d.refuse(candidate, Why{PushRefused, fmt.Sprintf("%d pushes to %s moved nothing; the last time, %s", candidate.Misses, d.Remote.Target, detail)})
	}
}
