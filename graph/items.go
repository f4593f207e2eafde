package graph

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/graph/model"
	"github.com/interlock-mq/interlock/projections"
)

func itemModel(view projections.View, item *queue.Item) *model.Item {
	if item == nil {
		return nil
	}
	return &model.Item{
		View: view, Source: item, ID: string(item.ID), Change: item.Change.Name, Revision: string(item.Change.Revision),
		Title: item.Change.Title, Author: &item.Change.Author, State: item.State, Reason: optional(item.Reason), Detail: optional(item.Detail),
		Conflicts: item.Conflicts, Priority: item.Priority, Strategy: optional(item.Strategy),
		Hold: noteModel(item.Hold), CancellationRequest: noteModel(item.Cancellation), Failures: item.Failures, Requeues: item.Requeues,
		LandedCommit: optionalText(item.LandedCommit), TestedCommit: optionalText(item.TestedCommit), Closed: item.Closed,
		AdmittedBy: item.AdmittedBy, AdmittedAt: item.AdmittedAt, UpdatedAt: item.UpdatedAt,
		Risk: item.Risk, EjectedAt: optionalTime(item.EjectedAt),
		Overrides: mapped(item.Overrides, func(o queue.Override) *model.CheckOverride {
			return &model.CheckOverride{Check: o.Check, Actor: o.Actor, Reason: o.Text, At: o.At}
		}),
		Dependencies: mapped(item.Dependencies, func(d queue.Dependency) *model.Dependency {
			return &model.Dependency{View: view, ItemID: d.Item, Change: d.Change, Stacked: d.Stacked}
		}),
	}
}

func loadItem(ctx context.Context, view projections.View, id queue.ItemID) (*model.Item, error) {
	if id == "" {
		return nil, nil
	}
	if state, _, fixed := view.Moment(); fixed && state.Item(id) != nil {
		return itemModel(view, state.Item(id)), nil
	}
	item, err := loadersOf(ctx).items.load(ctx, view, id)
	return itemModel(view, item), err
}

type itemListing = projections.Listing[*queue.Item]

func itemPager(kind cursorKind, view projections.View, read func(projections.Page) (itemListing, error)) pager[*queue.Item, model.Item] {
	return pager[*queue.Item, model.Item]{kind: kind, read: read, convert: func(item *queue.Item) *model.Item { return itemModel(view, item) }}
}

func (r queueResolver) Items(
	ctx context.Context, q *model.Queue, first *int, after *string, states []queue.ItemState, change *string, closed *bool, search *string,
	newestFirst bool,
) (*model.ItemConnection, error) {
	items := itemPager("item", q.View, func(page projections.Page) (itemListing, error) {
		return r.Reader.Items(ctx, q.View, projections.ItemFilter{States: states, Change: change, Closed: closed, Search: search}, page)
	})
	items.newestFirst = newestFirst
	return connect[model.ItemConnection](items.page(first, after))
}

func (r queueResolver) Line(ctx context.Context, q *model.Queue, first *int, after *string) (*model.ItemConnection, error) {
	return connect[model.ItemConnection](statePager(ctx, "line", q.View, queue.State.InOrder).page(first, after))
}

func (r queueResolver) Ejected(ctx context.Context, q *model.Queue, first *int, after *string, since *time.Time) (*model.ItemConnection, error) {
	ejected := func(state queue.State) iter.Seq[*queue.Item] {
		return slices.Values(state.EjectedSince(valueOf(since)))
	}
	return connect[model.ItemConnection](statePager(ctx, "ejected", q.View, ejected).page(first, after))
}

// statePager pages through items that only the queue's state can list.
func statePager(ctx context.Context, kind cursorKind, view projections.View, list func(queue.State) iter.Seq[*queue.Item]) pager[*queue.Item, model.Item] {
	return itemPager(kind, view, func(page projections.Page) (itemListing, error) {
		standing, err := loadersOf(ctx).standing(ctx, view)
		if err != nil {
			return itemListing{}, err
		}
		return projections.PageOf(list(*standing.state), page), nil
	})
}

func (r queueResolver) Item(ctx context.Context, q *model.Queue, id string) (*model.Item, error) {
	item, err := r.lookUpItem(ctx, q.View, id)
	return itemModel(q.View, item), err
}

func (r itemResolver) Queue(ctx context.Context, item *model.Item) (*model.Queue, error) {
	return r.loadQueue(ctx, item.View)
}

func (itemResolver) Position(ctx context.Context, item *model.Item) (*int, error) {
	prospect, err := loadProspect(ctx, item)
	return optional(prospect.Position), err
}

func loadProspect(ctx context.Context, item *model.Item) (queue.Prospect, error) {
	if !item.State.IsInLine() {
		return queue.Prospect{}, nil
	}
	standing, err := loadersOf(ctx).standing(ctx, item.View)
	if err != nil {
		return queue.Prospect{}, err
	}
	return standing.forecast().Of(item.Source.ID), nil
}

func (itemResolver) EstimatedLandingAt(ctx context.Context, item *model.Item) (*time.Time, error) {
	prospect, err := loadProspect(ctx, item)
	return optionalTime(prospect.LandsAt), err
}

func (itemResolver) Suspicion(ctx context.Context, item *model.Item) (*float64, error) {
	prospect, err := loadProspect(ctx, item)
	return optional(prospect.Suspicion), err
}

func (itemResolver) SeparatedBehind(ctx context.Context, item *model.Item) (*model.Item, error) {
	if item.Source.Behind == "" {
		return nil, nil
	}
	standing, err := loadersOf(ctx).standing(ctx, item.View)
	if err != nil {
		return nil, err
	}
	return itemModel(item.View, standing.state.SeparatedBehind(item.Source.ID)), nil
}

func (itemResolver) Candidate(ctx context.Context, item *model.Item) (*model.Candidate, error) {
	return loadCandidate(ctx, item.View, item.Source.Candidate)
}

func (itemResolver) SupersededBy(ctx context.Context, item *model.Item) (*model.Item, error) {
	return loadItem(ctx, item.View, item.Source.SupersededBy)
}

func (r itemResolver) Explanation(ctx context.Context, item *model.Item) (*model.Explanation, error) {
	standing, err := loadersOf(ctx).standing(ctx, item.View)
	if err != nil {
		return nil, err
	}
	e, err := r.Reader.Explain(ctx, item.View, standing.state, standing.position, item.Source, standing.forecast().Of(item.Source.ID), r.capacity(&standing.state.Settings))
	return &model.Explanation{Summary: e.Summary, Details: e.Details, WaitsFor: e.WaitsFor, Advice: optional(e.Advice)}, err
}

func (itemResolver) Timeline(ctx context.Context, item *model.Item, first *int, after *string) (*model.TransitionConnection, error) {
	return connect[model.TransitionConnection](pager[projections.Transition, model.Transition]{
		kind: "transition",
		read: func(page projections.Page) (projections.Listing[projections.Transition], error) {
			transitions, err := loadersOf(ctx).timelines.load(ctx, item.View, item.Source.Number)
			return projections.PageOf(slices.Values(transitions), page), err
		},
		convert: func(t projections.Transition) *model.Transition {
			return &model.Transition{
				Event: t.Event, Actor: t.Actor, At: t.At, State: t.State,
				Reason: optional(t.Reason), Detail: optional(t.Detail), CandidateID: optionalText(t.Candidate),
			}
		},
	}.page(first, after))
}

func (dependencyResolver) Item(ctx context.Context, dependency *model.Dependency) (*model.Item, error) {
	return loadItem(ctx, dependency.View, dependency.ItemID)
}
