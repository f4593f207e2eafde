package queue

import (
	"fmt"
	"time"

	"github.com/interlock-mq/interlock/domain/keyed"
	"github.com/interlock-mq/interlock/domain/repo"
)

// changeItem replaces a live item with an edited copy.
func (f *folding) changeItem(id ItemID, edit func(*Item)) {
	old := f.Item(id)
	if old == nil {
		panic(fmt.Sprintf("item %s is not live", id))
	}
	item := *old
	edit(&item)
	f.putItem(old, &item)
}

// putItem keeps Items and its indexes in step: Line and Deferred by rank, SetAside and Dependents by number, and ByChange
// pointing at each change's newest item.
func (f *folding) putItem(old, item *Item) {
	item.UpdatedAt = f.At
	f.Touched.Items = append(f.Touched.Items, item)

	before, after := f.indexKeys(old), f.indexKeys(item)
	f.Line = reindex(f.Line, before.line, after.line, item.ID)
	f.Deferred = reindex(f.Deferred, before.deferred, after.deferred, item.ID)
	f.SetAside = reindex(f.SetAside, before.setAside, after.setAside, item.ID)
	f.Dependents = reindex(f.Dependents, before.dependents, after.dependents, item.ID)
	if before.line != "" && after.line == "" && item.State != ItemCompleted {
		f.noteDeparture(item)
	}
	if old == nil {
		f.ByChange = f.ByChange.With(item.Change.Name, item.ID)
	}
	if !item.Closed {
		f.Items = f.Items.With(item.ID, item)
		return
	}
	f.Items = f.Items.Without(item.ID)
	f.noteEnding(item)
	if newest, _ := f.ByChange.Get(item.Change.Name); newest == item.ID {
		f.ByChange = f.ByChange.Without(item.Change.Name)
		f.restoreName(item.Change.Name)
	}
}

// restoreName gives a change's name back to its item under submission, the only one that can outlive a newer.
func (f *folding) restoreName(change string) {
	if f.Submission == nil {
		return
	}
	for _, id := range f.Submission.Items {
		if f.Item(id).Change.Name == change {
			f.ByChange = f.ByChange.With(change, id)
		}
	}
}

// releaseDependents tells those who waited for an item that the target now has it. It takes no events of its own,
// because a landing must be recorded however many they are.
func (f *folding) releaseDependents(landed ItemID) {
	for _, id := range f.Dependents.All() {
		waiting := f.Item(id).Dependencies
		if remaining := withoutDependency(waiting, landed); len(remaining) != len(waiting) {
			f.changeItem(id, func(item *Item) { item.Dependencies = remaining })
		}
	}
}

// indexKeys are an item's keys, or empty for an index that it is not in.
type indexKeys struct{ line, deferred, setAside, dependents string }

func (s State) indexKeys(item *Item) (keys indexKeys) {
	if item == nil || item.Closed {
		return keys
	}
	switch {
	case item.State.IsInLine():
		keys.line = s.rank(item)
	case item.Reason == QueueFull:
		keys.deferred = s.rank(item)
	case !item.resumesByItself():
		keys.setAside = keyed.Ordinal(int64(item.Number))
	}
	if len(item.Dependencies) > 0 || item.State == ItemBlocked && item.Reason == DependencyBlocked {
		keys.dependents = keyed.Ordinal(int64(item.Number))
	}
	return keys
}

func reindex(index keyed.Map[string, ItemID], before, after string, id ItemID) keyed.Map[string, ItemID] {
	if before == after {
		return index
	}
	if index = index.Without(before); after != "" {
		index = index.With(after, id)
	}
	return index
}

func (i *Item) become(state ItemState, why Why) {
	i.State, i.Why, i.Conflicts, i.EjectedAt, i.Refunded = state, why, nil, time.Time{}, false
}

func (e Entry) enter(f *folding, item *Item, name string) {
	item.Change = repo.Change{Name: name, Ref: e.Ref, Revision: e.Revision, Commits: e.Commits, Title: e.Title, Author: e.Author}
	item.Strategy, item.Priority, item.Dependencies = e.Strategy, e.Priority, e.Dependencies
	item.QueuedAt, item.CommitDate, item.Reverts = f.At, e.CommitDate, e.Reverts
	item.Risk, item.AskedRisk, item.Behind, item.FlakeRetries, item.TriedAsFix = e.Risk, e.AskedRisk, "", 0, 0
	item.Assessment = e.Assessment
	f.giveHeadStart(item)
	item.Failures, _ = f.Failures.Get(e.Revision)
	item.become(ItemWaiting, Why{})
}

