package main

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/interlock-mq/interlock/client"
)

// update is a change of a queue or of one item. The first has the queue and its whole line.
type update struct {
	Queue *client.Queue `json:"queue,omitempty"`
	Line  []client.Item `json:"line,omitzero"`
	Item  *client.Item  `json:"item,omitempty"`
}

// follow emits a queue as it is, and then each change, until it is interrupted.
func (a *app) follow(ctx context.Context, api *client.Client, name string, emit func(update) error) error {
	seen, err := takeSnapshot(ctx, api, name, nil)
	if err != nil {
		return err
	}
	first := &update{Queue: &seen.queue, Line: seen.line()}
	return a.poll(ctx, api, 0, func(ctx context.Context, api *client.Client) (progress, error) {
		if first != nil {
			// Emitted from within the poll, so that whoever has seen it can interrupt cleanly.
			defer func() { first = nil }()
			return moved, emit(*first)
		}
		now, err := takeSnapshot(ctx, api, name, &seen)
		if err != nil {
			return unchanged, err
		}
		found := unchanged
		for _, next := range now.since(seen) {
			if found, err = moved, emit(next); err != nil {
				return found, err
			}
		}
		seen = now
		return found, nil
	})
}

// snapshot is a queue with its live items, and those that have closed since the snapshot before.
type snapshot struct {
	queue client.Queue
	items map[string]client.Item
	// newest is the id of the item that was admitted last.
	newest string
}

func takeSnapshot(ctx context.Context, api *client.Client, name string, before *snapshot) (snapshot, error) {
	now := snapshot{items: map[string]client.Item{}}
	// An item can be admitted and land between two looks, and is then among the newest but not the live.
	for item, err := range api.Items(ctx, name, client.ItemFilter{NewestFirst: true}) {
		if err != nil {
			return now, err
		}
		if now.newest = cmp.Or(now.newest, item.ID); before == nil || item.ID == before.newest {
			break
		}
		now.items[item.ID] = item
	}
	for item, err := range api.Items(ctx, name, client.ItemFilter{Closed: new(false)}) {
		if err != nil {
			return now, err
		}
		now.items[item.ID] = item
	}
	var err error
	for id, was := range valueOf(before).items {
		if _, listed := now.items[id]; !listed && !was.Closed {
			if now.items[id], err = api.Item(ctx, name, id); err != nil {
				return now, err
			}
		}
	}
	now.queue, err = api.Queue(ctx, name)
	return now, err
}

func (s snapshot) line() []client.Item {
	line := []client.Item{}
	for _, item := range s.items {
		if item.State.InLine() {
			line = append(line, item)
		}
	}
	slices.SortFunc(line, byPosition)
	return line
}

// since lists what has changed. An item that has only moved up the line has not.
func (s snapshot) since(before snapshot) []update {
	var updates []update
	now, was := s.queue, before.queue
	if queueState(now) != queueState(was) || now.Health != was.Health || !slices.Equal(now.Notices, was.Notices) {
		updates = append(updates, update{Queue: &now})
	}
	for _, item := range slices.SortedFunc(maps.Values(s.items), byPosition) {
		if old := before.items[item.ID]; old.State != item.State || old.Priority != item.Priority || itemNote(old) != itemNote(item) {
			updates = append(updates, update{Item: &item})
		}
	}
	return updates
}

// byPosition puts items that are out of line first, in the order in which they left it.
func byPosition(a, b client.Item) int {
	return cmp.Or(cmp.Compare(valueOf(a.Position), valueOf(b.Position)), a.UpdatedAt.Compare(b.UpdatedAt), cmp.Compare(a.ID, b.ID))
}
