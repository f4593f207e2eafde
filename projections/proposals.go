package projections

import (
	"context"

	"github.com/interlock-mq/interlock/domain/queue"
)

var proposals = &table[*queue.Proposal]{
	layout: layout{
		name: "proposals", version: 1, columns: []string{"change"},
		indexes: []string{"(tenant, queue, change, number)", "(tenant, queue, number) WHERE NOT final"},
	},
	changed:  func(s step, pass func(*queue.Proposal)) { each(s.state.Touched.Proposals, pass) },
	identify: func(p *queue.Proposal) (int, bool) { return p.Number, !p.ClosedAt.IsZero() },
	search:   func(p *queue.Proposal) []string { return []string{p.Change} },
	current: func(state queue.State, pass func(*queue.Proposal)) {
		for _, proposal := range state.Proposals.Open.All() {
			pass(proposal)
		}
	},
}

// Proposals lists a queue's open proposals, or its closed ones.
func (r Reader) Proposals(ctx context.Context, view View, closed bool, page Page) (Listing[*queue.Proposal], error) {
	return list[*queue.Proposal](ctx, r, proposals, newQuery(view).whereFinal(closed), page)
}

// Proposal returns a change's latest proposal, or nil.
func (r Reader) Proposal(ctx context.Context, view View, change string) (*queue.Proposal, error) {
	found, err := read[*queue.Proposal](ctx, r, proposals, newQuery(view).where("change = ?", change), "body", "ORDER BY number DESC LIMIT 1")
	return only(found, err, change, "proposal")
}
