package storm

import (
	"math/rand/v2"
	"slices"
	"sort"
	"time"
)

// clock is virtual time, and the one source of chance.
type clock struct {
	now    time.Time
	random *rand.Rand
	// agenda is in order of time, and then of arrival.
	agenda []appointment
}

type appointment struct {
	at time.Time
	do func()
}

func (c *clock) after(delay time.Duration, do func()) {
	at := c.now.Add(delay)
	place := sort.Search(len(c.agenda), func(i int) bool { return c.agenda[i].at.After(at) })
	c.agenda = slices.Insert(c.agenda, place, appointment{at, do})
}

func (c *clock) keepNextAppointment() {
	next := c.agenda[0]
	c.agenda, c.now = c.agenda[1:], next.at
	next.do()
}

func (c *clock) chance(probability float64) bool { return c.random.Float64() < probability }

func (c *clock) between(least, most time.Duration) time.Duration {
	return (least + time.Duration(c.random.Int64N(int64(most-least)))).Truncate(time.Millisecond)
}

func pick[T any](s *storm, choices ...T) T { return choices[s.random.IntN(len(choices))] }
