package git

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"sort"
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/domain/enablement"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/history"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/internal/gittest"
)

// story is a random repository, and what git says of it.
type story struct {
	*fixture
	commits, heads []repo.CommitID
	changes        []enablement.Change
	asked          map[[2]repo.CommitID]bool
}

// newStory writes every commit at once, with dates in no order. heads is where the target is to go, one after another.
func newStory(t *testing.T, random *rand.Rand) *story {
	var stream strings.Builder
	count, heads := 0, []int{}
	commit := func(parents ...int) int {
		count++
		fmt.Fprintf(&stream, "commit refs/heads/c%d\nmark :%[1]d\ncommitter a <a@example.com> %d +0000\ndata <<END\n%[1]d\nEND\n", count, 1e9+random.IntN(1e8))
		for i, parent := range parents {
			fmt.Fprintf(&stream, "%s :%d\n", []string{"from", "merge"}[i], parent)
		}
		fmt.Fprintf(&stream, "\nget-mark :%d\n", count)
		return count
	}
	for head := commit(commit()); len(heads) < 12; heads = append(heads, head) {
		switch earlier := count - random.IntN(min(count, 6)); random.IntN(10) {
		case 0, 1, 2:
			head = commit(head, commit(earlier))
		case 3, 4:
			head = commit(commit(earlier), head)
		case 5:
			head = commit(earlier)
		case 6:
			head = earlier
		default:
			head = commit(commit(head))
		}
	}
	s := &story{fixture: newFixture(t, gittest.NewEmptyRemote(t, "trunk")), asked: map[[2]repo.CommitID]bool{}, changes: []enablement.Change{enablement.First("ops", admitted)}}
	s.commits = commitIDs(s.GitWithInput(stream.String(), "fast-import", "--quiet"))
	for _, head := range heads {
		s.heads = append(s.heads, s.commits[head-1])
	}
	return s
}

func (s *story) isAncestor(a, b repo.CommitID) bool {
	answer, asked := s.asked[[2]repo.CommitID{a, b}]
	if !asked {
		cmd := exec.Command("git", "merge-base", "--is-ancestor", string(a), string(b))
		cmd.Dir, cmd.Env = s.Path, gittest.Env()
		err := cmd.Run()
		if exit, exited := errors.AsType[*exec.ExitError](err); !exited || exit.ExitCode() != 1 {
			noError(s.t, err)
		}
		answer = err == nil
		s.asked[[2]repo.CommitID{a, b}] = answer
	}
	return answer
}

// change toggles enablement at the head, or starts a lineage there if the last boundary is gone.
func (s *story) change(head repo.CommitID) {
	last := s.changes[len(s.changes)-1]
	next := enablement.Change{Version: last.Version + 1, State: last.State, Boundary: head}
	if next.StartsLineage = last.Boundary != "" && !s.isAncestor(last.Boundary, head); !next.StartsLineage {
		next.State = map[enablement.State]enablement.State{enablement.Enabled: enablement.Disabled, enablement.Disabled: enablement.Enabled}[last.State]
	}
	s.changes = append(s.changes, next)
}

// walk is the lookup as plainly as it can be written. Version 0 is a refusal.
func (s *story) walk(head, commit repo.CommitID) (version int, kind string) {
	if newest := s.changes[len(s.changes)-1].Boundary; !s.isAncestor(commit, head) {
		return 0, "not in the target"
	} else if newest != "" && !s.isAncestor(newest, head) {
		return 0, "rewritten"
	}
	kind, doubted := "answered", false
	for _, change := range slices.Backward(s.changes[1:]) {
		switch {
		case doubted && (!s.isAncestor(change.Boundary, head) || !s.isAncestor(commit, change.Boundary)):
			continue
		case s.isAncestor(change.Boundary, commit):
			return change.Version, kind
		case !s.isAncestor(commit, change.Boundary):
			return 0, "incomparable"
		}
		if doubted = change.StartsLineage; doubted {
			kind = "vouched for"
		}
	}
	if doubted {
		return 0, "not vouched for"
	}
	return 1, kind
}

func (s *story) lookUp(graph *history.Graph, id repo.CommitID) (version int) {
	checked, err := enablement.NewHistory(s.changes, len(s.changes))
	noError(s.t, err)
	commit, found := graph.Find(id)
	if !found || checked.CheckLineage(graph, "q") != nil {
		return 0
	}
	change, err := checked.At(graph, commit)
	if err != nil {
		failsWith(s.t, err, fault.FailedPrecondition)
	}
	return change.Version
}

func (s *story) follow(graph *history.Graph) {
	head, err := s.client.Tip(s.t.Context(), s.spec)
	noError(s.t, err)
	links, err := s.client.Links(s.t.Context(), s.spec, head, graph.Head())
	noError(s.t, err)
	noError(s.t, graph.Extend(links, head))
}

func (s *story) checkBroughtBy(graph *history.Graph, id repo.CommitID) {
	if commit, found := graph.Find(id); found {
		chain := commitIDs(s.Git("rev-list", "--first-parent", "--reverse", s.Target))
		equal(s.t, graph.ID(graph.BroughtBy(commit)), chain[sort.Search(len(chain), func(i int) bool { return s.isAncestor(id, chain[i]) })])
	}
}

func TestLookupsAgreeWithAPlainWalk(t *testing.T) {
	t.Parallel()
	reached := map[string]int{}
	for seed := range uint64(8) {
		random := rand.New(rand.NewPCG(seed, 0))
		s, graph := newStory(t, random), &history.Graph{}
		for step, head := range s.heads {
			s.SetRef(s.spec.TargetRef(), string(head))
			if random.IntN(2) == 0 {
				s.change(head)
			}
			// The graph misses some heads, as it does when nobody asks for a while.
			if random.IntN(4) == 0 {
				continue
			}
			s.follow(graph)
			written := s.commits[:min(slices.Index(s.commits, head)+2, len(s.commits))]
			for range 6 {
				commit := written[random.IntN(len(written))]
				want, kind := s.walk(head, commit)
				if got := s.lookUp(graph, commit); got != want {
					t.Fatalf("seed %d, step %d: %s has version %d, want %d (%s)\n%+v\n%s", seed, step, commit, got, want, kind, s.changes, s.Git("log", "--graph", "--format=%H"))
				}
				reached[kind]++
			}
			s.checkBroughtBy(graph, written[random.IntN(len(written))])
		}
	}
	t.Logf("reached: %v", reached)
	for _, kind := range []string{"answered", "vouched for", "not vouched for", "incomparable", "rewritten", "not in the target"} {
		if reached[kind] == 0 {
			t.Errorf("no commit was %s", kind)
		}
	}
}
