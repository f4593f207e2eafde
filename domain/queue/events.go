package queue

import (
	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/repo"
)

// Events are the events of a queue's stream.
var Events = event.NewCatalog(
	Created{}, Archived{}, Resumed{}, DrainStarted{}, Paused{}, Frozen{}, CredentialChanged{}, PolicyAmended{}, OwnerChanged{}, AuthorityChanged{},
	TargetBypassed{}, RemoteFailed{}, RemoteRecovered{}, IncidentOpened{}, IncidentClosed{},
	TargetDoubted{}, TargetWasFailed{}, TargetRetestRequested{}, TargetCleared{}, FreezeWindowOpened{}, FreezeWindowClosed{},

	Restored{}, LandingRecognized{}, Reconciled{},

	AdmissionRejected{}, ItemAdmitted{}, ItemRequeued{}, ItemPrioritized{}, DependenciesChanged{},
	ItemHeld{}, ItemReleased{}, CancellationRequested{}, ItemWasBlocked{}, ItemUnblocked{}, ItemWasFailed{},
	ItemSeparated{}, ItemOutdated{}, ItemSuperseded{}, ItemRetired{}, ItemWasCancelled{}, ItemWasCompleted{},

	CandidateBuilt{}, CandidatePublished{}, CandidateRejected{}, CandidatesInvalidated{}, BranchesRemoved{},
	CheckStarted{}, CheckFinished{}, CheckAbandoned{}, CheckMisdirected{}, CheckRetried{}, CheckWasOverridden{},
	BreakGlassInvoked{}, BreakGlassLapsed{},

	SubmissionWasPrepared{}, SubmissionStarted{}, SubmissionAccepted{}, SubmissionInterrupted{},
	SubmissionWasVerified{}, SubmissionWasFailed{}, SubmissionWasReconciled{},

	PullRequestInstructed{}, ItemAssessed{}, PullRequestConcluded{}, ProtectionObserved{}, ProtectionDrifted{},
	ForgeFailed{}, ForgeRecovered{}, CheckRequested{}, CheckQueued{}, StaleRunsEnded{},

	EnablementChanged{}, LineageStarted{}, ValidationRequested{}, ValidationWasSuperseded{}, ValidationStarted{},
	ValidationPublished{}, ValidationFinished{}, ValidationWasCancelled{}, LastGreenMoved{}, LastGreenReset{},
	VerifiedBranchMoved{}, BreakageOpened{}, BreakageBisected{}, BreakageClosed{},

	ProposalWasOpened{}, ProposalWasUpdated{}, ProposalWasClosed{}, ProposalRequested{}, ProposalPrepared{},
	ProposalRequestDropped{}, ProposalJudged{},
)

// Created is a queue's first event.
type Created struct {
	ID           string        `json:"id"`
	Name         string        `json:"name"`
	Remote       repo.Remote   `json:"remote"`
	Repository   string        `json:"repository"`
	Head         repo.CommitID `json:"head"`
	Policy       policy.Policy `json:"policy"`
	PolicyDigest string        `json:"policyDigest"`
	// Owner is the replica that took the request. Its site has the authority.
	Owner Owner `json:"owner,omitzero"`
}

// Archived ends a queue, closes its proposals and the items that were set aside, and frees its target. Its history stays.
type Archived struct {
	Reason string `json:"reason"`
}

// Switch is a change of operational state.
type Switch struct {
	From    OperationalState `json:"from"`
	Version int              `json:"version"`
	Reason  string           `json:"reason"`
}

// Resumed makes the queue Active.
type Resumed struct{ Switch }

// DrainStarted makes the queue DrainOnly.
type DrainStarted struct{ Switch }

// Paused stops the queue from moving the target.
type Paused struct {
	Switch
	// AllowHotfixes lets emergencies land all the same.
	AllowHotfixes bool `json:"allowHotfixes,omitempty"`
}

// Frozen stops the queue from starting checks and from moving the target.
type Frozen struct{ Switch }

// CredentialChanged names another secret to sign in to the remote with.
type CredentialChanged struct {
	Credential string `json:"credential"`
}

// PolicyAmended replaces the policy.
type PolicyAmended struct {
	Version      int           `json:"version"`
	Policy       policy.Policy `json:"policy"`
	PolicyDigest string        `json:"policyDigest"`
	Reason       string        `json:"reason"`
}

// TargetBypassed records that another hand moved the target.
type TargetBypassed struct {
	From repo.CommitID `json:"from"`
	To   repo.CommitID `json:"to"`
	// Rewritten is true when To does not descend from From.
	Rewritten bool `json:"rewritten"`
	// Fork is the newest first parent of To that From also had. It is absent unless history was rewritten.
	Fork repo.CommitID `json:"fork,omitempty"`
	// LastKept is the queue's newest landing that a rewrite left in place. Later ones may land again.
	LastKept repo.CommitID `json:"lastKept,omitempty"`
	// Unrecorded is true for a move that was found after a restore. It may hold landings whose events were lost.
	Unrecorded bool `json:"unrecorded,omitempty"`
}

// RemoteFailed records that the remote cannot be worked with.
type RemoteFailed struct {
	Detail string `json:"detail"`
}

// RemoteRecovered ends what RemoteFailed began.
type RemoteRecovered struct{}

// IncidentOpened records something that a person must look into before the queue goes on.
type IncidentOpened struct {
	Incident   string       `json:"incident"`
	Kind       IncidentKind `json:"kind"`
	Detail     string       `json:"detail"`
	Submission string       `json:"submission,omitempty"`
}

// IncidentClosed records what that person found.
type IncidentClosed struct {
	Incident   string `json:"incident"`
	Resolution string `json:"resolution"`
}

func (Created) EventName() string           { return "queue.created" }
func (Archived) EventName() string          { return "queue.archived" }
func (Resumed) EventName() string           { return "queue.resumed" }
func (DrainStarted) EventName() string      { return "queue.drain_started" }
func (Paused) EventName() string            { return "queue.paused" }
func (Frozen) EventName() string            { return "queue.frozen" }
func (CredentialChanged) EventName() string { return "credential.changed" }
func (PolicyAmended) EventName() string     { return "policy.changed" }
func (TargetBypassed) EventName() string    { return "target.bypassed" }
func (RemoteFailed) EventName() string      { return "remote.failed" }
func (RemoteRecovered) EventName() string   { return "remote.recovered" }
func (IncidentOpened) EventName() string    { return "incident.opened" }
func (IncidentClosed) EventName() string    { return "incident.closed" }
