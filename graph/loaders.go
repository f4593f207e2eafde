package graph

import (
	"context"
	"sync"
	"time"

	"github.com/vikstrous/dataloadgen"

	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/projections"
)

// batchWait is how long a load waits for the others of its list.
const batchWait = time.Millisecond

type viewed[K comparable] struct {
	view projections.View
	key  K
}

// batched loads many values of one queue with one query. A key that has no value gives the zero value.
type batched[K comparable, V any] struct {
	loader func() *dataloadgen.Loader[viewed[K], V]
}

func newBatched[K comparable, V any](fetch func(context.Context, projections.View, []K) (map[K]V, error)) batched[K, V] {
	fetchAll := func(ctx context.Context, wanted []viewed[K]) ([]V, []error) {
		keys, found := map[projections.View][]K{}, map[projections.View]map[K]V{}
		for _, one := range wanted {
			keys[one.view] = append(keys[one.view], one.key)
		}
		for view := range keys {
			var err error
			if found[view], err = fetch(ctx, view, keys[view]); err != nil {
				return nil, []error{err}
			}
		}
		return mapped(wanted, func(one viewed[K]) V { return found[one.view][one.key] }), nil
	}
	return batched[K, V]{sync.OnceValue(func() *dataloadgen.Loader[viewed[K], V] {
		return dataloadgen.NewLoader(fetchAll, dataloadgen.WithWait(batchWait))
	})}
}

func (b batched[K, V]) load(ctx context.Context, view projections.View, key K) (V, error) {
	return b.loader().Load(ctx, viewed[K]{view, key})
}

// standing is a queue's state, read once for all the items that ask about it.
type standing struct {
	state    *queue.State
	position projections.Position
	forecast func() queue.Forecast
}

// loaders cache what they load, so they must not outlive one root field of one response.
type loaders struct {
	queues      batched[projections.View, *projections.Queue]
	items       batched[queue.ItemID, *queue.Item]
	reverts     batched[queue.ItemID, *queue.Item]
	timelines   batched[int, []projections.Transition]
	candidates  batched[queue.CandidateID, *projections.Candidate]
	attempts    batched[int, *projections.Candidate]
	evidence    batched[queue.CandidateID, []projections.Results]
	submissions batched[string, *queue.Submission]
	reader      projections.Reader
	standings   sync.Map
}

type loadersKey struct{}

func withLoaders(ctx context.Context, reader projections.Reader) context.Context {
	return context.WithValue(ctx, loadersKey{}, &loaders{
		queues: newBatched(func(ctx context.Context, _ projections.View, views []projections.View) (map[projections.View]*projections.Queue, error) {
			return reader.QueuesOf(ctx, views)
		}),
		items: newBatched(reader.ItemsByID), timelines: newBatched(reader.Timelines), candidates: newBatched(reader.CandidatesByID),
		evidence: newBatched(reader.Evidence), submissions: newBatched(reader.SubmissionsByID), reverts: newBatched(reader.Reverts),
		attempts: newBatched(reader.CandidatesByAttempt), reader: reader,
	})
}

func loadersOf(ctx context.Context) *loaders {
	found, _ := ctx.Value(loadersKey{}).(*loaders)
	return found
}

func (l *loaders) standing(ctx context.Context, view projections.View) (standing, error) {
	stored, _ := l.standings.LoadOrStore(view, sync.OnceValues(func() (standing, error) {
		state, position, err := l.reader.State(ctx, view)
		if err != nil {
			return standing{}, err
		}
		return standing{state, position, sync.OnceValue(state.Forecast)}, nil
	}))
	load, _ := stored.(func() (standing, error))
	return load()
}