func (AdmissionRejected) fold(*folding) {}

func (e ItemAdmitted) fold(f *folding) {
	f.ItemCount++
	item := &Item{ID: e.Item, Number: f.ItemCount, AdmittedBy: f.Actor, AdmittedAt: f.At}
	e.enter(f, item, e.Change)
	f.putItem(nil, item)
}

func (e ItemRequeued) fold(f *folding) {
	f.changeItem(e.Item, func(item *Item) {
		if f.abandonedBeneath(item) != nil {
			// It now brings that change too, for which nothing was waived.
			item.Overrides = nil
		}
		e.enter(f, item, e.Change)
		item.Requeues++
	})
}

func (e ItemPrioritized) fold(f *folding) {
	f.changeItem(e.Item, func(item *Item) {
		item.Priority = e.Priority
		f.giveHeadStart(item)
	})
}

func (e DependenciesChanged) fold(f *folding) {
	f.changeItem(e.Item, func(item *Item) { item.Dependencies = e.Dependencies })
}

func (e ItemHeld) fold(f *folding) {
	f.changeItem(e.Item, func(item *Item) { item.Hold = &Note{Actor: e.By, Text: e.Reason, At: f.At} })
}

func (e ItemReleased) fold(f *folding) { f.changeItem(e.Item, func(item *Item) { item.Hold = nil }) }

func (e CancellationRequested) fold(f *folding) {
	f.changeItem(e.Item, func(item *Item) { item.Cancellation = f.note(e.Reason) })
}

func (e ItemWasBlocked) fold(f *folding) {
	f.changeItem(e.Item, func(item *Item) {
		item.become(ItemBlocked, e.Why)
		if item.Conflicts = e.Conflicts; e.Candidate != "" {
			item.Candidate, item.EjectedAt = e.Candidate, f.At
		}
	})
}

func (e ItemSeparated) fold(f *folding) {
	f.changeItem(e.Item, func(item *Item) { item.Why, item.Behind = e.Why, e.Behind })
	f.learn(f.Knowledge.Left(f.Item(e.Item).plannerID()))
}

func (e ItemUnblocked) fold(f *folding) {
	f.changeItem(e.Item, func(item *Item) { item.become(ItemWaiting, Why{}) })
}

func (e ItemWasFailed) fold(f *folding) {
	f.changeItem(e.Item, func(item *Item) {
		item.become(ItemFailed, e.Why)
		item.Candidate, item.EjectedAt = e.Candidate, f.At
		failures, _ := f.Failures.Get(item.Change.Revision)
		item.Failures = failures + 1
		f.Failures = f.Failures.With(item.Change.Revision, item.Failures, failuresRemembered)
	})
}

func (e ItemOutdated) fold(f *folding) {
	f.changeItem(e.Item, func(item *Item) { item.become(ItemStale, e.Why) })
}

func (e ItemSuperseded) fold(f *folding) {
	f.changeItem(e.Item, func(item *Item) { item.SupersededBy, item.Closed = e.By, true })
}

func (e ItemRetired) fold(f *folding) { f.changeItem(e.Item, func(item *Item) { item.Closed = true }) }

func (e ItemWasCancelled) fold(f *folding) {
	f.changeItem(e.Item, func(item *Item) {
		item.become(ItemCancelled, e.Why)
		item.Closed = true
	})
	if e.Reason == AlreadyInTarget || e.Reason == AlreadyLanded {
		f.releaseDependents(e.Item)
	}
}

func (e ItemWasCompleted) fold(f *folding) {
	f.rememberLanding(e)
	f.changeItem(e.Item, func(item *Item) {
		item.become(ItemCompleted, Why{})
		item.LandedCommit, item.TestedCommit, item.Closed = e.LandedCommit, e.TestedCommit, true
		item.ByForge = e.Strategy == repo.ProviderNative
	})
	f.releaseDependents(e.Item)
}
