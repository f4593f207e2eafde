package queue_test

import (
	"cmp"
	"slices"

	"github.com/interlock-mq/interlock/domain/enablement"
	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
)

// postMergeRecord is what the auditor has seen of enablement and post-merge validation.
type postMergeRecord struct {
	version  int
	enabled  bool
	boundary repo.CommitID
	// covered are the last commits before each disable.
	covered   []repo.CommitID
	rewritten bool
	operation queue.OperationalState

	runs map[int]*auditedRun
	// latest is the latest attempt to start.
	latest    int
	verdicts  map[verdict]bool
	lastGreen repo.CommitID
	probes    int
	// landings has the item that landed each commit of the target's first parents.
	landings map[repo.CommitID]queue.ItemID
	landed   auditedAttempt
}

type verdict struct {
	commit repo.CommitID
	state  queue.ValidationState
}

type auditedRun struct {
	queue.ValidationStarted
	state   queue.ValidationState
	checks  []policy.Check
	results map[string]queue.CheckStatus
}

func newPostMergeRecord() postMergeRecord {
	return postMergeRecord{version: 1, runs: map[int]*auditedRun{}, verdicts: map[verdict]bool{}, landings: map[repo.CommitID]queue.ItemID{}}
}

func (a *auditor) postMergeEvent(command queue.Command, payload event.Payload) {
	p := &a.post
	switch e := payload.(type) {
	case queue.Resumed:
		p.operation = queue.Active
	case queue.Paused:
		p.operation = queue.OperationPaused
	case queue.DrainStarted:
		p.operation = queue.DrainOnly
	case queue.Frozen:
		p.operation = queue.OperationFrozen
	case queue.SubmissionWasVerified:
		p.landed = a.attempts[a.intents[e.Submission].Attempt]
		chain := a.remote.firstParents(p.landed.Commit)
		for _, commit := range chain[:slices.Index(chain, p.landed.Base)] {
			p.landings[commit] = p.landed.Steps[0].Item
		}
	case queue.EnablementChanged:
		a.enablementChanged(command, e)
	case queue.LineageStarted:
		_, asked := command.(queue.RestartLineage)
		a.require(asked && e.Version == p.version+1 && p.enabled == (e.State == enablement.Enabled), "the lineage of version %d does not follow", e.Version)
		a.require(!a.remote.contains(e.Boundary, p.boundary), "a lineage starts although nothing was lost")
		p.version, p.boundary = e.Version, e.Boundary
	case queue.LastGreenMoved:
		a.require(p.verdicts[verdict{e.To, queue.Green}], "the last green commit was never green")
		a.require(e.From == p.lastGreen && (e.From == "" || a.remote.contains(e.To, e.From)), "the last green commit does not move forward")
		p.lastGreen = e.To
	case queue.LastGreenReset:
		restart, asked := command.(queue.RestartLineage)
		a.require(asked && !a.remote.contains(restart.Capture.Head, p.lastGreen), "a last green commit that the target has is forgotten")
		p.lastGreen = ""
	case queue.VerifiedBranchMoved:
		a.require(e.To == p.lastGreen && p.operation != queue.OperationFrozen, "the verified branch moves while frozen, or not to the last green commit")
	case queue.BreakageOpened:
		a.require(p.verdicts[verdict{e.Commit, queue.Red}], "a breakage opens without a red run")
		p.probes = 0
	case queue.BreakageBisected:
		a.bisected(e)
	case queue.BreakageClosed:
		a.require(p.verdicts[verdict{e.FixedBy, queue.Green}] || e.FixedBy == "" && p.rewritten, "a breakage closes without a green run or a rewrite")
	default:
		a.validationEvent(payload)
	}
}

func (a *auditor) enablementChanged(command queue.Command, e queue.EnablementChanged) {
	p := &a.post
	change, asked := command.(queue.ChangeEnablement)
	a.require(asked && change.Version == p.version && e.Version == p.version+1, "version %d does not follow %d", e.Version, p.version)
	a.require(e.Boundary == change.Capture.Head && e.ChangedAt.Equal(change.Capture.At), "version %d is not as it was captured", e.Version)
	a.require(p.enabled != (e.State == enablement.Enabled), "version %d changes nothing", e.Version)
	a.require(p.boundary == "" || a.remote.contains(e.Boundary, p.boundary), "the boundary of version %d does not descend from the last", e.Version)
	if p.enabled && e.Boundary != p.boundary {
		p.covered = append(p.covered, a.remote.commits[e.Boundary].parents...)
	}
	p.version, p.enabled, p.boundary = e.Version, !p.enabled, e.Boundary
}

