// Package repository decides about a repository as a whole, which several queues may share: what has happened to its
// refs, and which pipelines that starts. One stream holds both, so an event and the runs that it starts are one append.
package repository

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/interlock-mq/interlock/domain/keyed"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
)

// StreamPrefix starts the name of every repository's stream.
const StreamPrefix = "interlock-repository-"

// SnapshotFormat names the JSON form of a State. Change it whenever the same events would fold to other JSON.
const SnapshotFormat = "repository/2"

// Key names a repository as one tenant sees it.
type Key struct {
	Tenant string
	// Identity is the same for every spelling of its URL.
	Identity string
}

// Of is the repository that a queue lands in.
func Of(q queue.Settings) Key { return Key{q.Tenant, q.Repository} }

// Stream holds the repository's events. An identity may be longer than a stream's name.
func (k Key) Stream() string {
	digest := sha256.Sum256([]byte(k.Identity))
	return fmt.Sprintf("%s%s/%x", StreamPrefix, k.Tenant, digest[:16])
}

// TenantOf reports false for a stream that is no repository's.
func TenantOf(stream string) (string, bool) {
	rest, isRepository := strings.CutPrefix(stream, StreamPrefix)
	tenant, _, _ := strings.Cut(rest, "/")
	return tenant, isRepository
}

// State is all that decisions need to know of a repository.
type State struct {
	Key
	URL string
	// Length counts the stream's events.
	Length int64

	// Refs are its branches and tags by full name, as they stood when they were last recorded, at RefsAt.
	Refs   keyed.Map[string, repo.CommitID]
	RefsAt time.Time
	// Surveyed is false until Refs has all that the repository had when it was first looked at.
	Surveyed bool
	// Refusal is why access is lost, and Failure why the mirror fails. Each is empty otherwise.
	Refusal, Failure string

	// Pipelines are by queue and file. Runs are those that are not finished, and Verdicts those that are not published.
	Pipelines              keyed.Map[string, Pipeline]
	Runs                   keyed.Map[string, *Run]
	Verdicts               keyed.Map[string, Verdict]
	RunCount, VerdictCount int
	// Ends has for each depth the last time at which a run of it stopped running, and Depths has those of recent commits.
	Ends   [MaxDepth]time.Time
	Depths keyed.Recent[repo.CommitID, int]

	// LastRestore is the id of the latest restore from a backup, or empty.
	LastRestore string `json:",omitempty"`

	// Touched is the run that the last event changed, or nil.
	Touched *Run `json:"-"`
}

// Exists reports whether the repository has been looked at.
func (s State) Exists() bool { return s.Identity != "" }

// Tip is where a branch was last seen, or empty.
func (s State) Tip(branch string) repo.CommitID {
	tip, _ := s.Refs.Get(repo.BranchRef(branch))
	return tip
}

// BranchTips lists where all branches were last seen.
func (s State) BranchTips() (tips []repo.CommitID) {
	for ref, tip := range s.Refs.All() {
		if strings.HasPrefix(ref, repo.BranchPrefix) {
			tips = append(tips, tip)
		}
	}
	return tips
}
