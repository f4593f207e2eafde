package storm

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/queue"
)

// change is a branch, and what its author wants for it.
type change struct {
	name, path string
	latest     *revision
	priority   queue.Priority
	// parent must land first, because the change is stacked on it or else was queued after it.
	parent   *change
	stacked  bool
	children []*change
	// conflictsWith cannot be merged with it, and clashesWith can but then fails.
	conflictsWith, clashesWith *change
	// mends numbers the breakage of the target that it fixes.
	mends           int
	withdrawn, held bool
	// queued is the revision that was last asked for.
	queued *revision
}

func (c *change) isUnder(folder string) bool { return strings.HasPrefix(c.path, folder+"/") }

// people are the authors and operators.
type people struct {
	changes []*change
	// operation is the operational state that was last asked for.
	operation queue.Operate
}

func (s *storm) arrive(mends int) {
	c := &change{name: fmt.Sprint("c", len(s.changes)+1), priority: queue.Normal, mends: mends}
	c.path = pick(s, "src", "src", "src", "src", web, web, "docs", "docs", "docs") + "/" + c.name
	if s.chance(0.04) {
		c.path = "migrations/" + c.name
	}
	if s.chance(s.priorityRate) {
		c.priority = pick(s, queue.High, queue.High, queue.High, queue.High, queue.ReleaseCritical, queue.ReleaseCritical, queue.Emergency)
	}
	if other := s.someChange(); other != nil && mends == 0 {
		switch chance := s.random.IntN(100); {
		case chance < 8 && other.queued == other.latest:
			c.parent, c.stacked, other.children = other, s.chance(0.6), append(other.children, c)
		case chance < 12 && other.conflictsWith == nil:
			c.conflictsWith, other.conflictsWith = other, c
		case chance < 16 && other.clashesWith == nil:
			c.clashesWith, other.clashesWith = other, c
		}
	}
	s.changes = append(s.changes, c)
	s.push(c, mends == 0 && s.chance(s.badRate))
	s.enqueue(c)
}

// someChange is a recent one that has neither landed nor been given up, or nil. A fix of the target is left alone.
func (s *storm) someChange() *change {
	if len(s.changes) == 0 {
		return nil
	}
	c := pick(s, s.changes[max(len(s.changes)-8, 0):]...)
	if c.latest.landed || c.withdrawn || c.mends != 0 {
		return nil
	}
	return c
}

func (s *storm) push(c *change, bad bool) {
	c.latest, s.remoteMoved = &revision{id: s.git.newID(), change: c}, s.remoteMoved || c.latest != nil
	s.git.revisions[c.latest.id] = c.latest
	if c.stacked {
		c.latest.beneath = c.parent.latest
	}
	if bad {
		c.latest.breaks = pick(s, slices.DeleteFunc(s.rules.required([]*revision{c.latest}), func(check string) bool { return check == lint })...)
	}
	s.trace("%s is pushed as %s, breaking %q", c.path, c.latest.id.Short(), c.latest.breaks)
}

// pushAgain amends a change, and rebases those that are stacked on it. Their authors queue them a little later.
func (s *storm) pushAgain(c *change, bad bool) {
	if c.latest.landed || c.withdrawn {
		return
	}
	s.push(c, bad)
	s.after(s.between(time.Second, 5*time.Minute), func() { s.enqueue(c) })
	for _, child := range c.children {
		if child.stacked {
			s.pushAgain(child, child.latest.breaks != "")
		}
	}
}

// enqueue queues a change's latest revision, after its parent's.
func (s *storm) enqueue(c *change) {
	s.whenServed(func() {
		if c.withdrawn || c.latest.landed {
			return
		}
		command := queue.Enqueue{Priority: c.priority}
		if c.parent != nil && c.parent.queued != c.parent.latest {
			s.enqueue(c.parent)
		}
		if c.parent != nil && !c.stacked {
			command.After = append(command.After, c.parent.latest.describe())
		}
		command.Changes = []queue.Applicant{{NewID: queue.ItemID(s.newID()), Change: c.latest.describe(), Paths: []string{c.path}}}
		c.queued = c.latest
		s.decide(developer, command)
	})
}

// answerEjection is the author's part. One who is sure of a change retries it, and others may fix it or try their luck.
func (s *storm) answerEjection(ejected *revision) {
	c := ejected.change
	s.after(s.between(time.Minute, 2*time.Hour), func() {
		switch {
		case c.latest != ejected || s.git.head.has(c.clashesWith):
		case ejected.breaks == "" || s.isStormy() && s.chance(0.25):
			s.enqueue(c)
		case s.chance(0.4):
			s.pushAgain(c, false)
		}
	})
}

func (s *storm) itemOf(c *change) queue.ItemID {
	id, _ := s.state.ByChange.Get(c.name)
	return id
}

// withdraw gives up a change, and all that wait for it.
func (s *storm) withdraw(c *change) {
	c.withdrawn = true
	s.decide(developer, queue.Cancel{Item: s.itemOf(c)})
	for _, child := range c.children {
		s.withdraw(child)
	}
}

// meddle does to one change something that its author might.
func (s *storm) meddle() {
	c := s.someChange()
	if c == nil || s.itemOf(c) == "" {
		return
	}
	switch s.random.IntN(4) {
	case 0:
		s.withdraw(c)
	case 1:
		s.pushAgain(c, s.chance(s.badRate))
	case 2:
		priorities := queue.Priorities()
		c.priority = pick(s, priorities[slices.Index(priorities, c.priority):]...)
		s.decide(developer, queue.Prioritize{Item: s.itemOf(c), Priority: c.priority})
	default:
		c.held = true
		s.decide(developer, queue.Hold{Item: s.itemOf(c)})
		s.after(s.between(time.Minute, 2*time.Hour), func() {
			s.whenServed(func() {
				c.held = false
				s.decide(developer, queue.Release{Item: s.itemOf(c)})
			})
		})
	}
}

func (s *storm) operate(state queue.OperationalState, allowHotfixes bool) {
	s.whenServed(func() {
		s.operation = queue.Operate{State: state, AllowHotfixes: allowHotfixes, Caller: access.Caller{Tenant: access.DefaultTenant, Actor: developer, Role: access.Admin}}
		s.decide(developer, s.operation)
	})
}

func (s *storm) pause() {
	state := pick(s, queue.OperationPaused, queue.OperationPaused, queue.OperationFrozen)
	s.operate(state, state == queue.OperationPaused && s.chance(0.5))
	s.after(s.between(time.Minute, 90*time.Minute), func() { s.operate(queue.Active, false) })
}

func (s *storm) changePolicy() {
	s.rules = s.amended(s.rules)
	s.decide(developer, queue.ChangePolicy{Amendment: policy.Amendment{File: new(s.fault.rules(s.rules).file())}})
}

func (s *storm) pushOutside(breakage int) {
	pushed := s.git.commitOn(s.git.head)
	pushed.breakage, s.remoteMoved = breakage, true
	s.moveTarget(pushed)
	s.trace("another hand pushes %s, with breakage %d", pushed.id.Short(), breakage)
}

// breakTarget is mended by a change that joins the line, or by another push from outside.
func (s *storm) breakTarget() {
	if s.git.head.breakage != 0 {
		return
	}
	s.breakages = append(s.breakages, &spell{check: unit})
	number := len(s.breakages)
	s.pushOutside(number)
	s.after(s.between(time.Minute, 3*time.Hour), func() {
		if s.chance(0.6) {
			s.arrive(number)
		} else {
			s.pushOutside(0)
		}
	})
}