func (a *auditor) validationEvent(payload event.Payload) {
	p := &a.post
	move := func(attempt int, to queue.ValidationState, from ...queue.ValidationState) {
		a.require(slices.Contains(from, p.runs[attempt].state), "validation %d goes from %s to %s", attempt, p.runs[attempt].state, to)
		p.runs[attempt].state = to
	}
	switch e := payload.(type) {
	case queue.ValidationRequested:
		a.require(p.runs[e.Attempt] == nil && p.operation != queue.DrainOnly, "validation %d is asked for twice, or during a drain", e.Attempt)
		a.require(e.Purpose != queue.ForHead || p.version > 1, "validation %d is of a queue that was never enabled", e.Attempt)
		p.runs[e.Attempt] = &auditedRun{ValidationStarted: queue.ValidationStarted{ValidationOf: e.ValidationOf}, state: queue.ValidationWaiting}
		if e.Purpose == queue.ForBisection {
			p.probes++
			a.require(p.probes <= a.policy.PostMerge.BisectRuns, "the search goes past its bound")
		}
	case queue.ValidationWasSuperseded:
		move(e.Attempt, queue.ValidationSuperseded, queue.ValidationWaiting)
	case queue.ValidationWasCancelled:
		move(e.Attempt, queue.ValidationCancelled, queue.ValidationWaiting, queue.ValidationRunning)
	case queue.ValidationStarted:
		a.require(p.latest == 0 || !p.runs[p.latest].state.IsOpen(), "validation %d starts while %d runs", e.Attempt, p.latest)
		move(e.Attempt, queue.ValidationRunning, queue.ValidationWaiting)
		a.started(e)
	case queue.CheckFinished:
		if run := p.runs[e.Attempt]; run != nil && e.Proposal == "" {
			a.require(run.state.IsOpen() && run.results[e.Check] == "", "the result of %s in validation %d changes", e.Check, e.Attempt)
			run.results[e.Check] = e.Status
		}
	case queue.ValidationFinished:
		move(e.Attempt, e.State, queue.ValidationRunning)
		a.require(e.State == p.runs[e.Attempt].deserved(), "validation %d is %s with the results %v", e.Attempt, e.State, p.runs[e.Attempt].results)
		p.verdicts[verdict{e.Commit, e.State}] = true
	}
}

func (a *auditor) started(e queue.ValidationStarted) {
	p, run := &a.post, a.post.runs[e.Attempt]
	p.latest, run.ValidationStarted, run.checks, run.results = e.Attempt, e, a.policy.PostMerge.Checks, map[string]queue.CheckStatus{}
	a.require(p.operation != queue.OperationFrozen, "validation %d starts while the queue is frozen", e.Attempt)
	a.require(e.Base == "" || p.verdicts[verdict{e.Base, queue.Green}] && a.remote.contains(e.Commit, e.Base), "the base of %d is no green ancestor", e.Attempt)
	follows := p.lastGreen != "" && p.lastGreen != e.Commit && a.remote.contains(e.Commit, p.lastGreen)
	a.require(!follows || e.Base == p.lastGreen, "the base of %d is not the last green commit", e.Attempt)
	for _, check := range run.checks {
		if slices.Contains(e.Reused, check.Name) {
			alike := slices.ContainsFunc(p.landed.policy.Checks, func(c policy.Check) bool {
				return c.Name == check.Name && c.Command == check.Command && c.Producer == check.Producer
			})
			a.require(a.policy.PostMerge.ReuseCandidateEvidence && alike && p.landed.Tree == a.remote.tree(e.Commit) && a.passed(p.landed.Attempt, check),
				"validation %d reuses %s from another tree or check", e.Attempt, check.Name)
			run.results[check.Name] = queue.CheckPassed
		}
	}
}

func (r *auditedRun) deserved() queue.ValidationState {
	state := queue.Green
	for _, check := range r.checks {
		switch status := r.results[check.Name]; {
		case status == queue.CheckFailed || status == queue.CheckTimedOut && !check.External:
			return queue.Red
		case status != queue.CheckPassed:
			state = queue.ValidationInconclusive
		}
	}
	return state
}

func (a *auditor) bisected(e queue.BreakageBisected) {
	p := &a.post
	a.require(e.Culprit.Item == "" || p.rewritten || e.Culprit.Item == p.landings[e.Bad], "%s is blamed for a commit that it did not land", e.Culprit.Item)
	if e.State == queue.Found {
		adjacent := cmp.Or(a.remote.commits[e.Bad].parents...) == e.Good
		a.require(adjacent && p.verdicts[verdict{e.Good, queue.Green}] && p.verdicts[verdict{e.Bad, queue.Red}], "the first bad commit is not red on green")
	}
}

// checkNothingIsOwed holds once faults have stopped. A rewrite may remove what was owed before a disable.
func (a *auditor) checkNothingIsOwed() {
	p := &a.post
	var owed, tried []repo.CommitID
	if !p.rewritten {
		owed = p.covered
	}
	if p.enabled {
		owed = append(owed, a.remote.head())
	}
	for attempt, run := range p.runs {
		a.require(!run.state.IsOpen(), "validation %d is still %s", attempt, run.state)
		if run.state != queue.ValidationSuperseded {
			tried = append(tried, run.Commit)
		}
	}
	for _, commit := range owed {
		a.require(slices.ContainsFunc(tried, func(later repo.CommitID) bool { return a.remote.contains(later, commit) }), "%s was never validated", commit)
	}
}
