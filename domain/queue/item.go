package queue

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/planner"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/repo"
)

// ItemID names an item.
type ItemID string

// ItemState is where an item stands.
type ItemState string

// The states of an item. Those from Waiting to Submitted are in line; Stale, Blocked and Failed are set aside.
const (
	ItemWaiting     ItemState = "WAITING"
	ItemPreparing   ItemState = "PREPARING"
	ItemSpeculating ItemState = "SPECULATING"
	ItemValidating  ItemState = "VALIDATING"
	ItemReady       ItemState = "READY"
	ItemSubmitting  ItemState = "SUBMITTING"
	ItemSubmitted   ItemState = "SUBMITTED"
	ItemCompleted   ItemState = "COMPLETED"
	ItemStale       ItemState = "STALE"
	ItemBlocked     ItemState = "BLOCKED"
	ItemFailed      ItemState = "FAILED"
	ItemCancelled   ItemState = "CANCELLED"
)

// IsSetAside reports whether an item in this state holds up nobody and waits for something to be mended.
func (s ItemState) IsSetAside() bool { return s == ItemStale || s == ItemBlocked || s == ItemFailed }

// IsInLine reports whether an item in this state is on its way to the target.
func (s ItemState) IsInLine() bool {
	return !s.IsSetAside() && s != ItemCompleted && s != ItemCancelled
}

// Reason is why an item or a candidate was stopped.
type Reason string

// The reasons.
const (
	RequiredCheckFailed Reason = "REQUIRED_CHECK_FAILED"
	EvidenceIncomplete  Reason = "EVIDENCE_INCOMPLETE"
	ReviewMissing       Reason = "REVIEW_MISSING"
	Conflict            Reason = "CONFLICT"
	TargetChanged       Reason = "TARGET_CHANGED"
	ProposalUpdated     Reason = "PROPOSAL_UPDATED"
	PolicyChanged       Reason = "POLICY_CHANGED"
	DependencyBlocked   Reason = "DEPENDENCY_BLOCKED"
	ManualHold          Reason = "MANUAL_HOLD"
	Removed             Reason = "REMOVED"
	AlreadyInTarget     Reason = "ALREADY_IN_TARGET"
	AlreadyLanded       Reason = "ALREADY_LANDED"
	StrategyUnsuitable  Reason = "STRATEGY_UNSUITABLE"
	PushRefused         Reason = "PUSH_REFUSED"
	CommitMissing       Reason = "COMMIT_MISSING"
	IncidentRaised      Reason = "INCIDENT"
	QueueDraining       Reason = "QUEUE_DRAINING"
	FailureBudgetSpent  Reason = "FAILURE_BUDGET_SPENT"
	QueueFull           Reason = "QUEUE_FULL"
	BatchFailed         Reason = "BATCH_FAILED"
	Replanned           Reason = "REPLANNED"
	Carried             Reason = "CARRIED"
	Overtaken           Reason = "OVERTAKEN"
	TargetRed           Reason = "TARGET_RED"
	NotReady            Reason = "NOT_READY"
	ProposalClosed      Reason = "PROPOSAL_CLOSED"
	EvidenceExpired     Reason = "EVIDENCE_EXPIRED"
)

// Why is a reason for programs, with a sentence for people.
type Why struct {
	Reason Reason `json:"reason"`
	Detail string `json:"detail"`
}

