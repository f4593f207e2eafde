package git

import (
	"path/filepath"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/interlock-mq/interlock/domain/repo"
)

const (
	// commitsRemembered is for all mirrors together, and comes to about 10 MB.
	commitsRemembered = 20_000
	// maxRememberedAtOnce keeps one long walk from pushing out what every queue needs.
	maxRememberedAtOnce = 1000
)

// memory has what git has lately said of commits. Most of a question's cost is its process, and with this a landing
// starts none but those that talk to the remote.
type memory struct {
	nodes *lru.Cache[mirrored, node]
	// places are believed only while the files are as they were, so whoever removes objects need not say so.
	places *lru.Cache[mirrored, place]
}

// mirrored is a commit in the mirror that has that folder.
type mirrored struct {
	dir string
	id  repo.CommitID
}

// place is where a mirror keeps a commit: in one of these packs, or with none in a file of its own.
type place struct{ packs string }

func newMemory() memory {
	// The only error is for a size that is not positive.
	nodes, _ := lru.New[mirrored, node](commitsRemembered)
	places, _ := lru.New[mirrored, place](commitsRemembered)
	return memory{nodes, places}
}

func (m *mirror) recallNode(id repo.CommitID) (node, bool) {
	return m.client.memory.nodes.Get(mirrored{m.dir, id})
}

func (m *mirror) rememberNodes(nodes []node) {
	for _, n := range nodes[:min(len(nodes), maxRememberedAtOnce)] {
		m.client.memory.nodes.Add(mirrored{m.dir, n.id}, n)
	}
}

// packs names all of the mirror's packs.
func (m *mirror) packs() string {
	var names strings.Builder
	for _, entry := range entriesOf(filepath.Join(m.dir, "objects", "pack")) {
		if strings.HasSuffix(entry.Name(), ".pack") {
			names.WriteString(entry.Name())
		}
	}
	return names.String()
}

func (m *mirror) isLoose(id repo.CommitID) bool {
	return exists(m.dir, "objects", string(id[:2]), string(id[2:]))
}

// stillHas reports whether a commit is where it was last found, given the packs as they are now.
func (m *mirror) stillHas(id repo.CommitID, packs string) bool {
	was, known := m.client.memory.places.Get(mirrored{m.dir, id})
	return known && (was.packs == "" && m.isLoose(id) || was.packs != "" && was.packs == packs)
}

// rememberPlaces takes commits that git has found, and the packs as they were before it looked.
func (m *mirror) rememberPlaces(ids []repo.CommitID, packs string) {
	unchanged := packs != "" && packs == m.packs()
	for _, id := range ids[:min(len(ids), maxRememberedAtOnce)] {
		if m.isLoose(id) {
			m.client.memory.places.Add(mirrored{m.dir, id}, place{})
		} else if unchanged {
			m.client.memory.places.Add(mirrored{m.dir, id}, place{packs})
		}
	}
}
