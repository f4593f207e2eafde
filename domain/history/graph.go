// Package history answers questions about a target's commits without asking git: which is whose ancestor,
// and how each got there.
package history

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/interlock-mq/interlock/domain/repo"
)

// Node is a commit of one Graph.
type Node int32

const none = -1

// Graph is the history of one head: its lineage. It trusts no date. Reads may be concurrent, but not with Extend.
//
// The head's first parents are its chain, numbered from the root. Every commit knows the first commit of the chain
// that contains it, and the last that it contains, which decides most questions of ancestry in constant time.
type Graph struct {
	// nodes come after their parents. They include commits that a rewrite has since put outside the lineage.
	nodes   []node
	parents []Node
	// byPrefix starts a list, through node.sibling, of the commits whose ids begin with the same seven digits.
	byPrefix map[uint32]Node
	chain    []Node
}

type node struct {
	id                     [20]byte
	sibling                Node
	firstParent, endParent int32
	// brought and base are places on the chain, or none. brought is none outside the lineage.
	brought, base int32
}

func prefixKey(id []byte) uint32 { return binary.BigEndian.Uint32(id) >> 4 }

func (g *Graph) parentsOf(n Node) []Node {
	return g.parents[g.nodes[n].firstParent:g.nodes[n].endParent]
}

func (g *Graph) known(id repo.CommitID) (n Node, raw [20]byte, found bool) {
	if len(id) != 2*len(raw) {
		return none, raw, false
	}
	if _, err := hex.Decode(raw[:], []byte(id)); err != nil {
		return none, raw, false
	}
	for n, found = g.byPrefix[prefixKey(raw[:])]; found && g.nodes[n].id != raw; found = n != none {
		n = g.nodes[n].sibling
	}
	return n, raw, found
}

// Extend moves the graph to a head. links has at least the commits that the graph lacks, parents first.
func (g *Graph) Extend(links []repo.Link, head repo.CommitID) error {
	if g.byPrefix == nil {
		g.byPrefix, g.nodes = make(map[uint32]Node, len(links)), make([]node, 0, len(links))
	}
	for _, link := range links {
		if err := g.add(link); err != nil {
			return err
		}
	}
	tip, _, found := g.known(head)
	if !found {
		return fmt.Errorf("the head %s is not among the commits", head)
	}
	var grown []Node
	for ; tip != none && !g.OnChain(tip); tip = g.FirstParent(tip) {
		grown = append(grown, tip)
	}
	kept := int32(0)
	if tip != none {
		kept = g.nodes[tip].brought + 1
	}
	g.cut(kept)
	for _, n := range slices.Backward(grown) {
		g.push(n)
	}
	return nil
}

func (g *Graph) add(link repo.Link) error {
	_, raw, found := g.known(link.Commit)
	if found {
		return nil
	}
	added := node{id: raw, sibling: none, firstParent: int32(len(g.parents)), brought: none, base: none}
	for _, id := range link.Parents {
		parent, _, found := g.known(id)
		if !found {
			return fmt.Errorf("%s came before its parent %s", link.Commit, id)
		}
		g.parents = append(g.parents, parent)
	}
	added.endParent = int32(len(g.parents))
	if sibling, taken := g.byPrefix[prefixKey(raw[:])]; taken {
		added.sibling = sibling
	}
	g.byPrefix[prefixKey(raw[:])], g.nodes = Node(len(g.nodes)), append(g.nodes, added)
	return nil
}

// cut shortens the chain, and puts all that the rest of it brought outside the lineage.
func (g *Graph) cut(length int32) {
	if int(length) == len(g.chain) {
		return
	}
	g.chain = g.chain[:length]
	for i := range g.nodes {
		if g.nodes[i].brought >= length {
			g.nodes[i].brought = none
		}
	}
}

// push adds a commit to the chain, and the commits that it merges to the lineage.
func (g *Graph) push(tip Node) {
	place := int32(len(g.chain))
	g.chain, g.nodes[tip].brought = append(g.chain, tip), place
	brought := []Node{tip}
	for i := 0; i < len(brought); i++ {
		for _, parent := range g.parentsOf(brought[i]) {
			if g.nodes[parent].brought == none {
				g.nodes[parent].brought, brought = place, append(brought, parent)
			}
		}
	}
	slices.Sort(brought)
	for _, n := range brought {
		g.nodes[n].base = none
		for _, parent := range g.parentsOf(n) {
			g.nodes[n].base = max(g.nodes[n].base, g.nodes[parent].base)
		}
	}
	g.nodes[tip].base = place
}

// Head is the lineage's tip. It is empty before the first Extend.
func (g *Graph) Head() repo.CommitID {
	if len(g.chain) == 0 {
		return ""
	}
	return g.ID(g.chain[len(g.chain)-1])
}

// ID names a commit.
func (g *Graph) ID(n Node) repo.CommitID { return repo.CommitID(hex.EncodeToString(g.nodes[n].id[:])) }

// Find returns a commit of the lineage by its whole id.
func (g *Graph) Find(id repo.CommitID) (Node, bool) {
	n, _, found := g.known(id)
	return n, found && g.nodes[n].brought != none
}

// Matching returns the commits of the lineage whose ids start with seven or more lower-case digits.
func (g *Graph) Matching(prefix string) []Node {
	start, err := hex.DecodeString(prefix[:min(len(prefix), 7)] + "0")
	if err != nil || len(start) < 4 {
		return nil
	}
	var matches []Node
	for n, found := g.byPrefix[prefixKey(start)]; found && n != none; n = g.nodes[n].sibling {
		if g.nodes[n].brought != none && strings.HasPrefix(string(g.ID(n)), prefix) {
			matches = append(matches, n)
		}
	}
	return matches
}

// OnChain reports whether a commit is the head or one of its first parents.
func (g *Graph) OnChain(n Node) bool { return g.nodes[n].brought != none && g.BroughtBy(n) == n }

// BroughtBy returns the first commit of the chain that contains a commit of the lineage.
func (g *Graph) BroughtBy(n Node) Node { return g.chain[g.nodes[n].brought] }

// Depth is the place on the chain of BroughtBy.
func (g *Graph) Depth(n Node) int { return int(g.nodes[n].brought) }

// Chain returns the commits of the chain from one place up to, but not including, another. Neither need be on it.
func (g *Graph) Chain(from, to int) []Node {
	from = min(max(from, 0), len(g.chain))
	return g.chain[from:max(from, min(to, len(g.chain)))]
}

// FirstParent returns a commit's first parent, or a negative node for a root.
func (g *Graph) FirstParent(n Node) Node {
	if parents := g.parentsOf(n); len(parents) > 0 {
		return parents[0]
	}
	return none
}

// Precedes reports whether one commit of the lineage is another, or its ancestor.
func (g *Graph) Precedes(a, b Node) bool {
	switch {
	case a > b || g.nodes[a].brought > g.nodes[b].brought:
		return false
	case a == b || g.nodes[a].brought <= g.nodes[b].base:
		return true
	case g.OnChain(a):
		return false
	}
	// Both are on side branches, and no commit of the chain lies between them.
	seen := map[Node]bool{}
	for pending := []Node{b}; len(pending) > 0; pending = pending[1:] {
		for _, parent := range g.parentsOf(pending[0]) {
			if parent == a {
				return true
			}
			if parent > a && g.nodes[parent].brought >= g.nodes[a].brought && !seen[parent] {
				seen[parent], pending = true, append(pending, parent)
			}
		}
	}
	return false
}
