package client

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"time"
)

// Moment is the last decision at or before a log position and a time, either of which may be left out.
// The zero value is the present.
type Moment struct {
	Position string
	Time     time.Time
}

// View reads queues as they stood at one moment. Its methods are otherwise those of Client.
type View struct {
	client   *Client
	position *string
	at       *time.Time
}

// At looks back to a moment.
func (c *Client) At(moment Moment) View {
	return View{c, nullIfZero(moment.Position), nullIfZero(moment.Time)}
}

func (v View) noQueue(name string) error {
	if v.position == nil && v.at == nil {
		return noQueue(name)
	}
	return &Error{Code: CodeNotFound, Message: fmt.Sprintf("there was no queue named %.80q then", name), Hint: "interlock events --on queue.created"}
}

// Queue reads a queue.
func (v View) Queue(ctx context.Context, name string) (Queue, error) {
	data, err := getQueue(ctx, v.client.prompt(), name, v.position, v.at)
	if err != nil || data.Queue == nil {
		return Queue{}, cmp.Or(err, v.noQueue(name))
	}
	return *data.Queue, nil
}

// Item reads an item.
func (v View) Item(ctx context.Context, queue, item string) (Item, error) {
	data, err := getItem(ctx, v.client.prompt(), queue, v.position, v.at, item)
	switch {
	case err != nil || data.Queue == nil:
		return Item{}, cmp.Or(err, v.noQueue(queue))
	case data.Queue.Item == nil:
		return Item{}, noItem(queue, item)
	}
	return *data.Queue.Item, nil
}

// Items lists a queue's items.
func (v View) Items(ctx context.Context, queue string, filter ItemFilter) iter.Seq2[Item, error] {
	return paged(func(first int, after *string) ([]Item, pageEnd, error) {
		data, err := listItems(ctx, v.client.prompt(), queue, v.position, v.at,
			filter.States, nullIfZero(filter.Change), filter.Closed, filter.NewestFirst, first, after)
		if err != nil || data.Queue == nil {
			return nil, pageEnd{}, cmp.Or(err, v.noQueue(queue))
		}
		return data.Queue.Items.Nodes, data.Queue.Items.PageInfo, nil
	})
}

// Line lists the items in line.
func (v View) Line(ctx context.Context, queue string) iter.Seq2[Item, error] {
	return paged(func(first int, after *string) ([]Item, pageEnd, error) {
		data, err := listLine(ctx, v.client.prompt(), queue, v.position, v.at, first, after)
		if err != nil || data.Queue == nil {
			return nil, pageEnd{}, cmp.Or(err, v.noQueue(queue))
		}
		return data.Queue.Line.Nodes, data.Queue.Line.PageInfo, nil
	})
}

// CurrentCandidates reads the candidates that are under test, have passed or are being landed, oldest first.
func (v View) CurrentCandidates(ctx context.Context, queue string) ([]TrainCandidate, error) {
	data, err := listCurrentCandidates(ctx, v.client.prompt(), queue, v.position, v.at)
	if err != nil || data.Queue == nil {
		return nil, cmp.Or(err, v.noQueue(queue))
	}
	return data.Queue.CurrentCandidates, nil
}

// Incidents lists a queue's incidents, newest first.
func (v View) Incidents(ctx context.Context, queue string, filter IncidentFilter) iter.Seq2[Incident, error] {
	return paged(func(first int, after *string) ([]Incident, pageEnd, error) {
		data, err := listIncidents(ctx, v.client.prompt(), queue, v.position, v.at, filter.Open, first, after)
		if err != nil || data.Queue == nil {
			return nil, pageEnd{}, cmp.Or(err, v.noQueue(queue))
		}
		return data.Queue.Incidents.Nodes, data.Queue.Incidents.PageInfo, nil
	})
}

// Bypasses lists the moves of a queue's target that Interlock did not make, newest first.
func (v View) Bypasses(ctx context.Context, queue string) iter.Seq2[Bypass, error] {
	return paged(func(first int, after *string) ([]Bypass, pageEnd, error) {
		data, err := listBypasses(ctx, v.client.prompt(), queue, v.position, v.at, first, after)
		if err != nil || data.Queue == nil {
			return nil, pageEnd{}, cmp.Or(err, v.noQueue(queue))
		}
		return data.Queue.Bypasses.Nodes, data.Queue.Bypasses.PageInfo, nil
	})
}
