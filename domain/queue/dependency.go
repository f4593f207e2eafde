package queue

import (
	"fmt"
	"slices"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/text"
)

// MaxDeclaredDependencies bounds Enqueue.After.
const MaxDeclaredDependencies = 20

// maxStackedDependencies bounds the unrelated items that one change may contain, and with them its events.
const maxStackedDependencies = 100

func dependencyOn(item *Item, stacked bool) Dependency {
	return Dependency{Item: item.ID, Change: item.Change.Name, Revision: item.Change.Revision, Stacked: stacked}
}

// withDependency adds a dependency, or replaces the one on the same item.
func withDependency(dependencies []Dependency, added Dependency) []Dependency {
	return append(withoutDependency(dependencies, added.Item), added)
}

func withoutDependency(dependencies []Dependency, id ItemID) []Dependency {
	return slices.DeleteFunc(append([]Dependency{}, dependencies...), func(dependency Dependency) bool { return dependency.Item == id })
}

func circular(change, other string) error {
	return fault.New(fault.FailedPrecondition, "%s cannot land after %s, which would have to land after it", change, other).
		Try("leave out --after, or remove one of the two and add it again")
}

func tooEntangled(change string) error {
	return fault.New(fault.ResourceExhausted, "%s shares commits with too many queued changes", change).
		Try("remove those that contain it or that it contains, and add each after the ones beneath it")
}

// declaredDependencies finds the items of the changes that a request must land after. One that has landed is none.
func (s State) declaredDependencies(after []repo.Change) ([]Dependency, error) {
	var dependencies []Dependency
	for _, change := range after {
		if _, landed := s.Landed.Get(change.Revision); landed || len(change.Commits) == 0 {
			continue
		}
		id, queued := s.ByChange.Get(change.Name)
		if !queued {
			return nil, fault.New(fault.FailedPrecondition, "%s is not in the queue, so nothing can wait for it", change.Name).
				Try("interlock queue add %s %s", s.Name, text.ShellWord(change.Name))
		}
		dependencies = withDependency(dependencies, dependencyOn(s.Item(id), false))
	}
	return dependencies, nil
}

// stackedOn finds the items whose unlanded heads a change contains, leaving out those that lie beneath another.
func (s State) stackedOn(id ItemID, change repo.Change) []Dependency {
	commits := make(map[repo.CommitID]bool, len(change.Commits))
	for _, commit := range change.Commits {
		commits[commit] = true
	}
	var beneath []*Item
	for _, item := range s.Items.All() {
		if !commits[item.Change.Revision] || item.ID == id {
			continue
		}
		_, landed := s.Landed.Get(item.Change.Revision)
		replaced := item.Change.Name == change.Name && !s.isSubmitting(item.ID)
		twinBehind := item.Change.Revision == change.Revision && s.waitsFor(item.Dependencies, id)
		if !landed && !replaced && !twinBehind {
			beneath = append(beneath, item)
		}
	}
	covered := map[ItemID]bool{}
	for _, item := range beneath {
		for _, dependency := range item.Dependencies {
			// An order that was only asked for may be dropped later, so it stands in for nothing.
			covered[dependency.Item] = covered[dependency.Item] || dependency.Stacked
		}
	}
	slices.SortFunc(beneath, func(a, b *Item) int { return a.Number - b.Number })
	var dependencies []Dependency
	for _, item := range beneath {
		if !covered[item.ID] {
			dependencies = append(dependencies, dependencyOn(item, true))
		}
	}
	return dependencies
}

// waitsFor reports whether id is among dependencies, or theirs in turn.
func (s State) waitsFor(dependencies []Dependency, id ItemID) bool {
	seen := map[ItemID]bool{}
	for pending := slices.Clone(dependencies); len(pending) > 0; pending = pending[1:] {
		next := pending[0].Item
		if next == id {
			return true
		}
		if item := s.Item(next); item != nil && !seen[next] {
			seen[next] = true
			pending = append(pending, item.Dependencies...)
		}
	}
	return false
}

