package queue_test

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
)

// auditor judges every landing without reading the queue's state. It knows the remote, what CI really said, and
// the requests that were answered with success.
type auditor struct {
	t      failer
	remote *remote

	policy            policy.Policy
	stopped, hotfixes bool
	frozen            bool
	// glass is the item that someone has been allowed to land without evidence, until something has voided that.
	glass     queue.ItemID
	incidents int
	lastLook  queue.Observation

	live     map[queue.ItemID]*auditedItem
	attempts map[int]auditedAttempt
	first    map[queue.CandidateID]int
	results  map[result]queue.CheckStatus
	intents  map[string]queue.Intent
	open     string
	// ruledOut are the submissions of which the queue has said that they can no longer land.
	ruledOut map[string]bool
	arrived  map[string]bool
	landed   map[repo.CommitID]bool
	failures map[repo.CommitID]int
	// latest is the latest candidate's attempt.
	latest int

	post postMergeRecord
}

type auditedItem struct {
	queue.ItemAdmitted
	held, removed, failed bool
	overridden            []string
	after                 []queue.ItemID
}

type auditedAttempt struct {
	queue.Blueprint
	policy policy.Policy
	// reruns has the attempt that counts for each check that was run again.
	reruns map[string]int
}

type result struct {
	attempt    int
	check, job string
}

func newAuditor(t failer, r *remote) *auditor {
	return &auditor{
		t: t, remote: r, live: map[queue.ItemID]*auditedItem{}, attempts: map[int]auditedAttempt{}, results: map[result]queue.CheckStatus{},
		first: map[queue.CandidateID]int{}, intents: map[string]queue.Intent{}, ruledOut: map[string]bool{}, arrived: map[string]bool{},
		landed: map[repo.CommitID]bool{}, failures: map[repo.CommitID]int{}, post: newPostMergeRecord(),
	}
}

func (a *auditor) require(holds bool, format string, args ...any) {
	if !holds {
		a.t.Fatalf("audit: "+format, args...)
	}
}

func (a *auditor) result(attempt int, check, job string, status queue.CheckStatus) {
	key := result{attempt, check, job}
	if earlier := a.results[key]; earlier != queue.CheckFailed && earlier != queue.CheckErrored {
		a.results[key] = status
	}
}

func (a *auditor) rewound() {
	clear(a.landed)
	a.post.rewritten = true
}

func (a *auditor) accepted(command queue.Command) {
	edit := func(id queue.ItemID, change func(*auditedItem)) {
		if item := a.live[id]; item != nil {
			change(item)
		}
	}
	switch c := command.(type) {
	case queue.Operate:
		a.stopped = c.State == queue.OperationPaused || c.State == queue.OperationFrozen
		a.hotfixes = c.AllowHotfixes
		if a.frozen = c.State == queue.OperationFrozen; a.frozen && a.open == "" {
			a.glass = ""
		}
	case queue.BreakGlass:
		a.glass = c.Item
	case queue.OverrideCheck:
		edit(c.Item, func(item *auditedItem) { item.overridden = append(item.overridden, c.Check) })
	case queue.Prioritize:
		edit(c.Item, func(item *auditedItem) { item.Priority = c.Priority })
	case queue.Cancel:
		edit(c.Item, func(item *auditedItem) { item.removed = true })
	case queue.Hold:
		edit(c.Item, func(item *auditedItem) { item.held = true })
	case queue.Release:
		edit(c.Item, func(item *auditedItem) { item.held = false })
	}
}

