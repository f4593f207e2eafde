package sim

import (
	"cmp"
	"math"
	"slices"
)

// rule is a fixed way to schedule, as the peers publish theirs. Batches stand in one line, and each is tested on top
// of those ahead that have not failed.
type rule struct {
	// slots, unless 0, lowers the workload's. window, unless 0, bounds the batches in play.
	slots, window int
	// elastic widens the window by one after a landing, and halves it after a failure.
	elastic bool
	// batch bounds a batch. With spread, what waits is shared among the free slots.
	batch  int
	spread bool
	// ways is how many parts a failed batch is split into, if more than two.
	ways int
	// optimistic lets a pass land all that is ahead of it.
	optimistic bool
	// retry gives a change that fails alone a second run.
	retry bool
	// clairvoyant turns away what would fail, and paces its runs.
	clairvoyant bool
}

const (
	unbounded   = math.MaxInt32
	leastWindow = 3
)

// tunings are the settings of the knobs that commercial queues offer.
func tunings(w Workload) (rules []contender) {
	for _, sized := range []rule{{batch: 1}, {batch: 2}, {batch: 4}, {batch: 8}, {batch: 4, spread: true}, {batch: 16, spread: true}} {
		for _, ways := range []int{2, w.Slots} {
			for knobs := range 4 {
				sized.ways, sized.optimistic, sized.retry = ways, knobs&2 != 0, knobs&1 != 0
				rules = append(rules, sized)
			}
			if sized.batch <= 2 {
				break
			}
		}
	}
	return rules
}

// tree is the target with some changes on it, and what CI has made of that.
type tree struct {
	parent         *tree
	change         int
	children       []*tree
	passed, failed bool
	run            *peerRun
	// wantedIn is the latest round in which the line needed its result.
	wantedIn int
}

type peerRun struct{ started float64 }

func (t *tree) with(changes []int) *tree {
	for _, change := range changes {
		i := slices.IndexFunc(t.children, func(child *tree) bool { return child.change == change })
		if i < 0 {
			i, t.children = len(t.children), append(t.children, &tree{parent: t, change: change})
		}
		t = t.children[i]
	}
	return t
}

// changes lists what it has above the target.
func (t *tree) changes() (changes []int) {
	for ; t.parent != nil; t = t.parent {
		changes = append(changes, t.change)
	}
	slices.Reverse(changes)
	return changes
}

// peer follows a rule.
type peer struct {
	*world
	rule
	target  *tree
	batches [][]int
	// loose are in no batch yet.
	loose             []int
	running           []*tree
	retried, admitted map[int]bool
	round             int
	lastStart         float64
}

func (r rule) start(w *world) (scheduler, error) {
	r.slots, r.window, r.batch = min(cmp.Or(r.slots, unbounded), w.Slots), cmp.Or(r.window, unbounded), max(r.batch, 1)
	if r.clairvoyant {
		w.Flake = 0
	}
	return &peer{world: w, rule: r, target: &tree{}, retried: map[int]bool{}, admitted: map[int]bool{}, lastStart: math.Inf(-1)}, nil
}

func (p *peer) arrive(i int) {
	if p.clairvoyant {
		if p.changes[i].bad || slices.ContainsFunc(p.changes[i].clashes, func(j int) bool { return p.admitted[j] }) {
			p.settled++
			return
		}
		p.admitted[i] = true
	}
	p.loose = append(p.loose, i)
}

// survey is what the line calls for.
type survey struct {
	// wanted have no result yet, and tip is what the next batch would go on.
	wanted        []*tree
	tip, landable *tree
	// failed is the place of a batch that has failed on the target itself, or -1.
	failed int
}

func (p *peer) survey() survey {
	s := survey{tip: p.target, failed: -1, wanted: make([]*tree, 0, p.slots)}
	for place, batch := range p.batches {
		t, first := s.tip.with(batch), s.tip == p.target
		if t.failed && first {
			if s.failed = place; !p.optimistic {
				break
			}
		}
		switch {
		case t.failed:
			continue
		case !t.passed:
			s.wanted = append(s.wanted, t)
		case first || p.optimistic:
			s.landable = t
		}
		if s.tip = t; place+1 >= p.window {
			break
		}
	}
	return s
}

func (p *peer) react() error {
	s := p.survey()
	for ; s.landable != nil || s.failed >= 0; s = p.survey() {
		if s.landable != nil {
			p.advance(s.landable)
		} else {
			p.recover(s.failed)
		}
	}
	wanted := p.extend(s.tip, s.wanted)
	p.assign(wanted[:min(len(wanted), p.slots)])
	return nil
}

func (p *peer) advance(to *tree) {
	for _, i := range to.changes() {
		p.land(i)
	}
	p.batches = slices.DeleteFunc(p.batches, func(batch []int) bool { return p.changes[batch[0]].landed })
	p.target, to.parent = to, nil
	if p.elastic {
		p.window++
	}
}

// recover splits a failed batch, or tries again or ejects a change that failed alone.
func (p *peer) recover(place int) {
	batch := p.batches[place]
	if p.elastic {
		p.window = max(p.window/2, leastWindow)
	}
	if len(batch) > 1 {
		ways := min(len(batch), max(p.ways, 2))
		p.batches = slices.Replace(p.batches, place, place+1, slices.Collect(slices.Chunk(batch, (len(batch)+ways-1)/ways))...)
		return
	}
	p.target.with(batch).failed = false
	if p.retried[batch[0]] = p.retry && !p.retried[batch[0]]; !p.retried[batch[0]] {
		p.batches = slices.Delete(p.batches, place, place+1)
		p.eject(batch[0], p)
	}
}

// extend forms new batches for the free slots.
func (p *peer) extend(tip *tree, wanted []*tree) []*tree {
	for len(p.loose) > 0 && len(wanted) < p.slots && len(p.batches) < p.window {
		if due := p.lastStart + p.CIMinutes/float64(p.slots); p.clairvoyant && 2*len(wanted) > p.slots && p.now < due {
			p.schedule(due, func() bool { return true })
			break
		}
		size := min(p.batch, len(p.loose))
		if free := p.slots - len(wanted); p.spread {
			size = min(size, (len(p.loose)+free-1)/free)
		}
		tip = tip.with(p.loose[:size])
		p.batches, p.loose, p.lastStart, wanted = append(p.batches, p.loose[:size]), p.loose[size:], p.now, append(wanted, tip)
	}
	return wanted
}

// assign gives the slots to the wanted trees, and takes them from any others.
func (p *peer) assign(wanted []*tree) {
	p.round++
	for _, t := range wanted {
		t.wantedIn = p.round
	}
	for _, t := range p.running {
		if t.wantedIn != p.round {
			p.stop(t)
		}
	}
	p.running = wanted
	for _, t := range wanted {
		if t.run != nil {
			continue
		}
		run := &peerRun{p.now}
		passes, ends := p.test(t.changes())
		t.run = run
		p.schedule(ends, func() bool {
			if t.run != run {
				return false
			}
			p.stop(t)
			t.passed, t.failed = passes, !passes
			return true
		})
	}
}

func (p *peer) stop(t *tree) {
	if t.run != nil {
		p.ciMinutes, t.run = p.ciMinutes+p.now-t.run.started, nil
	}
}