// Item is one revision of a change, on its way to the target.
type Item struct {
	ID ItemID `json:"id"`
	// Number counts the queue's items from 1.
	Number int `json:"number"`
	// Change is pinned: no push ever alters its Revision.
	Change repo.Change `json:"change"`
	// Strategy is what was asked for. Empty means the policy's, whatever that is when a candidate is built.
	Strategy repo.Strategy `json:"strategy,omitempty"`
	Priority Priority      `json:"priority"`
	// NotAheadOf bounds its head start, so that it passes nobody who has been overtaken too often.
	NotAheadOf time.Time `json:"notAheadOf,omitzero"`
	// Risk is its class, from its paths at admission and from AskedRisk.
	Risk      planner.Risk `json:"risk"`
	AskedRisk planner.Risk `json:"askedRisk,omitempty"`

	AdmittedBy string    `json:"admittedBy"`
	AdmittedAt time.Time `json:"admittedAt"`
	// QueuedAt is the latest admission or requeue, from which the item's wait counts.
	QueuedAt time.Time `json:"queuedAt"`
	// CommitDate is the date of the commits made for the item.
	CommitDate time.Time `json:"commitDate"`

	State ItemState `json:"state"`
	// Why is set while the item is set aside or cancelled, and while it waits after losing a candidate.
	Why
	// Conflicts are the files that block it, with the reason Conflict.
	Conflicts []string `json:"conflicts,omitempty"`
	// Dependencies have not landed yet.
	Dependencies []Dependency `json:"dependencies,omitempty"`
	// Assessment is how its pull request stood when that was last read.
	Assessment *forge.Assessment `json:"assessment,omitempty"`
	// Reverts is the landed item that this one undoes.
	Reverts ItemID `json:"reverts,omitempty"`
	// Hold and Cancellation take effect at once, unless the item is being submitted.
	Hold         *Note `json:"hold,omitempty"`
	Cancellation *Note `json:"cancellation,omitempty"`

	// Behind is an item that it could not be built on. It is not tried again while that is in line.
	Behind    ItemID     `json:"behind,omitempty"`
	Overrides []Override `json:"overrides,omitempty"`
	// AuditedBy are checks that its paths do not call for, and that failed in a full run which carried it.
	AuditedBy []string `json:"auditedBy,omitempty"`
	// TriedAsFix is the number of the alarm during which it failed on a red target.
	TriedAsFix int `json:"triedAsFix,omitempty"`

	// Candidate is the most advanced that carries the item, or else the latest that did.
	Candidate CandidateID `json:"candidate,omitempty"`
	// Failures counts those of the revision, in this item and in earlier ones.
	Failures int `json:"failures,omitempty"`
	Requeues int `json:"requeues,omitempty"`
	// FlakeRetries counts the reruns of failed checks since it last joined the line.
	FlakeRetries int `json:"flakeRetries,omitempty"`
	// Refunded is true once the failure that it is set aside for has been taken back.
	Refunded bool `json:"refunded,omitempty"`
	// EjectedAt is set while it is set aside for the result of a candidate.
	EjectedAt time.Time `json:"ejectedAt,omitzero"`

	// LandedCommit is the item's own commit on the target, and TestedCommit the tested head that carried it.
	LandedCommit repo.CommitID `json:"landedCommit,omitempty"`
	TestedCommit repo.CommitID `json:"testedCommit,omitempty"`
	ByBreakGlass bool          `json:"byBreakGlass,omitempty"`
	ByForge      bool          `json:"byForge,omitempty"`
	SupersededBy ItemID        `json:"supersededBy,omitempty"`
	UpdatedAt    time.Time     `json:"updatedAt"`
	// Closed is set once the item has left the state, and can never move again.
	Closed bool `json:"closed,omitempty"`
}

// Dependency is an item that must land first.
type Dependency struct {
	Item     ItemID        `json:"item"`
	Change   string        `json:"change"`
	Revision repo.CommitID `json:"revision"`
	// Stacked is true when both the dependent and Item contain Revision, and false when the order was only asked for.
	Stacked bool `json:"stacked"`
}

func (i *Item) strategyUnder(p policy.Policy) repo.Strategy { return cmp.Or(i.Strategy, p.Strategy) }

// contains reports whether commit is one of the item's that the target lacked.
func (i *Item) contains(commit repo.CommitID) bool { return slices.Contains(i.Change.Commits, commit) }

// isWanted reports whether there is an item, and it may yet land without being asked for again.
func (i *Item) isWanted() bool { return i != nil && (i.State.IsInLine() || i.resumesByItself()) }

// resumesByItself reports whether the item is set aside only until a hold is lifted, another item moves,
// the line has room or its pull request is ready.
func (i *Item) resumesByItself() bool {
	return i.State == ItemBlocked && slices.Contains([]Reason{ManualHold, DependencyBlocked, QueueFull, ReviewMissing, NotReady}, i.Reason)
}

// MinCommitPrefix is the shortest abbreviation of a commit id that is accepted.
const MinCommitPrefix = 7

// Names reports whether typed is a way to name change: its name, its ref, a tag's short name, or its commit.
func Names(typed string, change repo.Change) bool {
	return typed == change.Name || typed != "" && typed == change.Ref || "refs/tags/"+typed == change.Ref ||
		change.Ref == "" && abbreviates(typed, change.Revision)
}

func abbreviates(typed string, commit repo.CommitID) bool {
	return len(typed) >= MinCommitPrefix && strings.HasPrefix(string(commit), strings.ToLower(typed))
}
