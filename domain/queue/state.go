package queue

import (
	"slices"
	"strings"
	"time"

	"github.com/interlock-mq/interlock/domain/enablement"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/keyed"
	"github.com/interlock-mq/interlock/domain/planner"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/repo"
)

// StreamPrefix starts the name of every queue's stream.
const StreamPrefix = "interlock-queue-"

// Key names a queue.
type Key struct {
	Tenant string `json:"tenant"`
	Name   string `json:"name"`
}

// Stream is the name of the stream that holds all of the queue's events.
func (k Key) Stream() string { return StreamPrefix + k.Tenant + "/" + k.Name }

// KeyOf reverses Key.Stream, and reports false for a stream of another kind.
func KeyOf(stream string) (Key, bool) {
	rest, isQueue := strings.CutPrefix(stream, StreamPrefix)
	tenant, name, named := strings.Cut(rest, "/")
	if !isQueue || !named {
		return Key{}, false
	}
	return Key{tenant, name}, true
}

// Settings are the parts of a queue that do not grow with its work.
type Settings struct {
	Key
	// ID is empty until the queue is created. It tells apart queues of one name in different installations.
	ID        string      `json:"id"`
	Remote    repo.Remote `json:"remote"`
	CreatedAt time.Time   `json:"createdAt"`
	// Repository is the remote's identity, the same for every spelling of its URL.
	Repository string `json:"repository"`
	Archived   bool   `json:"archived"`

	Policy        policy.Policy `json:"policy"`
	PolicyDigest  string        `json:"policyDigest"`
	PolicyVersion int           `json:"policyVersion"`
	Operation     Operation     `json:"operation"`
	// Owner works for the queue, and moves the target only if it is of the site that Authority names.
	Owner     Owner  `json:"owner"`
	Authority string `json:"authority"`
	// Enablement is the latest change of it.
	Enablement enablement.Change `json:"enablement"`

	// Restoration is zero unless the queue has been restored from a backup.
	Restoration Restoration `json:"restoration,omitzero"`

	// FirstHead is the target's tip when the queue was created.
	FirstHead repo.CommitID `json:"firstHead"`
	// Head is the target's tip as last recorded.
	Head repo.CommitID `json:"head"`
	// Trouble is why the remote cannot be worked with, or nil.
	Trouble *Note `json:"trouble,omitempty"`
	// Alarm is set while the target is in doubt or red, and Freeze while a freeze window is open.
	Alarm  *Alarm         `json:"alarm,omitempty"`
	Freeze *policy.Freeze `json:"freeze,omitempty"`
	// BrokenGlass is set while an item is on its way by break-glass. Nothing else is built or landed meanwhile.
	BrokenGlass *BrokenGlass `json:"brokenGlass,omitempty"`

	// Protection is the forge's rules for the target as last read, or nil.
	Protection *forge.Protection `json:"protection,omitempty"`
	// ForgeTrouble is why the forge's API cannot be worked with, or nil. ForgeRecoveredAt is when that last ended.
	ForgeTrouble     *Note     `json:"forgeTrouble,omitempty"`
	ForgeRecoveredAt time.Time `json:"forgeRecoveredAt,omitzero"`
}

// Note is what someone said, and when.
type Note struct {
	Actor string    `json:"actor"`
	Text  string    `json:"text"`
	At    time.Time `json:"at"`
}

// State is all that decisions need to know of a queue. It keeps live things only, and bounded memories.
type State struct {
	Settings

	// LastEventAt is the only time that planning knows.
	LastEventAt time.Time

	// Items can still move, by themselves or by a retry. The five maps after it index them; see putItem.
	Items      keyed.Map[ItemID, *Item]
	Line       keyed.Map[string, ItemID]
	Deferred   keyed.Map[string, ItemID]
	SetAside   keyed.Map[string, ItemID]
	ByChange   keyed.Map[string, ItemID]
	Dependents keyed.Map[string, ItemID]

	// Candidates are current, oldest first.
	Candidates []*Candidate
	// Submission is the one unresolved landing, or nil.
	Submission *Submission
	// Incidents are open. While there is one the queue is frozen.
	Incidents []*Incident
	// Leftovers are the refs of finished candidates, in the order in which they finished.
	Leftovers keyed.Map[string, Leftover]

	// Knowledge is the planner's, and Findings has an entry for each of its open failures.
	Knowledge planner.Knowledge
	Findings  []Finding
	Streak    Streak
	// Overtakings are the latest times at which an item got a head start.
	Overtakings []time.Time

	PostMerge PostMerge
	Proposals Proposals

	// PullRequests are by name. Unconcluded, by item, are the endings that the forge has yet to be told of.
	PullRequests keyed.Recent[string, PullRequest]
	Unconcluded  keyed.Map[string, Ending]
	StaleRuns    []StaleRuns

	// Failures counts the failures of each revision, across items.
	Failures keyed.Recent[repo.CommitID, int]
	// Landed says how each revision landed, in the order of the target's commits.
	Landed keyed.Recent[repo.CommitID, Landing]
	// Offers are the commits that were offered to CI.
	Offers keyed.Recent[repo.CommitID, Offer]

	// Counters only rise, so an item's number and an attempt's branch are never used twice.
	ItemCount, AttemptCount, CandidateCount, SubmissionCount, IncidentCount, AlarmCount int

	// Touched is what the last event changed.
	Touched Touched `json:"-"`
}

// Touched holds the latest form of what one event changed, including what thereby left the state.
// Read models copy it, so that they cannot disagree with decisions.
type Touched struct {
	Items      []*Item
	Candidates []*Candidate
	Submission *Submission
	Incident   *Incident
	Validation *Validation
	Breakage   *Breakage
	Proposals  []*Proposal
}

// Bounds on a State.
const (
	// MaxItems bounds the live items.
	MaxItems = 25_000
	// MaxSetAside bounds the items kept ready for a retry. Older ones must be added again.
	MaxSetAside = 1000

	failuresRemembered = 5000
	landingsRemembered = 1000
	offersRemembered   = 500
)

// Exists reports whether the queue has been created.
func (s Settings) Exists() bool { return s.ID != "" }

// Place is the target, as commit URIs name it.
func (s Settings) Place() repo.Place {
	return repo.Place{Repository: s.Repository, Ref: s.Remote.TargetRef()}
}

// Item returns a live item, or nil.
func (s State) Item(id ItemID) *Item {
	item, _ := s.Items.Get(id)
	return item
}

// Candidate returns a current candidate, or nil.
func (s State) Candidate(id CandidateID) *Candidate {
	return s.findCandidate(func(c *Candidate) bool { return c.ID == id })
}

// isSubmitting reports whether an item is past the point of no return.
func (s State) isSubmitting(id ItemID) bool {
	return s.Submission != nil && slices.Contains(s.Submission.Items, id)
}

// itemNamed is a change's newest item, or nil.
func (s State) itemNamed(change string) *Item {
	id, _ := s.ByChange.Get(change)
	return s.Item(id)
}
