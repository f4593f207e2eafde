package queue

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/planner"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/text"
)

// MaxChangesPerRequest bounds one Enqueue, which is stored all or nothing.
const MaxChangesPerRequest = 250

// maxChangeNameBytes bounds the name that every event of an item repeats.
const maxChangeNameBytes = 1024

// Enqueue asks for changes to land. A change that is already in line is left as it is; one that was set aside is
// requeued; a new revision gets a new item, which supersedes the old.
type Enqueue struct {
	Changes []Applicant
	// Priority, Strategy and Risk may be empty, for the item's earlier ones or else the defaults.
	Priority Priority
	Strategy repo.Strategy
	Risk     planner.Risk
	// After are changes that must land first.
	After []repo.Change
}

// Applicant is a change as git has it now, and the id to give its item if it needs a new one.
type Applicant struct {
	NewID  ItemID
	Change repo.Change
	// Paths are those that it changes. They are needed only where the policy classes risk by them.
	Paths []string
	// Undone is true for a revision that has landed, and would change the target if it were merged again.
	Undone bool
	// Reverts is the landed item that the change undoes, if it is a revert.
	Reverts ItemID
	// Dossier is set for a pull request.
	Dossier *forge.Dossier
}

func (c Enqueue) decide(d *decision) error {
	if err := cmp.Or(d.requireUnarchived(), d.checkOptions(c.Priority, c.Strategy)); err != nil {
		return err
	}
	if c.Risk != "" && !slices.Contains(planner.Risks(), c.Risk) {
		return fault.New(fault.InvalidArgument, "there is no risk class %q", c.Risk)
	}
	if len(c.Changes) > MaxChangesPerRequest || len(c.After) > MaxDeclaredDependencies {
		return fault.New(fault.InvalidArgument, "one request may queue %d changes, after %d others", MaxChangesPerRequest, MaxDeclaredDependencies)
	}
	for _, applicant := range c.Changes {
		after, err := d.declaredDependencies(c.After)
		if err := cmp.Or(text.CheckLine("a change's name", applicant.Change.Name, maxChangeNameBytes), err); err != nil {
			return err
		}
		if err := d.admitApplicant(applicant, Entry{Priority: c.Priority, Strategy: c.Strategy, AskedRisk: c.Risk, Dependencies: after, Reverts: applicant.Reverts}); err != nil {
			return err
		}
	}
	// A pull request may depend on one that came later in the request.
	for _, applicant := range c.Changes {
		d.reassessApplicant(applicant)
	}
	return nil
}

func (s State) checkOptions(priority Priority, strategy repo.Strategy) error {
	if priority != "" && !slices.Contains(Priorities(), priority) {
		return fault.New(fault.InvalidArgument, "there is no priority %q", priority)
	}
	if strategy != "" && !s.Policy.Allows(strategy) {
		return fault.New(fault.FailedPrecondition, "the policy of %s does not allow the strategy %s", s.Name, policy.Spell(strategy)).
			Try("leave it out to use %s", policy.Spell(s.Policy.Strategy))
	}
	return nil
}

// admit decides on one change. Asked holds the request's priority, strategy and declared dependencies.
func (d *decision) admit(applicant Applicant, asked Entry) error {
	change := applicant.Change
	previous := d.itemNamed(change.Name)
	sameRevision := previous != nil && previous.Change.Revision == change.Revision
	landing, landed := d.Landed.Get(change.Revision)
	if sameRevision && previous.State.IsSetAside() && (landed || len(change.Commits) == 0) {
		// It reached the target some other way, and must not hold up its dependents for ever.
		d.cancel(previous, d.nothingToLand())
		sameRevision = false
	}
	if landed {
		if why, refused := d.repeatRefusal(applicant, landing); refused {
			d.emit(AdmissionRejected{change.Name, change.Ref, change.Revision, why})
		}
		return nil
	}
	if sameRevision && !d.needsRequeue(previous) {
		d.seekPass(previous)
		return d.checkRepeat(previous, asked)
	}
	if why, refused := d.refusal(change); refused {
		d.emit(AdmissionRejected{change.Name, change.Ref, change.Revision, why})
		return nil
	}

	id := applicant.NewID
	if sameRevision {
		id = previous.ID
	} else if err := d.checkNewItem(id, previous); err != nil {
		return err
	}
	entry, err := d.entry(id, change, asked, previous)
	if err != nil {
		return err
	}
	entry.Risk = d.Policy.Risk.Of(applicant.Paths, entry.AskedRisk)
	if sameRevision && applicant.Paths == nil && asked.AskedRisk == "" {
		entry.Risk = previous.Risk
	}
	if sameRevision {
		d.emit(ItemRequeued{Subject{id, change.Name}, entry})
	} else {
		d.emit(ItemAdmitted{Subject{id, change.Name}, entry})
		d.supersede(previous, d.Item(id))
	}
	if err := d.adoptDependents(d.Item(id)); err != nil {
		return err
	}
	d.seekPass(d.Item(id))
	d.restate(d.Item(id))
	if item := d.Item(id); item.State.IsInLine() && d.lacksRoomFor(item, 0) {
		d.block(item, lineIsFull)
	}
	return nil
}

