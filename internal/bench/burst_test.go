package bench

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/interlock-mq/interlock/client"
)

// BenchmarkBurst takes the number of changes from INTERLOCK_BENCH_CHANGES.
func BenchmarkBurst(b *testing.B) {
	names := make([]string, size(b, "INTERLOCK_BENCH_CHANGES", 1000))
	for i := range names {
		names[i] = changeName(i)
	}
	remote := newRepository(b, largeFiles, len(names))
	git, base := newBareGit(b, remote), string(remote.Head())
	merged := base
	// Each merge walks back to where its branch began, so the first are the quickest. Packing speeds the rest, and is not counted.
	var floor, early time.Duration
	first := max(len(names)/10, 1)
	for some := range slices.Chunk(names, first) {
		floor += elapsed(func() {
			for _, name := range some {
				merged = git.merge(merged, name)
			}
		})
		early = cmp.Or(early, floor)
		git.run("repack", "--geometric=2", "-d", "--quiet")
	}

	w := install(b).createAndWatch(b, client.CreateQueueInput{Repo: remote.Path, Target: "main"}, "slots: 8\n"+outsideCheck,
		"candidate.published", "item.completed")
	var asking conc.WaitGroup
	var landed, tested int
	took := elapsed(func() {
		asking.Go(func() {
			for some := range slices.Chunk(names, client.MaxChanges) {
				w.enqueue(some...)
			}
		})
		for landed < len(names) {
			switch event := w.next(); event.Event.Event {
			case "candidate.published":
				tested++
				asking.Go(w.passing(event))
			case "item.completed":
				landed++
			}
		}
	})
	asking.Wait()
	if got, want := string(remote.Tree("main")), git.run("rev-parse", merged+"^{tree}"); got != want {
		b.Fatalf("main has %d of the changes", len(strings.Fields(remote.Git("diff", "--name-only", base, "main"))))
	}
	burst := figure{
		work: fmt.Sprintf("A burst of %d changes, tested as %d candidates", len(names), tested), unit: "a second", value: float64(len(names)) / took.Seconds(),
		beside: "bare merge-tree and commit-tree", besideValue: float64(len(names)) / floor.Seconds(), target: atLeastTimes(1.0 / 3),
	}
	report(b, burst)
	burst.beside, burst.besideValue = "the first tenth of those", float64(first)/early.Seconds()
	report(b, burst)
}
