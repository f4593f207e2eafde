package client

import (
	"context"
	"iter"
	"strings"

	"github.com/Khan/genqlient/graphql"
)

// LogStart is the position before every event.
const LogStart = "00000000000000000000000000000000"

// EventFilter selects events. The zero value selects all.
type EventFilter struct {
	// On holds nouns, such as item, and whole names, such as item.completed.
	On    []string
	Queue string
	// After is the position of the last event that is not wanted.
	After string
}

// PastEvents lists events in the order of the log, up to its present end.
func (c *Client) PastEvents(ctx context.Context, filter EventFilter) iter.Seq2[Event, error] {
	return paged(func(first int, after *string) ([]Event, pageEnd, error) {
		if after == nil {
			after = nullIfZero(filter.After)
		}
		data, err := listEvents(ctx, c.prompt(), filter.On, nullIfZero(filter.Queue), first, after)
		return data.Events.Nodes, data.Events.PageInfo, err
	})
}

// Events yields events in the order of the log as they happen, with no gap and no repeat however often it has to
// reconnect. Without filter.After it starts at the log's present end. It ends only with an error.
func (c *Client) Events(ctx context.Context, filter EventFilter, reconnection Reconnection) iter.Seq2[Event, error] {
	return subscribe(ctx, c, reconnection, func() source[followEventsResponse, Event] {
		return &eventSource{filter}
	})
}

// eventSource moves After along.
type eventSource struct{ EventFilter }

func (s *eventSource) request(ctx context.Context, c *Client) (_ *graphql.Request, err error) {
	// The server would start at its end by itself, but a break before the first event would then leave a gap.
	if s.After == "" {
		s.After, err = c.LogEnd(ctx)
	}
	return &graphql.Request{Query: followEvents_Operation, Variables: __followEventsInput{s.On, nullIfZero(s.Queue), s.After}}, err
}

func (s *eventSource) take(_ context.Context, _ *Client, response followEventsResponse) (Event, bool, error) {
	s.After = response.Events.Position
	return response.Events, true, nil
}

func (s *eventSource) ended(after string) { s.After = max(strings.ToLower(s.After), after) }

// LogEnd returns the position of the log's last event.
func (c *Client) LogEnd(ctx context.Context) (string, error) {
	projections, err := c.Projections(ctx)
	if err != nil {
		return "", err
	}
	// The read models are rarely more than a few events short of it.
	end := LogStart
	for _, projection := range projections {
		end = max(end, projection.Position)
	}
	for more := true; more; {
		data, err := skipEvents(ctx, c.prompt(), end)
		if err != nil {
			return "", err
		}
		page := data.Events.PageInfo
		if more = page.HasNextPage && page.EndCursor != nil; page.EndCursor != nil {
			end = *page.EndCursor
		}
	}
	return end, nil
}

// Projections reads where each read model stands.
func (c *Client) Projections(ctx context.Context) ([]Projection, error) {
	data, err := listProjections(ctx, c.prompt())
	return data.Projections, err
}

// ReplayProjections starts rebuilding read models from the log, and does not wait for them.
func (c *Client) ReplayProjections(ctx context.Context, input ReplayProjectionsInput) (ReplayProjectionsPayload, error) {
	data, err := replayProjections(ctx, c.prompt(), input)
	return data.ReplayProjections, err
}