func (s State) checkNewItem(id ItemID, previous *Item) error {
	switch {
	case id == "" || s.Item(id) != nil:
		return fault.New(fault.Internal, "the item id %q is empty or in use", id)
	case previous == nil && s.Items.Len() >= MaxItems:
		return fault.New(fault.ResourceExhausted, "the queue %s has %d items, which is the limit", s.Name, MaxItems)
	}
	return nil
}

// needsRequeue reports whether asking for the item again should give it a fresh start.
func (s State) needsRequeue(item *Item) bool {
	if item.resumesByItself() {
		return slices.ContainsFunc(item.Dependencies, func(dependency Dependency) bool { return s.Item(dependency.Item) == nil })
	}
	return item.State.IsSetAside()
}

// checkRepeat refuses to pass off as done a repeated request that asks for something else.
func (d *decision) checkRepeat(item *Item, asked Entry) error {
	name := text.ShellWord(item.Change.Name)
	if item.Cancellation != nil {
		return fault.New(fault.FailedPrecondition, "%s is being landed, and will be removed if that push does not land", item.Change.Name).
			Try("wait for the outcome, and add it again if it did not land")
	}
	if err := d.CheckSamePriority(item, asked.Priority); err != nil {
		return err
	}
	newOrder := slices.ContainsFunc(asked.Dependencies, func(dependency Dependency) bool { return !d.waitsFor(item.Dependencies, dependency.Item) })
	if newOrder || asked.AskedRisk != "" && asked.AskedRisk != item.AskedRisk && asked.AskedRisk != item.Risk || asked.Strategy != "" && asked.Strategy != item.strategyUnder(d.Policy) {
		return fault.New(fault.AlreadyExists, "%s is already queued with another strategy, risk class or order", item.Change.Name).
			Try("first run: interlock queue remove %s %s", d.Name, name)
	}
	return nil
}

// CheckSamePriority refuses a repeated request that asks for another priority than its item has.
func (s Settings) CheckSamePriority(item *Item, asked Priority) error {
	if asked == "" || asked == item.Priority {
		return nil
	}
	return fault.New(fault.AlreadyExists, "%s is already queued with the priority %s", item.Change.Name, policy.Spell(item.Priority)).
		Try("interlock queue prioritize %s %s %s", s.Name, text.ShellWord(item.Change.Name), policy.Spell(asked))
}

func (s State) refusal(change repo.Change) (Why, bool) {
	switch {
	case len(change.Commits) == 0:
		return Why{AlreadyInTarget, fmt.Sprintf("%s already contains %s, so there is nothing to land", s.Remote.Target, change.Revision.Short())}, true
	case !s.admits():
		return Why{QueueDraining, withReason(s.Operation.Actor+" is draining the queue, which takes no changes until it is resumed", s.Operation.Text)}, true
	}
	return s.budgetRefusal(change)
}

func (s State) budgetRefusal(change repo.Change) (Why, bool) {
	if failures, _ := s.Failures.Get(change.Revision); failures >= s.Policy.FailureBudget {
		return Why{FailureBudgetSpent, fmt.Sprintf("the revision %s has failed %s, which is all that failure_budget allows; push a fix",
			change.Revision.Short(), text.Count(failures, "time"))}, true
	}
	return Why{}, false
}

