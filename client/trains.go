package client

import (
	"context"
	"iter"
	"reflect"
	"slices"

	"github.com/Khan/genqlient/graphql"
)

// Trains yields a queue as it is, and then after each decision. The picture after a reconnection stands for all the
// decisions that were missed: it has the names of their events, and the items that they left changed.
// Read the line of any picture with At. It ends only with an error.
func (c *Client) Trains(ctx context.Context, queue string, reconnection Reconnection) iter.Seq2[Train, error] {
	return subscribe(ctx, c, reconnection, func() source[followTrainResponse, Train] { return &trainSource{queue: queue} })
}

type trainSource struct {
	queue string
	// last is the picture that was yielded last.
	last *Train
}

func (s *trainSource) request(context.Context, *Client) (*graphql.Request, error) {
	return &graphql.Request{Query: followTrain_Operation, Variables: __followTrainInput{s.queue}}, nil
}

// ended has nothing to note, since each connection starts with the present.
func (s *trainSource) ended(string) {}

func (s *trainSource) take(ctx context.Context, c *Client, response followTrainResponse) (train Train, isNew bool, err error) {
	train = response.Train
	switch reconnected := s.last != nil && len(train.Events) == 0; {
	case !reconnected:
	case train.Position == s.last.Position:
		// Health also depends on the server, which may have come back with runners.
		if reflect.DeepEqual(train.Queue, s.last.Queue) {
			return train, false, nil
		}
	default:
		if train.Events, err = s.eventsUpTo(ctx, c, train.Position); err != nil {
			return train, false, err
		}
		before, now := c.At(Moment{Position: s.last.Position}), c.At(Moment{Position: train.Position})
		if train.ChangedItems, err = changedItems(ctx, s.queue, before, now); err != nil {
			return train, false, err
		}
	}
	s.last = &train
	return train, true, nil
}

func (s *trainSource) eventsUpTo(ctx context.Context, c *Client, position string) ([]string, error) {
	var names []string
	for event, err := range c.PastEvents(ctx, EventFilter{Queue: s.queue, After: s.last.Position}) {
		if err != nil || event.Position > position {
			return names, err
		}
		names = append(names, event.Event)
	}
	return names, nil
}

// changedItems lists in order of admission the items that differ between two views, other than by their place in
// line and what is expected of them.
func changedItems(ctx context.Context, queue string, before, now View) ([]Item, error) {
	live, err := Collect(before.Items(ctx, queue, ItemFilter{Closed: new(false)}), 0)
	if err != nil {
		return nil, err
	}
	newest, err := Collect(before.Items(ctx, queue, ItemFilter{NewestFirst: true}), 1)
	if err != nil {
		return nil, err
	}
	unseen := map[string]Item{}
	for _, item := range live {
		unseen[item.ID] = item
	}
	changed, admittedSince := []Item{}, true
	for item, err := range now.Items(ctx, queue, ItemFilter{NewestFirst: true}) {
		if err != nil {
			return nil, err
		}
		if admittedSince = admittedSince && (len(newest) == 0 || item.ID != newest[0].ID); !admittedSince && len(unseen) == 0 {
			break
		}
		was, wasLive := unseen[item.ID]
		was.Position, was.EstimatedLandingAt, was.Suspicion = item.Position, item.EstimatedLandingAt, item.Suspicion
		if admittedSince || wasLive && !reflect.DeepEqual(was, item) {
			changed = append(changed, item)
		}
		delete(unseen, item.ID)
	}
	slices.Reverse(changed)
	return changed, nil
}
