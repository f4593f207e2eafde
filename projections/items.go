package projections

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/interlock-mq/interlock/domain/queue"
)

// ItemFilter narrows a list of items. Its zero value lets all through.
type ItemFilter struct {
	// States, unless nil, are the states to list.
	States []queue.ItemState
	Change *string
	Closed *bool
	Search *string
}

func (f ItemFilter) hasOnly(kind func(queue.ItemState) bool) bool {
	return !slices.ContainsFunc(f.States, func(state queue.ItemState) bool { return !kind(state) })
}

// Items lists a queue's items by their number.
func (r Reader) Items(ctx context.Context, view View, filter ItemFilter, page Page) (Listing[*queue.Item], error) {
	q := newQuery(view)
	if filter.States != nil {
		q.where("state = ANY(?)", texts(filter.States))
		// These follow from it, and let the planner use the indexes that skip a long history, or a long line.
		switch {
		case filter.hasOnly(queue.ItemState.IsInLine):
			q.where("NOT final")
		case filter.hasOnly(queue.ItemState.IsSetAside):
			q.where(isSetAside)
		}
	}
	if filter.Change != nil {
		q.where("change = ?", *filter.Change)
	}
	if filter.Search != nil {
		q.searchItems(*filter.Search)
	}
	if filter.Closed != nil {
		q.whereFinal(*filter.Closed)
	}
	return list[*queue.Item](ctx, r, items, q, page)
}

// ItemsByID returns the items that exist among ids.
func (r Reader) ItemsByID(ctx context.Context, view View, ids []queue.ItemID) (map[queue.ItemID]*queue.Item, error) {
	found, err := read[*queue.Item](ctx, r, items, newQuery(view).where("id = ANY(?)", texts(ids)), "body", "")
	return keyedBy(found, func(item *queue.Item) queue.ItemID { return item.ID }), err
}

// FindItem finds the latest item of a change; or else an item by a prefix of its id; or else the latest item of a
// revision, by a prefix of that. It returns nil when there is none.
func (r Reader) FindItem(ctx context.Context, view View, typed string) (*queue.Item, error) {
	q := newQuery(view).where("change IN (?, ?)", strings.TrimPrefix(typed, "refs/heads/"), "refs/tags/"+typed)
	found, err := read[*queue.Item](ctx, r, items, q, "body", "ORDER BY number DESC LIMIT 1")
	if err == nil && len(found) == 0 {
		found, err = read[*queue.Item](ctx, r, items, newQuery(view).startsWith(abbreviation(typed), "id"), "body", "LIMIT 2")
	}
	if err == nil && len(found) == 0 && len(typed) >= queue.MinCommitPrefix {
		found, err = read[*queue.Item](ctx, r, items, newQuery(view).startsWith(abbreviation(typed), "pinned"), "body", "ORDER BY pinned, number DESC")
		found = slices.CompactFunc(found, func(a, b Row[*queue.Item]) bool { return a.Value.Change.Revision == b.Value.Change.Revision })
	}
	return only(found, err, typed, "item")
}

// Explain explains an item, given how many checks the runners present could run at once.
func (r Reader) Explain(
	ctx context.Context, view View, state *queue.State, position Position, item *queue.Item, prospect queue.Prospect, runners int,
) (queue.Explanation, error) {
	if !item.Closed && state.Item(item.ID) == nil {
		// It was closed, or admitted, between the reading of its row and of the state.
		r.Await(ctx, position)
		latest, err := r.ItemsByID(ctx, view, []queue.ItemID{item.ID})
		if err == nil {
			state, _, err = r.State(ctx, view)
		}
		if err != nil {
			return queue.Explanation{}, err
		}
		item = cmp.Or(latest[item.ID], item)
	}
	return state.Explain(item, prospect, runners), nil
}

// Timelines returns the histories of the items with these numbers.
func (r Reader) Timelines(ctx context.Context, view View, numbers []int) (map[int][]Transition, error) {
	if err := r.require(ctx, timelines.name, view); err != nil {
		return nil, err
	}
	// A timeline only grows, so its past is the start of its present.
	found, err := read[[]Transition](ctx, r, timelines, newQuery(View{Key: view.Key}).where("number = ANY(?)", numbers), "body", "")
	histories := make(map[int][]Transition, len(found))
	for _, row := range found {
		histories[row.Number] = slices.DeleteFunc(row.Value, func(t Transition) bool {
			return view.moment != nil && t.Revision > int(view.moment.Tip.Revision)
		})
	}
	return histories, err
}
