package projections

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/eventstore"
)

// Position is a place in the log, for packages that know the log only through its read models.
type Position = eventstore.Position

// ParsePosition reads what Position.String wrote.
func ParsePosition(written string) (Position, error) {
	position, err := eventstore.ParsePosition(written)
	if err != nil {
		return position, fault.New(fault.InvalidArgument, "%v", err)
	}
	return position, nil
}

// Condition says whether a projection answers, and whether it keeps up.
type Condition string

// The conditions of a projection.
const (
	// Following: it answers, and follows the log.
	Following Condition = "FOLLOWING"
	// Building: it has no table to answer from until its rebuild ends.
	Building Condition = "BUILDING"
	// Stopped: it met an event that it cannot fold.
	Stopped Condition = "STOPPED"
)

// Status is where one projection stands.
type Status struct {
	Name      string
	Version   int
	Condition Condition
	// Position and Events are those of the live table.
	Position Position
	Events   int64
	// Error is why it, or its rebuild, stopped.
	Error string
	// Rebuild is nil unless a new table is being filled.
	Rebuild *Progress
	// answers is true while there is a live table, even one that has stopped.
	answers bool
}

// Progress counts the events that a rebuild has folded, of those that any table is known to have reached.
type Progress struct{ Events, Total int64 }

// board is what the projector tells the rest of the process about its tables.
type board struct {
	mu sync.Mutex
	// marks has the tables that this release can use. It is nil until the first survey.
	marks   map[tableKey]mark
	stopped map[tableKey]error
	// known counts the events of the furthest checkpoint, even one whose table is gone.
	known   int64
	changed chan struct{}
}

func newBoard() *board { return &board{stopped: map[tableKey]error{}, changed: make(chan struct{})} }

func (b *board) update(change func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change()
	close(b.changed)
	b.changed = make(chan struct{})
}

func (b *board) surveyed(projections []projection, checkpoints map[tableKey]checkpoint) {
	b.update(func() {
		// A table that has moved since it stopped here was mended by another replica.
		maps.DeleteFunc(b.stopped, func(key tableKey, _ error) bool {
			at, known := b.marks[key]
			found, kept := checkpoints[key]
			return known && (found.position.Compare(at.position) > 0 || !kept && key.in == staging)
		})
		b.marks = map[tableKey]mark{}
		for _, p := range projections {
			l := p.frame()
			current, next := tableKey{l.name, live}, tableKey{l.name, staging}
			if checkpoints[current].fits(l) {
				b.marks[current] = checkpoints[current].mark
			}
			if checkpoints[next].isCurrent(l) {
				b.marks[next] = checkpoints[next].mark
			}
			b.known = max(b.known, checkpoints[current].events)
		}
	})
}

func (b *board) advanced(w *writer) {
	b.update(func() {
		for name, at := range w.written {
			b.marks[tableKey{name, w.in}], b.known = at, max(b.known, at.events)
		}
	})
}

func (b *board) stop(key tableKey, cause error) { b.update(func() { b.stopped[key] = cause }) }

func (b *board) forgive(name string, in stage) {
	b.update(func() { delete(b.stopped, tableKey{name, in}) })
}

func (b *board) isWritable(key tableKey) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	_, usable := b.marks[key]
	return usable && b.stopped[key] == nil
}

func (b *board) status(name string) (Status, <-chan struct{}) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.describe(name), b.changed
}

func (b *board) describe(name string) Status {
	status := Status{Name: name, Condition: Building}
	current, next := tableKey{name, live}, tableKey{name, staging}
	if at, answers := b.marks[current]; answers {
		status.Condition, status.Position, status.Events, status.answers = Following, at.position, at.events, true
	}
	if err := b.stopped[next]; err != nil {
		status.Error = err.Error()
	} else if rebuilt, rebuilding := b.marks[next]; rebuilding {
		status.Rebuild = &Progress{rebuilt.events, b.known}
	}
	if err := b.stopped[current]; err != nil {
		status.Error = err.Error()
	}
	if b.stopped[current] != nil || !status.answers && status.Error != "" {
		status.Condition = Stopped
	}
	return status
}

// Status lists the projections. The channel is closed when any of it has changed.
func (p *Projector) Status() ([]Status, <-chan struct{}) {
	p.board.mu.Lock()
	defer p.board.mu.Unlock()
	statuses := make([]Status, len(p.projections))
	for i, projection := range p.projections {
		statuses[i] = p.board.describe(projection.frame().name)
		statuses[i].Version = projection.frame().version
	}
	return statuses, p.board.changed
}

// Reached is the position of the projection that follows the log least far, or nil when none does.
func (p *Projector) Reached() (least *Position) {
	statuses, _ := p.Status()
	for _, status := range statuses {
		if status.Condition == Following && (least == nil || status.Position.Compare(*least) < 0) {
			least = &status.Position
		}
	}
	return least
}

// readYourWritesBound is how long a mutation waits for the read models before it answers without them.
const readYourWritesBound = 5 * time.Second

// Await waits, within a bound, until every projection that follows the log has reached a position.
func (p *Projector) Await(ctx context.Context, position Position) {
	bound := time.NewTimer(readYourWritesBound)
	defer bound.Stop()
	for {
		statuses, changed := p.Status()
		if !slices.ContainsFunc(statuses, func(s Status) bool { return s.Condition == Following && s.Position.Compare(position) < 0 }) {
			return
		}
		select {
		case <-changed:
		case <-bound.C:
			return
		case <-ctx.Done():
			return
		}
	}
}

// Stopped returns why a projection has stopped, or nil when none has.
func (p *Projector) Stopped() error {
	p.board.mu.Lock()
	none := len(p.board.stopped) == 0
	p.board.mu.Unlock()
	if none {
		return nil
	}
	statuses, _ := p.Status()
	for _, status := range statuses {
		if status.Condition == Stopped {
			return hasStopped(status)
		}
	}
	return nil
}

// Ready returns nil when every projection answers, follows the log and has reached a position.
func (p *Projector) Ready(position Position) error {
	if err := p.Stopped(); err != nil {
		return err
	}
	statuses, _ := p.Status()
	for _, status := range statuses {
		if status.Condition != Following || status.Position.Compare(position) < 0 {
			return beingBuilt(status.Name)
		}
	}
	return nil
}

func beingBuilt(name string) *fault.Error {
	return fault.New(fault.Unavailable, "the read model %s is being built from the log", name).Try("follow it with: interlock projections status")
}

// require returns nil once a table can answer for a view. The past is put together from the rows that were final by
// then, so a table that has not come that far would answer wrongly, and not merely late.
func (p *Projector) require(ctx context.Context, name string, view View) error {
	_, moment, _ := view.Moment()
	for bound := time.After(readYourWritesBound); ; {
		status, changed := p.board.status(name)
		switch {
		case status.answers && status.Position.Compare(moment) >= 0:
			return nil
		case status.Condition == Stopped:
			return hasStopped(status)
		case status.Condition == Building:
			return beingBuilt(name)
		}
		select {
		case <-changed:
		case <-bound:
			return fault.New(fault.Unavailable, "the read model %s has not reached that moment yet", name).Try("repeat the request in a moment")
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// hasStopped does not say why, since the event that it stopped at may be another tenant's.
func hasStopped(status Status) error {
	return fault.New(fault.Unavailable, "the projection %s has stopped", status.Name).
		Try("the site's admin sees why with: interlock projections status").Because(errors.New(status.Error))
}
