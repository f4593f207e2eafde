package queue_test

import (
	"maps"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
)

// performProposal is what people and the server do for proposals.
func (w *world) performProposal(l line) bool {
	switch l.verb {
	case "list":
		w.listing = &queue.ObserveBranches{Tips: maps.Clone(w.remote.branches), Since: w.state.Proposals.Version}
		maps.DeleteFunc(w.listing.Tips, func(_ string, tip repo.CommitID) bool { return tip == "" })
	case "notice":
		if l.word(0) != "late" || w.listing == nil {
			w.do("list")
		}
		w.react(*w.listing)
	case "prepare":
		for record, due := w.state.NextProposalMerge(); due; record, due = w.state.NextProposalMerge() {
			request := queue.RequestOf{Change: record.Change, Attempt: record.Request.Attempt}
			w.react(queue.RecordProposalMerge{RequestOf: request, Base: w.state.Head, Build: w.remote.build(record.Recipe(w.state.Head))})
		}
	case "vet":
		w.vet()
	case "ready", "unready":
		w.decide("dev", queue.MarkProposal{Change: l.word(0), Ready: l.verb == "ready"})
	case "recheck":
		w.decide("dev", queue.CheckProposal{Change: l.word(0)})
	case "lanes":
		for request := range w.state.Requests() {
			w.say("%s", words(request.Urgency.Lane(), request.Subject, request.Check))
		}
	case "proposals":
		for _, record := range w.state.Proposals.Open.All() {
			w.say("%s", words(record.Change, record.Head, record.State(), pair("ready", record.Ready)))
		}
	default:
		return false
	}
	return true
}

// vet passes the proposal checks that items wait for, once no other check is ahead of them.
func (w *world) vet() {
	if !w.state.Policy.Proposals.Required || w.state.AtRest() {
		return
	}
	w.do("prepare")
	for _, next, due := w.state.NextClaim(); due && next.Proposal != ""; _, next, due = w.state.NextClaim() {
		w.do("claim")
		w.do("prepare")
	}
	for _, claim := range w.state.Claims() {
		if claim.Proposal != "" {
			w.do("finish passed lease=" + claim.Lease)
		}
	}
}

func (w *world) describeProposal(payload event.Payload) string {
	facts := func(f queue.ProposalFacts) string { return words(f.Change, f.Head, pair("ready", f.Ready)) }
	switch e := payload.(type) {
	case queue.ProposalWasOpened:
		return facts(e.ProposalFacts)
	case queue.ProposalWasUpdated:
		return facts(e.ProposalFacts)
	case queue.ProposalWasClosed:
		return words(e.Change, pair("landed", e.Landed))
	case queue.ProposalRequested:
		return words(e.Change, e.Head, pair("attempt", e.Attempt), pair("afresh", e.Afresh))
	case queue.ProposalPrepared:
		return words(e.Change, pair("base", e.Base), pair("checks", e.Checks))
	case queue.ProposalRequestDropped:
		return words(e.Change, pair("judged", e.Verdict != nil))
	case queue.ProposalJudged:
		return words(e.Change, e.Head, e.State, e.Detail)
	}
	return ""
}

// checkProposals holds the lanes to the records, and every item in line to its verdict.
func checkProposals(t failer, s queue.State, judged map[string]bool) {
	asking := 0
	for _, record := range s.Proposals.Open.All() {
		if state := record.State(); state == queue.ProposalWaiting || state == queue.ProposalRunning {
			asking++
		}
	}
	if s.Proposals.Lanes.Len() != asking || s.Proposals.Taken.Len() > asking {
		t.Fatalf("%d proposals have an open request, and the lanes hold %d", asking, s.Proposals.Lanes.Len())
	}
	for _, item := range s.Items.All() {
		submitting := item.State == queue.ItemSubmitting || item.State == queue.ItemSubmitted
		waived := s.BrokenGlass != nil && s.BrokenGlass.Item == item.ID
		if s.Policy.Proposals.Required && item.State.IsInLine() && !submitting && !waived && !judged[string(item.Change.Revision)] {
			t.Fatalf("%s is %s, and its revision never passed the proposal checks", item.ID, item.State)
		}
	}
}
