package history_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/interlock-mq/interlock/domain/history"
	"github.com/interlock-mq/interlock/domain/repo"
)

// numbered gives every four commits the same first seven digits.
func numbered(n int) repo.CommitID { return repo.CommitID(fmt.Sprintf("%07x%x%032x", n/4, n%4, n)) }

func linkOf(n int, parents ...int) repo.Link {
	link := repo.Link{Commit: numbered(n)}
	for _, parent := range parents {
		link.Parents = append(link.Parents, numbered(parent))
	}
	return link
}

// TestGraphAgreesWithSetsOfAncestors moves the head anywhere among commits with up to three parents, and several roots.
func TestGraphAgreesWithSetsOfAncestors(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		var graph history.Graph
		var parents [][]int
		// contains has a bit for each commit's ancestors, and for itself.
		var contains []uint64
		for range 10 {
			var links []repo.Link
			for range 5 {
				n := len(parents)
				parents, contains = append(parents, nil), append(contains, 1<<n)
				for i := 0; n > 0 && random.IntN(100) < []int{97, 40, 20, 0}[i]; i++ {
					parent := n - 1 - random.IntN(min(n, 6))
					parents[n], contains[n] = append(parents[n], parent), contains[n]|contains[parent]
				}
				links = append(links, linkOf(n, parents[n]...))
			}
			head := len(parents) - 1 - random.IntN(min(len(parents), 8))
			if err := graph.Extend(links, numbered(head)); err != nil || graph.Head() != numbered(head) {
				t.Fatalf("seed %d: the head is %s: %v", seed, graph.Head(), err)
			}
			if problem := compare(&graph, parents, contains, head); problem != "" {
				t.Fatalf("seed %d, head %d, parents %v: %s", seed, head, parents, problem)
			}
		}
	}
}

func compare(graph *history.Graph, parents [][]int, contains []uint64, head int) (problem string) {
	chain := []int{head}
	for len(parents[chain[0]]) > 0 {
		chain = slices.Insert(chain, 0, parents[chain[0]][0])
	}
	nodes := map[int]history.Node{}
	for n := range parents {
		node, found := graph.Find(numbered(n))
		if found != (contains[head]>>n&1 == 1) {
			return fmt.Sprintf("finding %d gives %v", n, found)
		} else if found {
			nodes[n] = node
		}
	}
	for a, node := range nodes {
		depth := slices.IndexFunc(chain, func(c int) bool { return contains[c]>>a&1 == 1 })
		if graph.Depth(node) != depth || graph.BroughtBy(node) != nodes[chain[depth]] || graph.OnChain(node) != (chain[depth] == a) {
			return fmt.Sprintf("%d is not brought by %d", a, chain[depth])
		}
		for b, other := range nodes {
			if got := graph.Precedes(node, other); got != (contains[b]>>a&1 == 1) {
				return fmt.Sprintf("whether %d precedes %d gives %v", a, b, got)
			}
		}
	}
	return ""
}

func TestPrefixesAndRangesKeepToTheLineage(t *testing.T) {
	var graph history.Graph
	if graph.Head() != "" || graph.Matching("0000000") != nil {
		t.Fatal("an empty graph has commits")
	}
	if err := graph.Extend([]repo.Link{linkOf(0), linkOf(1, 0), linkOf(2, 0), linkOf(4, 1)}, numbered(4)); err != nil {
		t.Fatal(err)
	}
	for prefix, want := range map[string]int{"0000000": 2, "00000001": 1, "00000002": 0, "0000001": 1, string(numbered(4)): 1, "000000": 0, "": 0, "000000g": 0} {
		if got := graph.Matching(prefix); len(got) != want {
			t.Errorf("%q matches %v, want %d commits", prefix, got, want)
		}
	}
	for span, want := range map[[2]int]int{{0, 3}: 3, {-5, 1}: 1, {1, 99}: 2, {2, 1}: 0, {7, 9}: 0} {
		if got := graph.Chain(span[0], span[1]); len(got) != want {
			t.Errorf("the chain %v is %v, want %d commits", span, got, want)
		}
	}
}

func TestExtendRefusesWhatIsIncomplete(t *testing.T) {
	for name, links := range map[string][]repo.Link{"no head": {linkOf(0)}, "a child before its parent": {linkOf(1, 0), linkOf(0)}} {
		if err := new(history.Graph).Extend(links, numbered(1)); err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}
