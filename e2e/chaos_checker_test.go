package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/internal/gittest"
)

// fate is what the acknowledged commands say must become of a change.
type fate string

const (
	mustLand     fate = "was queued"
	isBroken     fate = "is broken"
	wasCancelled fate = "was cancelled"
)

const outsideTitle = "Pushed from outside"

// faults lists what is wrong with a target. It reads only git and the check's own record, and nothing of Interlock's.
func (q *chaosQueue) faults(t *testing.T) (faults []string, landed int) {
	passed := strings.Fields(readFile(t, q.passes))
	for line := range strings.Lines(q.git(t, "reflog", "--format=%H %s", "refs/heads/"+q.target)) {
		head, title, _ := strings.Cut(strings.TrimSpace(line), " ")
		if title != outsideTitle && !slices.Contains(passed, head) {
			faults = append(faults, fmt.Sprintf("the target was moved to %s, which never passed", head))
		}
	}
	landings := map[string]int{}
	for path := range strings.FieldsSeq(q.git(t, "log", "--first-parent", "--no-renames", "--diff-filter=A", "--name-only", "--format=", q.target)) {
		change, _, _ := strings.Cut(path, ".")
		landings[change]++
	}
	for change, fate := range q.fates {
		want := 0
		if fate == mustLand {
			want = 1
		}
		if landed += landings[change]; landings[change] != want {
			faults = append(faults, fmt.Sprintf("%s %s, and landed %d times", change, fate, landings[change]))
		}
	}
	slices.Sort(faults)
	return faults, landed
}

func (q *chaosQueue) check(t *testing.T) (landed int) {
	faults, landed := q.faults(t)
	for _, fault := range faults {
		t.Errorf("%s: %s", q.name, fault)
	}
	return landed
}

func TestTheCheckerOfChaosFindsEachKindOfFault(t *testing.T) {
	t.Parallel()
	remote := gittest.NewRemote(t)
	remote.Git("config", "core.logAllRefUpdates", "true")
	q := &chaosQueue{target: remote.Target, gitDir: remote.Path, passes: t.TempDir() + "/passes", fates: map[string]fate{
		"sound": mustLand, "twice": mustLand, "lost": mustLand, "cancelled": wasCancelled,
	}}
	first := remote.Commit("main", gittest.Files{"sound.txt": "1", "twice.txt": "2", "cancelled.txt": "3"})
	remote.Commit("main", gittest.Files{"twice.txt": gittest.Deleted}, gittest.Message(outsideTitle))
	untested := remote.Commit("main", gittest.Files{"twice.txt": "2"})
	writeFile(t, q.passes, string(first))

	faults, _ := q.faults(t)

	equal(t, "the faults", faults, []string{
		"cancelled was cancelled, and landed 1 times", "lost was queued, and landed 0 times",
		"the target was moved to " + string(untested) + ", which never passed", "twice was queued, and landed 2 times",
	})
}