func (a *auditor) event(payload event.Payload, now time.Time) {
	switch e := payload.(type) {
	case queue.Created:
		a.policy = e.Policy
	case queue.PolicyAmended:
		a.policy = e.Policy
	case queue.IncidentOpened:
		a.stopped, a.hotfixes = true, false
		a.incidents++
	case queue.IncidentClosed:
		a.incidents--
	case queue.ItemAdmitted:
		a.live[e.Item] = &auditedItem{ItemAdmitted: e}
		a.enter(e.Item, e.Entry)
	case queue.ItemRequeued:
		a.enter(e.Item, e.Entry)
	case queue.ItemWasFailed:
		a.failures[a.live[e.Item].Revision]++
		a.live[e.Item].failed = true
	case queue.TargetWasFailed:
		for _, id := range e.Refunded {
			a.refund(id)
		}
	case queue.BreakGlassLapsed:
		a.glass = ""
	case queue.CheckWasOverridden:
		a.refund(e.Item)
	case queue.ItemSuperseded:
		delete(a.live, e.Item)
	case queue.ItemWasCancelled:
		delete(a.live, e.Item)
	case queue.ItemWasCompleted:
		a.require(a.live[e.Item] != nil && !a.landed[e.Revision], "%s landed twice", e.Item)
		a.require(e.TestedCommit == a.intents[e.Submission].Commit, "%s names a commit that was not tested", e.Item)
		a.landed[e.Revision] = true
		delete(a.live, e.Item)
	case queue.CandidateBuilt:
		a.require(a.remote.branches[e.Branch] == "", "the branch %s is used twice", e.Branch)
		a.attempts[e.Attempt], a.latest = auditedAttempt{e.Blueprint, a.policy, map[string]int{}}, e.Attempt
		a.first[e.ID] = e.Attempt
	case queue.CheckRetried:
		rerun := a.attempts[a.first[e.Candidate]]
		rerun.reruns[e.Check], rerun.Branch = e.NextAttempt, cmp.Or(e.Branch, rerun.Branch)
		a.attempts[e.NextAttempt] = rerun
	case queue.SubmissionWasPrepared:
		a.intent(e.Intent, now)
	case queue.SubmissionWasVerified:
		built := a.attempts[a.intents[e.Submission].Attempt]
		a.require(e.Tree == built.Tree && a.remote.inspect(built.Commit).Tree == built.Tree, "%s is verified without its candidate's tree", e.Submission)
		a.open = ""
	case queue.SubmissionWasFailed:
		a.miss(e.Miss)
	case queue.SubmissionWasReconciled:
		a.miss(e.Miss)
	}
}

func (a *auditor) enter(id queue.ItemID, entry queue.Entry) {
	a.require(a.failures[entry.Revision] < a.policy.FailureBudget, "%s joins the line with its budget spent", id)
	item := a.live[id]
	item.Entry, item.failed = entry, false
	for _, dependency := range entry.Dependencies {
		if !dependency.Stacked {
			item.after = append(item.after, dependency.Item)
		}
	}
}

func (a *auditor) refund(id queue.ItemID) {
	if item := a.live[id]; item.failed {
		a.failures[item.Revision]--
		item.failed = false
	}
}

// miss holds the queue to its word only if the target was where the push expects it. A push that was ruled out by
// a moved target, or by a person, can still arrive after a rewind, and then lands a tested commit on its own base.
func (a *auditor) miss(miss queue.Miss) {
	a.open, a.ruledOut[miss.Submission] = "", miss.Head == a.intents[miss.Submission].Expected && !strings.Contains(miss.Detail, "accepted")
}

