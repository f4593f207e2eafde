package queue

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/interlock-mq/interlock/domain/enablement"
	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/keyed"
	"github.com/interlock-mq/interlock/domain/replica"
)

// folding is a state being changed by one event. It owns its State value, but nothing that the value points to.
type folding struct {
	State
	event.Stamp
}

// foldable is how each of a queue's events changes the state.
type foldable interface {
	event.Payload
	fold(*folding)
}

// Fold applies one of Events. It panics on an event that no decision could have made in this state.
func Fold(s State, e event.Event) State {
	payload, ours := e.Payload.(foldable)
	if !ours {
		panic(fmt.Sprintf("%s is not an event of a queue", e.Payload.EventName()))
	}
	f := folding{s, e.Stamp}
	f.Touched, f.LastEventAt = Touched{}, e.At
	payload.fold(&f)
	return f.State
}

func (f *folding) note(text string) *Note { return &Note{Actor: f.Actor, Text: text, At: f.At} }

func (e Created) fold(f *folding) {
	f.Settings = Settings{
		Key: Key{e.Remote.Tenant, e.Name}, ID: e.ID, Remote: e.Remote, Repository: e.Repository, CreatedAt: f.At, FirstHead: e.Head, Head: e.Head,
		Policy: e.Policy, PolicyDigest: e.PolicyDigest, PolicyVersion: 1,
		Operation: Operation{State: Active, Version: 1, Note: *f.note("")}, Enablement: enablement.First(f.Actor, f.At),
	}
	f.Proposals.Digest = e.Policy.Proposals.Digest()
	f.Owner, f.Authority = e.Owner, cmp.Or(e.Owner.Site, replica.DefaultSite)
	f.Owner.Site = f.Authority
}

func (Archived) fold(f *folding) {
	f.Archived = true
	for _, id := range f.SetAside.All() {
		f.changeItem(id, func(item *Item) { item.Closed = true })
	}
	for change := range f.Proposals.Open.All() {
		f.closeProposal(change)
	}
}

func (e Resumed) fold(f *folding)      { e.foldTo(f, Active) }
func (e DrainStarted) fold(f *folding) { e.foldTo(f, DrainOnly) }
func (e Frozen) fold(f *folding)       { e.foldTo(f, OperationFrozen) }

func (e Paused) fold(f *folding) {
	e.foldTo(f, OperationPaused)
	f.Operation.AllowHotfixes = e.AllowHotfixes
}

func (e FreezeWindowOpened) fold(f *folding) { f.Freeze = &e.Freeze }
func (FreezeWindowClosed) fold(f *folding)   { f.Freeze = nil }

func (e Switch) foldTo(f *folding, state OperationalState) {
	f.Operation = Operation{State: state, Version: e.Version, Note: *f.note(e.Reason)}
}

func (e CredentialChanged) fold(f *folding) { f.Remote.Credential = e.Credential }

func (e PolicyAmended) fold(f *folding) {
	reranked := e.Policy.PriorityHeadStart != f.Policy.PriorityHeadStart
	if e.PolicyDigest != f.PolicyDigest || e.Policy.Mode != f.Policy.Mode {
		f.forgetResults()
	}
	f.Policy, f.PolicyDigest, f.PolicyVersion = e.Policy, e.PolicyDigest, e.Version
	f.Proposals.Digest = e.Policy.Proposals.Digest()
	f.restateAllCarried()
	if reranked {
		f.Line, f.Deferred = f.reranked(f.Line), f.reranked(f.Deferred)
	}
}

func (s State) reranked(old keyed.Map[string, ItemID]) (index keyed.Map[string, ItemID]) {
	for _, id := range old.All() {
		index = index.With(s.rank(s.Item(id)), id)
	}
	return index
}

func (e TargetBypassed) fold(f *folding) {
	f.Head = e.To
	f.forgetResults()
	if e.Rewritten {
		f.forgetLandingsAfter(e.LastKept)
		f.doubtValidations()
		// What was owed from before a disable may be gone too. If it is not, it stays pending until a rerun.
		f.PostMerge.Owed = ""
	}
}

func (e RemoteFailed) fold(f *folding)  { f.Trouble = f.note(e.Detail) }
func (RemoteRecovered) fold(f *folding) { f.Trouble = nil }

func (e IncidentOpened) fold(f *folding) {
	f.IncidentCount++
	incident := &Incident{ID: e.Incident, Number: f.IncidentCount, Kind: e.Kind, Detail: e.Detail, Submission: e.Submission, OpenedAt: f.At}
	f.Incidents, f.Touched.Incident = append(slices.Clip(f.Incidents), incident), incident
}

func (e IncidentClosed) fold(f *folding) {
	i := slices.IndexFunc(f.Incidents, func(incident *Incident) bool { return incident.ID == e.Incident })
	closed := *f.Incidents[i]
	closed.Closure = f.note(e.Resolution)
	f.Incidents, f.Touched.Incident = slices.Delete(slices.Clone(f.Incidents), i, i+1), &closed
}
