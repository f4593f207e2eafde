// Package replica says which of the servers that share a log does what.
package replica

import (
	"bytes"
	"crypto/sha256"
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/work"
)

// DefaultSite is the site of a server that names none.
const DefaultSite = "default"

// Identity is one run of a server.
type Identity struct {
	// ID is new at every start, so that no two processes can ever speak as one.
	ID string `json:"id"`
	// Instance stays with its data folder.
	Instance string `json:"instance"`
	Site     string `json:"site"`
}

// Member is a replica whose lease has not lapsed.
type Member struct {
	Identity
	Host      string    `json:"host"`
	Version   string    `json:"version"`
	StartedAt time.Time `json:"startedAt"`
	// Keys stands for its secret key and its audit key, which all replicas must share.
	Keys string `json:"keys"`
	// Runners are those that are connected to it.
	Runners []work.Presence `json:"runners,omitempty"`
}

// Members are the replicas that are live, as one of them sees it.
type Members []Member

// Has reports whether a replica is among them.
func (m Members) Has(id string) bool {
	return slices.ContainsFunc(m, func(member Member) bool { return member.ID == id })
}

// At returns those of a site.
func (m Members) At(site string) Members {
	return slices.DeleteFunc(slices.Clone(m), func(member Member) bool { return member.Site != site })
}

// Choose returns the id of the one that should do a duty. Duties spread evenly, and when a replica comes or goes, only
// those move that it takes or had.
func (m Members) Choose(duty string) (id string) {
	var best []byte
	for _, member := range m {
		sum := sha256.Sum256([]byte(member.Instance + "\x00" + duty))
		if weight := append(sum[:], member.ID...); bytes.Compare(weight, best) > 0 {
			id, best = member.ID, weight
		}
	}
	return id
}
