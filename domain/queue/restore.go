package queue

import (
	"fmt"
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
)

// Restoration is the latest restore of a queue from a backup.
type Restoration struct {
	ID      string    `json:"id"`
	TakenAt time.Time `json:"takenAt"`
	At      time.Time `json:"at"`
	// Unsearched is the commit above which the target has yet to be searched for landings. It is empty once the queue
	// has been reconciled.
	Unsearched repo.CommitID `json:"unsearched,omitempty"`
}

func (s Settings) isUnreconciled() bool { return s.Restoration.Unsearched != "" && !s.Archived }

// Bounds on the numbers that a restore skips. The upper one keeps twenty restores within the API's integers.
const (
	leastSkipped     = 1000
	skippedPerSecond = 10
	mostSkipped      = 100_000_000
)

// NumbersSkipped is more than a counter can have risen by since a backup. It grows with time, so a second restore of
// one backup also passes what the first went on to use.
func NumbersSkipped(takenAt, now time.Time) int {
	return min(leastSkipped+skippedPerSecond*int(max(now.Sub(takenAt), 0)/time.Second), mostSkipped)
}

// Restore freezes a queue whose stream has just been restored. Repeating it changes nothing.
type Restore struct {
	ID      string
	TakenAt time.Time
}

// Lost events may have failed what passed, and others may have removed its refs.
var evidenceLost = Why{EvidenceExpired, "the log was restored from a backup, and has lost what else was reported of it"}

func (c Restore) decide(d *decision) error {
	if d.Archived || d.Restoration.ID == c.ID {
		return nil
	}
	d.emit(Restored{c.ID, c.TakenAt, d.AttemptCount + NumbersSkipped(c.TakenAt, d.At)})
	if was := d.Operation; was.State != OperationFrozen {
		d.emit(Frozen{d.nextSwitch(fmt.Sprintf("it was restored from the backup of %s, when it was %s", c.TakenAt.UTC().Format(time.RFC3339), was.State))})
	}
	d.invalidate(func(*Candidate) bool { return true }, evidenceLost)
	return nil
}

// commitDate is later after a restore, which gives an item commits that no lost run of CI can speak for.
func (s Settings) commitDate(item *Item) time.Time {
	if restored := s.Restoration.At; !restored.IsZero() && item.QueuedAt.Before(restored) {
		return maxTime(item.CommitDate.Add(time.Second), restored.UTC().Truncate(time.Second))
	}
	return item.CommitDate
}

// AwaitsReconciling reports whether Reconcile is due. A submission that was open at the backup is resolved first.
func (s State) AwaitsReconciling() bool { return s.isUnreconciled() && s.Submission == nil }

// Search is what to ask of git for a Reconcile. The tips of branches stand in for the items that the log has lost.
func (s State) Search(head repo.CommitID, tips []repo.CommitID) repo.Search {
	search := repo.Search{Since: s.Restoration.Unsearched, Head: head, Revisions: slices.Clone(tips)}
	for _, item := range s.Items.All() {
		search.Revisions = append(search.Revisions, item.Change.Revision)
	}
	for commit := range s.Landed.All() {
		search.Landed = append(search.Landed, commit)
	}
	slices.Sort(search.Revisions)
	search.Revisions = slices.Compact(search.Revisions)
	return search
}

// Reconcile reports how the remote differs from a restored queue. It is repeated, with a new search, until the queue
// no longer awaits it.
type Reconcile struct {
	// Observation was made after the permits among OwnRefs had been deleted, apart from KeptPermits of them.
	Observation Observation
	OwnRefs     []string
	KeptPermits int
	// Traces answer Search, in the order of the target's commits. ItemCount is that of the state that it came from.
	Search    repo.Search
	Traces    []repo.Trace
	ItemCount int
}