func (a *auditor) intent(intent queue.Intent, now time.Time) {
	built := a.attempts[intent.Attempt]
	steps := built.Steps[slices.IndexFunc(built.Steps, func(step queue.Step) bool { return step.Commit == intent.Expected })+1:]
	a.require(len(steps) > 0 && len(steps) == len(intent.Items), "%s does not land what is above %s", intent.ID, intent.Expected)
	first := a.live[steps[0].Item]
	hotfix := len(steps) == 1 && first != nil && first.Priority == queue.Emergency
	glass := len(steps) == 1 && steps[0].Item == a.glass && a.policy.AllowBreakGlass && !a.frozen
	a.require(glass == (intent.BreakGlass != nil), "%s is wrong about whether it lands by break-glass", intent.ID)
	window, _ := a.policy.FreezeAt(now)
	a.require(a.open == "", "%s starts while %s is open", intent.ID, a.open)
	a.require((!a.stopped || a.hotfixes && hotfix || glass) && a.incidents == 0, "%s starts while the queue is stopped", intent.ID)
	a.require(window == nil || window.AllowHotfixes && hotfix || glass, "%s starts in a freeze window", intent.ID)
	a.require(intent.Commit == built.Commit && (intent.Expected == built.Base || len(steps) < len(built.Steps)), "%s is not for the commit that was built", intent.ID)
	a.require(a.lastLook.Head == intent.Expected, "%s starts although the target was seen to have moved", intent.ID)
	a.require(built.policy.Digest() == a.policy.Digest(), "%s was built under another policy", intent.ID)
	a.open, a.intents[intent.ID] = intent.ID, intent
	for i, step := range steps {
		a.step(step, intent.Items[:i])
		a.require(len(steps) == 1 || a.live[step.Item].Risk != "HIGH", "%s is of high risk, and does not land alone", step.Item)
	}
	required := a.policy.Required(a.remote.diff(intent.Expected, built.Commit))
	a.require(policy.Gates(a.policy.Required(a.remote.diff(built.Base, built.Commit))) || a.policy.AllowNoChecks || glass, "%s has no checks", intent.ID)
	for _, check := range required {
		waived := glass || check.Quarantined || len(steps) == 1 && slices.Contains(first.overridden, check.Name)
		a.require(waived || a.passed(cmp.Or(built.reruns[check.Name], intent.Attempt), check), "the check %s did not pass for attempt %d", check.Name, intent.Attempt)
	}
}

func (a *auditor) passed(attempt int, check policy.Check) (passed bool) {
	for key, status := range a.results {
		switch {
		case key.attempt != attempt || key.check != check.Name:
		case status == queue.CheckPassed || status == queue.CheckSkipped && check.AcceptSkipped || status == queue.CheckNeutral && check.AcceptNeutral:
			passed = true
		case status != queue.CheckRunning || key.job != "":
			return false
		}
	}
	return passed
}

func (a *auditor) step(step queue.Step, before []queue.ItemID) {
	item := a.live[step.Item]
	a.require(item != nil && !item.removed && !item.held, "%s is submitted although it was removed or held", step.Item)
	a.require(a.policy.Allows(step.Strategy), "%s is submitted with a strategy that is not allowed", step.Item)
	seen := slices.ContainsFunc(a.lastLook.Sightings, func(s queue.Sighting) bool { return s.Item == step.Item && s.Revision == item.Revision })
	a.require(seen && step.Revision == item.Revision, "%s is submitted without being seen at its revision", step.Item)
	for id, other := range a.live {
		if slices.Contains(before, id) {
			continue
		}
		a.require(!slices.Contains(item.after, id), "%s lands before %s, which it was queued after", step.Item, id)
		beneath := other.Revision != item.Revision && slices.Contains(item.Commits, other.Revision)
		a.require(!beneath || a.everLanded(other.Revision), "%s lands before its parent %s", step.Item, id)
	}
}

func (a *auditor) everLanded(revision repo.CommitID) bool {
	for _, intent := range a.intents {
		if a.arrived[intent.ID] && slices.ContainsFunc(a.attempts[intent.Attempt].Steps, func(step queue.Step) bool { return step.Revision == revision }) {
			return true
		}
	}
	return a.remote.contains(a.remote.head(), revision)
}

func (a *auditor) targetMoved(sent push) {
	intent, intended := a.intents[sent.submission]
	a.require(intended && intent.Commit == sent.Commit && intent.Expected == sent.Expected, "the target moved without an intent")
	a.require(slices.Contains(a.remote.firstParents(sent.Commit), sent.Expected), "%s drops the target's history", sent.submission)
	a.require(!a.ruledOut[sent.submission], "%s landed after it had been ruled out", sent.submission)
	a.arrived[sent.submission] = true
}
