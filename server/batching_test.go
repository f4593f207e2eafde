package server_test

import (
	"encoding/json"
	"fmt"
	"math"
	"testing"
)

func TestStatementsDoNotGrowWithThePage(t *testing.T) {
	t.Parallel()
	const entries = 16
	config := newConfig(t)
	counter := newStatementCounter(t, config.DatabaseURL)
	config.DatabaseURL, config.Runners = counter.url, 1
	s := startSite(t, config)
	s.createQueue("app", object{"file": serially, "checks": []object{{"name": "unit", "command": "true"}}})
	var changes []string
	for i := range entries {
		changes = append(changes, fmt.Sprint("change-", i))
	}
	s.enqueue("app", changes...)
	for _, change := range changes {
		s.awaitItem("app", change, "COMPLETED")
	}
	s.operate("app", "FROZEN").ok()
	for _, change := range changes {
		s.enqueue("app", "next-"+change)
	}

	for _, list := range []struct{ name, selection string }{
		{"items", "timeline(first: 10) { nodes { event } }"},
		{"items", "queue { name }"},
		{"items", "candidate { evidence { status } }"},
		{"items", "explanation { summary }"},
		{"line", "position explanation { summary }"},
		{"candidates", "steps { item { change } }"},
		{"submissions", "items { change } candidate { commit }"},
	} {
		// Background work and a busy scheduler can only add statements, so the fewest seen is the truest count.
		fewest := func(size, enough int) int {
			query := fmt.Sprintf(`{ queue(name: "app") { list: %s(first: %d) { nodes { %s } } } }`, list.name, size, list.selection)
			least := math.MaxInt
			for try := 0; try < 50 && least > enough; try++ {
				least = min(least, counter.during(func() {
					equal(t, "the size of "+query, len(pick[[]json.RawMessage](s.ask(query, nil), "queue.list.nodes")), size)
				}))
			}
			return least
		}
		// A batch closes on a timer, so a slow machine may need a few. One load for each entry would need far more.
		one := fewest(1, 0)
		allowed := one + entries/4
		if all := fewest(entries, allowed); one == 0 || all > allowed {
			t.Errorf("%s { %s } takes %d statements for one entry, and %d for %d", list.name, list.selection, one, all, entries)
		}
	}
}