func (c Reconcile) decide(d *decision) error {
	if !d.AwaitsReconciling() || c.Search.Since != d.Restoration.Unsearched || c.Observation.Known != d.Head || c.ItemCount != d.ItemCount {
		return nil
	}
	d.invalidate(func(*Candidate) bool { return true }, evidenceLost)
	// The traces say more of each arrival than noteHead would.
	moved := c.Observation
	moved.Arrived = nil
	d.noteHead(moved)

	pinned := map[repo.CommitID][]ItemID{}
	for id, item := range d.Items.All() {
		pinned[item.Change.Revision] = append(pinned[item.Change.Revision], id)
	}
	for _, trace := range c.Traces {
		// The next search starts above the last recognized commit, so all that one commit brought goes in one decision.
		if !d.hasRoom() && trace.As != d.Restoration.Unsearched {
			return nil
		}
		if trace.Doubtful {
			d.holdLookalikes(trace, pinned[trace.Revision])
		} else {
			d.recognize(trace, pinned)
		}
	}
	moved.Known = d.Head
	if err := (Observe{moved}).decide(d); err != nil || !d.hasRoom() {
		return err
	}
	d.emit(Reconciled{d.Head, d.highestAttempt(c.OwnRefs), c.KeptPermits})
	return nil
}

func (d *decision) recognize(trace repo.Trace, pinned map[repo.CommitID][]ItemID) {
	if len(trace.Rewritten) == 0 && len(pinned[trace.Revision]) == 0 {
		// Git itself will refuse it, if it is ever asked for.
		return
	}
	d.emit(LandingRecognized{trace.Revision, trace.As, trace.Rewritten[:min(len(trace.Rewritten), carriedRemembered)]})
	for _, commit := range slices.Concat([]repo.CommitID{trace.Revision}, trace.Rewritten) {
		for _, id := range pinned[commit] {
			if item := d.Item(id); item != nil {
				d.cancel(item, d.landedSinceBackup(commit, trace.As))
			}
		}
	}
}

func (s Settings) landedSinceBackup(revision, as repo.CommitID) Why {
	return Why{AlreadyLanded, fmt.Sprintf("%s reached %s as %s after the backup that the log was restored from, so the record of that is lost",
		revision.Short(), s.Remote.Target, as.Short())}
}

// holdLookalikes leaves to a person what may have landed in another revision, which the remote no longer has.
func (d *decision) holdLookalikes(trace repo.Trace, items []ItemID) {
	for _, id := range items {
		if item := d.Item(id); item.isWanted() && item.Hold == nil {
			d.emit(ItemHeld{item.subject(), d.Actor, fmt.Sprintf("%s, which reached %s after the backup, has the author, date and subject of one of its commits, "+
				"but other content; remove it if that was this change, and release it if not", trace.As.Short(), d.Remote.Target)})
			d.restate(d.Item(id))
		}
	}
}

// highestAttempt guards against a clock that has made the restore skip too few numbers.
func (s State) highestAttempt(refs []string) int {
	highest := s.AttemptCount
	for _, ref := range refs {
		if own, is := s.parseOwnRef(ref); is && own.attempt <= s.AttemptCount+mostSkipped {
			highest = max(highest, own.attempt)
		}
	}
	return highest
}

func (s State) requireReconciled() error {
	if !s.isUnreconciled() {
		return nil
	}
	hint := "that happens by itself; wait for it with: interlock queue wait " + s.Name
	if s.Trouble != nil {
		hint = "it is waiting for the remote, which is failing: " + s.Trouble.Text
	}
	return fault.New(fault.FailedPrecondition, "the queue %s was restored from a backup, and has not yet been compared with %s, so it could land a change twice",
		s.Name, s.Remote.Target).Try("%s", hint)
}

func (s Settings) restorationNotices() []string {
	switch {
	case s.isUnreconciled():
		return []string{sentence("the queue was restored from a backup, and cannot be resumed until it has been compared with %s", s.Remote.Target)}
	case !s.Archived && s.Operation.State == OperationFrozen && s.Operation.At.Equal(s.Restoration.At):
		return []string{sentence("the queue has been compared with %s since its restore; repeat any removal or hold from after the backup, and then run: interlock queue resume %s",
			s.Remote.Target, s.Name)}
	}
	return nil
}
