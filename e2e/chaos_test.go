package e2e

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/eventstore/esdb/esdbtest"
)

var (
	chaosSeed    = flag.Uint64("chaos.seed", 1, "chooses the changes and the faults")
	chaosChanges = flag.Int("chaos.changes", 40, "how many changes to queue on each log")
	chaosFaults  = flag.Int("chaos.faults", 0, "how many faults to inject on each log; at least one of each kind")
)

// TestChaos lands changes through three replicas while everything around them fails. The seed fixes what is done, and
// in which order; how that meets the replicas' own work is up to the machine.
func TestChaos(t *testing.T) {
	t.Parallel()
	for name, newStore := range map[string]func(*testing.T) *esdbtest.Server{
		"postgres": func(*testing.T) *esdbtest.Server { return nil },
		"esdb":     func(t *testing.T) *esdbtest.Server { return esdbtest.Start(t) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			newChaos(t, newStore(t)).run(*chaosChanges, max(*chaosFaults, len(faults)))
		})
	}
}

func (c *chaos) run(changes, count int) {
	began, struck := time.Now(), map[string]int{}
	var order []int
	for n := range count {
		if len(order) == 0 {
			order = c.random.Perm(len(faults))
		}
		next := faults[order[0]]
		order = order[1:]
		c.feed((n+1)*changes/count - c.changes)
		c.t.Logf("fault %d at %s: %s", n+1, time.Since(began).Round(time.Second), next.name)
		next.strike(c, c.plain[c.random.IntN(len(c.plain))])
		struck[next.name]++
		c.reviveAll()
	}
	calm := time.Now()
	for _, q := range c.queues() {
		c.drain(q)
	}
	landed := 0
	for _, q := range c.queues() {
		landed += q.check(c.t)
	}

	c.t.Logf("seed %d: %d changes, %d landed, %d faults, in %s; drained %s after the last fault",
		*chaosSeed, c.changes, landed, count, time.Since(began).Round(time.Second), time.Since(calm).Round(100*time.Millisecond))
	for _, name := range slices.Sorted(maps.Keys(struck)) {
		c.t.Logf("%4d  %s", struck[name], name)
	}
	slices.Sort(c.recoveries)
	c.t.Logf("a killed owner's queue moved again after: median %s, longest %s, of %d kills",
		c.recoveries[len(c.recoveries)/2], c.recoveries[len(c.recoveries)-1], len(c.recoveries))
}

// drain waits for as long as the queue gets on.
func (c *chaos) drain(q *chaosQueue) {
	for now := c.read(q); !now.AtRest || now.Depth > 0; {
		before := now
		await(c.t, fmt.Sprintf("%s to get on from a depth of %d, with the notices %v", q.name, now.Depth, now.Notices), func() bool {
			now = c.read(q)
			return now.AtRest && now.Depth == 0 || now.Depth < before.Depth
		})
	}
	if health := c.read(q).Health; health == client.HealthFrozen || health == client.HealthSubmissionUncertain {
		c.t.Errorf("%s has come to rest as %s", q.name, health)
	}
}
