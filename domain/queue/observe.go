package queue

import "github.com/interlock-mq/interlock/domain/repo"

// Observation is the remote as read at one moment.
type Observation struct {
	// Known is the head that the state had before the remote was read. If the state has moved on since, the
	// observation may be older than it, and says nothing of the target.
	Known repo.CommitID
	Head  repo.CommitID
	// Rewritten is true when Head does not descend from Known.
	Rewritten bool
	// Fork is, after a rewrite, the newest first parent of Head that Known also has, if there is one.
	Fork repo.CommitID
	// LastKept is, after a rewrite, what State.LastKept found.
	LastKept repo.CommitID
	// Arrived are commits of Head, including all that Known lacks.
	Arrived   []repo.CommitID
	Sightings []Sighting
}

// Sighting is where an item's ref pointed, read after the item joined the line. Revision is empty for a missing ref.
type Sighting struct {
	Item ItemID
	// Requeues is the item's count before the remote was read, which dates the sighting as Known does the head.
	Requeues int
	Revision repo.CommitID
}

// Watched lists the items whose refs must not move: all that may yet land without being asked for again.
func (s State) Watched() []*Item {
	var watched []*Item
	for _, item := range s.Items.All() {
		if item.isWatched() {
			watched = append(watched, item)
		}
	}
	return watched
}

func (i *Item) isWatched() bool {
	return i.Change.Ref != "" && i.isWanted()
}

// Observe reconciles the queue with the remote.
type Observe struct{ Observation }

func (c Observe) decide(d *decision) error {
	if d.Archived {
		return nil
	}
	d.observeHead(c.Observation)
	for _, sighting := range c.Sightings {
		item := d.Item(sighting.Item)
		if item == nil || !item.isWatched() || item.Requeues != sighting.Requeues || d.isSubmitting(item.ID) {
			continue
		}
		// The next observation finds those for which there is no room.
		if sighting.Revision != item.Change.Revision && d.hasRoom() {
			d.outdate(item, sighting.Revision)
		}
	}
	if !d.Policy.Proposals.Required {
		d.restateGated()
	}
	d.settle()
	return nil
}

func (d *decision) observeHead(observation Observation) {
	// While a submission is open, a moved target may be our own push: only inspecting it can tell.
	if d.Submission == nil && observation.Known == d.Head {
		d.noteHead(observation)
	}
}

func (d *decision) noteHead(seen Observation) {
	if seen.Head != "" && seen.Head != d.Head {
		if d.Alarm != nil {
			d.invalidate(func(*Candidate) bool { return true }, d.bypassed(seen.Head))
			d.clearTarget(false, d.bypassed(seen.Head).Detail)
		}
		d.emit(TargetBypassed{From: d.Head, To: seen.Head, Rewritten: seen.Rewritten, Fork: seen.Fork, LastKept: seen.LastKept, Unrecorded: d.isUnreconciled()})
		if seen.Rewritten {
			d.abandonBreakage()
		}
		d.invalidateOutdatedCandidates()
		d.noteArrivals(seen.Arrived)
	}
}

// NoteTrouble records why the remote cannot be worked with, or with an empty Detail that it can again.
// No item loses its place. Only the first cause of an outage is recorded, since git words each failure differently.
type NoteTrouble struct{ Detail string }

func (c NoteTrouble) decide(d *decision) error {
	switch {
	case c.Detail != "" && d.Trouble == nil:
		d.emit(RemoteFailed{clip(c.Detail)})
	case c.Detail == "" && d.Trouble != nil:
		d.emit(RemoteRecovered{})
	}
	return nil
}
