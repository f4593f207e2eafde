package git

import (
	"slices"

	"github.com/interlock-mq/interlock/domain/repo"
)

// node is a commit's place in history.
type node struct {
	id      repo.CommitID
	tree    repo.TreeID
	parents []repo.CommitID
}

// graph is a set of commits.
type graph map[repo.CommitID]node

func graphOf(nodes []node) graph {
	commits := make(graph, len(nodes))
	for _, n := range nodes {
		commits[n.id] = n
	}
	return commits
}

func (g graph) find(id repo.CommitID) (node, bool) {
	n, found := g[id]
	return n, found
}

// drop removes commits, and their history.
func (g graph) drop(tips ...repo.CommitID) {
	for _, tip := range tips {
		history, _ := g.series(tip)
		for _, n := range history {
			delete(g, n.id)
		}
	}
}

// descend follows first parents down from head, for as long as find knows them. If it reaches bottom, it returns the
// commits above that, newest first.
func descend(find func(repo.CommitID) (node, bool), bottom, head repo.CommitID) (above []node, reached bool) {
	for head != bottom {
		n, found := find(head)
		if !found || len(n.parents) == 0 {
			return nil, false
		}
		above, head = append(above, n), n.parents[0]
	}
	return above, true
}

// series lists the graph's commits in tip's history, parents before children and a first parent's side before a
// second's. The order depends on neither dates nor git's version. It also reports whether that history leads out of
// the graph, that is, whether it is related to what the graph leaves out.
func (g graph) series(tip repo.CommitID) (commits []node, related bool) {
	type visit struct {
		id          repo.CommitID
		parentsDone bool
	}
	seen := map[repo.CommitID]bool{}
	for stack := []visit{{id: tip}}; len(stack) > 0; {
		next := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		n, inside := g[next.id]
		switch {
		case !inside:
			related = true
		case next.parentsDone:
			commits = append(commits, n)
		case !seen[n.id]:
			seen[n.id] = true
			stack = append(stack, visit{id: n.id, parentsDone: true})
			for _, parent := range slices.Backward(n.parents) {
				stack = append(stack, visit{id: parent})
			}
		}
	}
	return commits, related
}

func idsOf(nodes []node) []repo.CommitID {
	ids := make([]repo.CommitID, len(nodes))
	for i, n := range nodes {
		ids[i] = n.id
	}
	return ids
}
