package queue

import (
	"github.com/interlock-mq/interlock/domain/enablement"
	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/repo"
)

// AdmissionOutcome is the answer to a request to land a change.
type AdmissionOutcome string

// The outcomes of admission.
const (
	Admitted AdmissionOutcome = "ADMITTED"
	// Deferred: the item is kept, and joins the line by itself when its cause clears.
	Deferred AdmissionOutcome = "DEFERRED"
	Rejected AdmissionOutcome = "REJECTED"
)

// Admission is what became of one change of an Enqueue or a Retry.
type Admission struct {
	Change  string
	Outcome AdmissionOutcome
	// Item is empty for a rejection.
	Item ItemID
	// Why is set unless the change was admitted.
	Why
}

// Admission reads the answer for one change from a decision's events and the state after them. Only the change's
// name need be known; Item is then empty if the request changed nothing and the item has since left the state.
func (s State) Admission(events []event.Payload, change repo.Change) Admission {
	answer := Admission{Change: change.Name, Outcome: Admitted}
	named := func(name, ref string, revision repo.CommitID) bool {
		return Names(change.Name, repo.Change{Name: name, Ref: ref, Revision: revision})
	}
	for _, payload := range events {
		switch e := payload.(type) {
		case AdmissionRejected:
			if named(e.Change, e.Ref, e.Revision) {
				return Admission{Change: e.Change, Outcome: Rejected, Why: e.Why}
			}
		case ItemAdmitted:
			if named(e.Change, e.Ref, e.Revision) {
				answer.Change, answer.Item = e.Change, e.Item
			}
		case ItemRequeued:
			if named(e.Change, e.Ref, e.Revision) {
				answer.Change, answer.Item = e.Change, e.Item
			}
		}
	}
	if answer.Item == "" {
		landing, _ := s.Landed.Get(change.Revision)
		answer.Item = landing.Item
	}
	if answer.Item == "" {
		answer.Item, _ = s.ByChange.Get(change.Name)
	}
	if item := s.Item(answer.Item); item != nil && item.resumesByItself() {
		answer.Outcome, answer.Why = Deferred, item.Why
	}
	return answer
}

// EnablementAfter returns the change that an actor's decision made, or else the one in force.
func (s State) EnablementAfter(events []event.Payload, actor string) enablement.Change {
	for _, payload := range events {
		switch payload.(type) {
		case EnablementChanged, LineageStarted:
			return Fold(s, event.Event{Stamp: event.Stamp{Actor: actor}, Payload: payload}).Enablement
		}
	}
	return s.Enablement
}

// RerunAttempt returns the attempt that a Rerun of a commit led to, or found already open.
func (s State) RerunAttempt(events []event.Payload, commit repo.CommitID) int {
	for _, payload := range events {
		if requested, ok := payload.(ValidationRequested); ok && requested.Commit == commit {
			return requested.Attempt
		}
	}
	if open := s.PostMerge.find(func(v *Validation) bool { return v.Commit == commit }); open != nil {
		return open.Attempt
	}
	return 0
}