// adoptDependents makes the earlier items that contain an item's head wait for it. This cannot be put off, since
// they could land meanwhile.
func (d *decision) adoptDependents(item *Item) error {
	limit := d.size + 2*followUpBytes
	for _, other := range d.Items.All() {
		if other.Change.Revision == item.Change.Revision || other.Change.Name == item.Change.Name ||
			!other.contains(item.Change.Revision) || d.isStackedOn(other, item) {
			continue
		}
		if d.waitsFor(item.Dependencies, other.ID) {
			return circular(item.Change.Name, other.Change.Name)
		}
		if d.isSubmitting(other.ID) {
			continue
		}
		if d.size > limit || len(other.Dependencies) >= MaxDeclaredDependencies+maxStackedDependencies {
			return tooEntangled(item.Change.Name)
		}
		d.addDependency(other, dependencyOn(item, true))
	}
	return nil
}

// isStackedOn reports whether item already waits for beneath, by itself or through a change that lies between them.
func (s State) isStackedOn(item, beneath *Item) bool {
	return slices.ContainsFunc(item.Dependencies, func(dependency Dependency) bool {
		between := s.Item(dependency.Item)
		return dependency.Stacked && between != nil && dependency.Revision == between.Change.Revision &&
			between.Change.Name != beneath.Change.Name && between.Change.Revision != beneath.Change.Revision &&
			between.contains(beneath.Change.Revision) || dependency == dependencyOn(beneath, true)
	})
}

// addDependency takes the place of any on an earlier item of the same change that the new one covers.
func (d *decision) addDependency(item *Item, added Dependency) {
	kept := slices.DeleteFunc(slices.Clone(item.Dependencies), func(old Dependency) bool {
		return old.Change == added.Change && d.Item(old.Item) == nil && (!old.Stacked || d.Item(added.Item).contains(old.Revision))
	})
	d.withdraw(item, Why{DependencyBlocked, added.Change + " was queued, and must land first"})
	d.emit(DependenciesChanged{item.subject(), withDependency(kept, added)})
}

// catchUpDependencies makes an item wait for the changes beneath it that were queued while it was being submitted.
func (d *decision) catchUpDependencies(id ItemID) {
	for _, dependency := range d.stackedOn(id, d.Item(id).Change) {
		if !d.waitsFor(d.Item(dependency.Item).Dependencies, id) {
			d.addDependency(d.Item(id), dependency)
		}
	}
}

// followSuccessors makes an item that waits for one which left the queue wait for that change's new item instead,
// as long as the new revision still has what the item was stacked on.
func (d *decision) followSuccessors(item *Item) {
	dependencies, changed := item.Dependencies, false
	for _, old := range item.Dependencies {
		if d.Item(old.Item) != nil {
			continue
		}
		id, _ := d.ByChange.Get(old.Change)
		switch successor := d.Item(id); {
		case id == item.ID:
			dependencies, changed = withoutDependency(dependencies, old.Item), true
		case successor == nil || old.Stacked && !successor.contains(old.Revision) || d.waitsFor(successor.Dependencies, item.ID):
		default:
			next := dependencyOn(successor, old.Stacked)
			if old.Stacked {
				next.Revision = old.Revision
			}
			dependencies, changed = withoutDependency(dependencies, old.Item), true
			if !slices.ContainsFunc(dependencies, func(known Dependency) bool { return known.Item == id && known.Stacked }) {
				dependencies = withDependency(dependencies, next)
			}
		}
	}
	if changed {
		d.emit(DependenciesChanged{item.subject(), dependencies})
	}
}

// abandonedBeneath returns a change that the item contains, and that has left the queue without landing.
func (s State) abandonedBeneath(item *Item) *Dependency {
	for _, dependency := range item.Dependencies {
		if dependency.Stacked && s.Item(dependency.Item) == nil {
			return &dependency
		}
	}
	return nil
}

// dependencyRefusal says which dependency is not on its way to the target.
func (s State) dependencyRefusal(item *Item) (Why, bool) {
	for _, dependency := range item.Dependencies {
		relation := "it must land after"
		if dependency.Stacked {
			relation = "it contains"
		}
		switch other := s.Item(dependency.Item); {
		case other == nil:
			return Why{DependencyBlocked, fmt.Sprintf("%s %s at %s, which left the queue without landing", relation, dependency.Change, dependency.Revision.Short())}, true
		case other.State.IsSetAside():
			return Why{DependencyBlocked, fmt.Sprintf("%s %s, which %s", relation, dependency.Change, other.State.predicate())}, true
		}
	}
	return Why{}, false
}