// entry completes what was asked for. What the request leaves out carries over from the change's previous item.
func (d *decision) entry(id ItemID, change repo.Change, asked Entry, previous *Item) (Entry, error) {
	entry := asked
	entry.Ref, entry.Revision, entry.Commits, entry.Title, entry.Author = change.Ref, change.Revision, change.Commits, change.Title, change.Author
	entry.CommitDate = d.At.UTC().Truncate(time.Second)
	if previous != nil {
		entry.Reverts, entry.AskedRisk = cmp.Or(entry.Reverts, previous.Reverts), cmp.Or(entry.AskedRisk, previous.AskedRisk)
		if previous.ID == id {
			entry.Priority = cmp.Or(entry.Priority, previous.Priority)
			// A later date gives the requeue commits of its own, which no earlier run of CI can speak for.
			if later := previous.CommitDate.Add(time.Second); later.After(entry.CommitDate) {
				entry.CommitDate = later
			}
		}
		if d.Policy.Allows(previous.Strategy) {
			entry.Strategy = cmp.Or(entry.Strategy, previous.Strategy)
		}
		for _, dependency := range previous.Dependencies {
			// One that has since gained commits is still beneath this change, although its head is not.
			beneath := d.Item(dependency.Item)
			if beneath != nil && (!dependency.Stacked || beneath.Change.Revision != dependency.Revision && slices.Contains(change.Commits, dependency.Revision)) {
				entry.Dependencies = withDependency(entry.Dependencies, dependency)
			}
		}
	}
	entry.Priority = cmp.Or(entry.Priority, Normal)
	stacked := d.stackedOn(id, change)
	if len(stacked) > maxStackedDependencies {
		return Entry{}, tooEntangled(change.Name)
	}
	for _, dependency := range entry.Dependencies {
		earlier := d.Item(dependency.Item).Dependencies
		if dependency.Change == change.Name || previous != nil && d.waitsFor(earlier, previous.ID) {
			return Entry{}, circular(change.Name, dependency.Change)
		}
	}
	for _, dependency := range stacked {
		if d.waitsFor(d.Item(dependency.Item).Dependencies, id) {
			return Entry{}, circular(change.Name, dependency.Change)
		}
		entry.Dependencies = withDependency(entry.Dependencies, dependency)
	}
	return entry, nil
}

// supersede closes a change's previous item. One that is being submitted is left to land or go stale by itself.
func (d *decision) supersede(previous, next *Item) {
	if previous == nil {
		return
	}
	if previous.Hold != nil && next.Hold == nil {
		d.emit(ItemHeld{next.subject(), previous.Hold.Actor, previous.Hold.Text})
		d.restate(d.Item(next.ID))
	}
	if d.isSubmitting(previous.ID) {
		return
	}
	if previous.isWanted() {
		d.outdate(previous, next.Change.Revision)
	}
	d.emit(ItemSuperseded{previous.subject(), next.ID})
}

// Retry requeues an item that was set aside, at the revision that it pinned.
type Retry struct {
	Item ItemID
	// Change is the item's change as git has it now.
	Change repo.Change
	// Dossier is set for a pull request.
	Dossier *forge.Dossier
}

func (c Retry) decide(d *decision) error {
	item, err := d.liveItem(c.Item)
	if err != nil {
		return err
	}
	name := text.ShellWord(item.Change.Name)
	switch newest, _ := d.ByChange.Get(item.Change.Name); {
	case item.State.IsInLine():
		return nil
	case c.Change.Revision != item.Change.Revision || newest != item.ID:
		return fault.New(fault.FailedPrecondition, "%s has moved from %s to %s since it was queued",
			item.Change.Name, item.Change.Revision.Short(), c.Change.Revision.Short()).
			Try("queue the new revision with: interlock queue add %s %s", d.Name, name)
	case item.Reason == ManualHold:
		return fault.New(fault.FailedPrecondition, "%s is %s", item.Change.Name, item.Detail).Try("interlock queue release %s %s", d.Name, name)
	case !d.needsRequeue(item) && d.isGated(item) && d.lacksPass(item.Change.Name, item.Change.Revision):
		d.seekPass(item)
		return nil
	case !d.needsRequeue(item):
		return fault.New(fault.FailedPrecondition, "%s cannot move, because %s", item.Change.Name, item.Detail).
			Try("it goes on by itself once that has changed")
	}
	c.Change.Name = item.Change.Name
	return d.admitApplicant(Applicant{Change: c.Change, Dossier: c.Dossier}, Entry{})
}
