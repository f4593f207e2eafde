package queue

import (
	"time"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/planner"
	"github.com/interlock-mq/interlock/domain/repo"
)

// Subject names the item that an event is about.
type Subject struct {
	Item   ItemID `json:"item"`
	Change string `json:"change"`
}

func (i *Item) subject() Subject { return Subject{i.ID, i.Change.Name} }

// AdmissionRejected records a change that was turned away.
type AdmissionRejected struct {
	Change   string        `json:"change"`
	Ref      string        `json:"ref,omitempty"`
	Revision repo.CommitID `json:"revision"`
	Why
}

// Entry is how a revision joins the line.
type Entry struct {
	Ref      string        `json:"ref,omitempty"`
	Revision repo.CommitID `json:"revision"`
	// Commits are those that the target lacks.
	Commits  []repo.CommitID `json:"commits"`
	Title    string          `json:"title"`
	Author   repo.Person     `json:"author"`
	Strategy repo.Strategy   `json:"strategy,omitempty"`
	Priority Priority        `json:"priority"`
	// Risk is its class.
	Risk planner.Risk `json:"risk"`
	// AskedRisk is the class that was asked for, if any.
	AskedRisk    planner.Risk `json:"askedRisk,omitempty"`
	Dependencies []Dependency `json:"dependencies,omitempty"`
	CommitDate   time.Time    `json:"commitDate"`
	// Assessment is a pull request's approvals, and all that it lacks.
	Assessment *forge.Assessment `json:"assessment,omitempty"`
	// Reverts is the landed item that this one undoes.
	Reverts ItemID `json:"reverts,omitempty"`
}

// ItemAdmitted pins a revision and puts it in line.
type ItemAdmitted struct {
	Subject
	Entry
}

// ItemRequeued puts an item that was set aside at the back of the line.
type ItemRequeued struct {
	Subject
	Entry
}

// ItemPrioritized moves an item in the line.
type ItemPrioritized struct {
	Subject
	Priority Priority `json:"priority"`
	Reason   string   `json:"reason"`
}

// DependenciesChanged replaces the list of what must land before an item.
type DependenciesChanged struct {
	Subject
	Dependencies []Dependency `json:"dependencies"`
}

// ItemHeld asks that an item not land until it is released.
type ItemHeld struct {
	Subject
	// By differs from the event's actor when a new revision inherits the hold.
	By     string `json:"by"`
	Reason string `json:"reason"`
}

// ItemReleased lifts a hold.
type ItemReleased struct{ Subject }

// CancellationRequested records a removal that must wait for a submission to resolve.
type CancellationRequested struct {
	Subject
	Reason string `json:"reason"`
}

// ItemWasBlocked sets an item aside through no failure of its tests.
type ItemWasBlocked struct {
	Subject
	Why
	Conflicts []string `json:"conflicts,omitempty"`
	// Candidate is set when the item is ejected for that candidate's result.
	Candidate CandidateID `json:"candidate,omitempty"`
}

// ItemUnblocked gives an item its place back, once its hold or its dependency has cleared, or the line has room.
type ItemUnblocked struct{ Subject }

// ItemWasFailed sets an item aside, and counts a failure against its revision.
type ItemWasFailed struct {
	Subject
	Why
	Candidate CandidateID `json:"candidate"`
}

// ItemOutdated sets an item aside because its change no longer points at its revision.
type ItemOutdated struct {
	Subject
	Why
	// Revision is where the change points now. It is empty when the ref is gone.
	Revision repo.CommitID `json:"revision,omitempty"`
}

// ItemSuperseded closes an item that was set aside, because a newer revision of its change has been admitted.
type ItemSuperseded struct {
	Subject
	By ItemID `json:"by"`
}

// ItemRetired closes the oldest item that is set aside, when there are too many.
type ItemRetired struct{ Subject }

// ItemWasCancelled closes an item that Interlock did not land. With the reason AlreadyInTarget or AlreadyLanded, its
// dependents stop waiting for it.
type ItemWasCancelled struct {
	Subject
	Why
}

// ItemWasCompleted closes an item that has landed. Its dependents stop waiting for it.
type ItemWasCompleted struct {
	Subject
	Revision     repo.CommitID `json:"revision"`
	Strategy     repo.Strategy `json:"strategy"`
	LandedCommit repo.CommitID `json:"landedCommit"`
	TestedCommit repo.CommitID `json:"testedCommit"`
	Submission   string        `json:"submission"`
}

func (AdmissionRejected) EventName() string     { return "admission.rejected" }
func (ItemAdmitted) EventName() string          { return "item.admitted" }
func (ItemRequeued) EventName() string          { return "item.requeued" }
func (ItemPrioritized) EventName() string       { return "item.prioritized" }
func (DependenciesChanged) EventName() string   { return "item.dependencies_changed" }
func (ItemHeld) EventName() string              { return "item.held" }
func (ItemReleased) EventName() string          { return "item.released" }
func (CancellationRequested) EventName() string { return "item.cancellation_requested" }
func (ItemWasBlocked) EventName() string        { return "item.blocked" }
func (ItemUnblocked) EventName() string         { return "item.unblocked" }
func (ItemWasFailed) EventName() string         { return "item.failed" }
func (ItemOutdated) EventName() string          { return "item.outdated" }
func (ItemSuperseded) EventName() string        { return "item.superseded" }
func (ItemRetired) EventName() string           { return "item.retired" }
func (ItemWasCancelled) EventName() string      { return "item.cancelled" }
func (ItemWasCompleted) EventName() string      { return "item.completed" }
