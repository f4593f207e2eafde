package queue

import (
	"fmt"
	"slices"
	"strings"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/text"
)

// MaxDeclaredDependencies bounds Enqueue.After.
const MaxDeclaredDependencies = 20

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
	return fault.New(fault.FailedPrecondition, "%s cannot land after %s, which would have to land after it", change, other)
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
	covered := map[ItemID]bool{}
	for _, item := range s.Items.All() {
		if !commits[item.Change.Revision] {
			continue
		}
		_, landed := s.Landed.Get(item.Change.Revision)
		replaced := item.Change.Name == change.Name && !s.isSubmitting(item.ID)
		if landed || replaced || s.waitsFor(item.Dependencies, id) {
			continue
		}
		beneath = append(beneath, item)
		for _, dependency := range item.Dependencies {
			covered[dependency.Item] = true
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

// adoptDependents makes earlier items wait for one that has just joined: those that contain its head, and those that
// waited for an earlier item of its change, as long as the new revision still has what they were stacked on.
func (d *decision) adoptDependents(item *Item) error {
	for _, other := range d.Items.All() {
		if other.ID == item.ID || d.isSubmitting(other.ID) || other.Change.Name == item.Change.Name {
			continue
		}
		dependencies, adopted := other.Dependencies, false
		for _, old := range other.Dependencies {
			gone := d.Item(old.Item) == nil
			if gone && old.Change == item.Change.Name && (!old.Stacked || item.contains(old.Revision)) {
				dependencies, adopted = withDependency(withoutDependency(dependencies, old.Item), dependencyOn(item, old.Stacked)), true
			}
		}
		if other.Change.Revision != item.Change.Revision && other.contains(item.Change.Revision) && !d.waitsFor(dependencies, item.ID) {
			dependencies, adopted = withDependency(dependencies, dependencyOn(item, true)), true
		}
		if !adopted {
			continue
		}
		if d.waitsFor(item.Dependencies, other.ID) {
			return circular(item.Change.Name, other.Change.Name)
		}
		d.withdraw(other, Why{DependencyBlocked, item.Change.Name + " was queued, and must land first"})
		d.emit(DependenciesChanged{other.subject(), dependencies})
	}
	return nil
}

// releaseDependents tells those who waited for an item that the target now has it.
func (d *decision) releaseDependents(id ItemID) {
	for _, dependent := range d.Dependents.All() {
		d.dropDependency(d.Item(dependent), id)
	}
}

func (d *decision) dropDependency(item *Item, on ItemID) {
	if remaining := withoutDependency(item.Dependencies, on); len(remaining) != len(item.Dependencies) {
		d.emit(DependenciesChanged{item.subject(), remaining})
		d.restate(d.Item(item.ID))
	}
}

// followDependencies blocks and unblocks dependents until none changes. There are no cycles, so each pass settles
// at least one more level of every stack.
func (d *decision) followDependencies() {
	for before := -1; before != len(d.events); {
		before = len(d.events)
		for _, id := range d.Dependents.All() {
			d.restate(d.Item(id))
		}
	}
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
			return Why{DependencyBlocked, fmt.Sprintf("%s %s, which is %s", relation, dependency.Change, strings.ToLower(string(other.State)))}, true
		}
	}
	return Why{}, false
}
