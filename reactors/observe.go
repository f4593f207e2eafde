package reactors

import (
	"context"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/repository"
)

// observe reads the target, and the refs of items, from the remote.
func (r *reactor) observe(ctx context.Context, state queue.State, items []*queue.Item) (queue.Observation, error) {
	return r.observeBy(ctx, state, items, r.Git.ReadRefs)
}

type refReader func(context.Context, repo.Remote, []string) (map[string]repo.CommitID, error)

func (r *reactor) observeBy(ctx context.Context, state queue.State, items []*queue.Item, read refReader) (queue.Observation, error) {
	refs := []string{state.Remote.TargetRef()}
	for _, item := range items {
		if item.Change.Ref != "" {
			refs = append(refs, item.Change.Ref)
		}
	}
	tips, err := read(ctx, state.Remote, refs)
	observation := queue.Observation{Known: state.Head, Head: tips[refs[0]]}
	if err == nil && observation.Head == "" {
		err = fault.New(fault.FailedPrecondition, "the target %s has been deleted", state.Remote.Target).Try("push %s back to it", state.Head)
	}
	if err == nil {
		observation, err = r.Commands.Compare(ctx, state, observation.Head)
	}
	for _, item := range items {
		if item.Change.Ref != "" {
			observation.Sightings = append(observation.Sightings, queue.Sighting{Item: item.ID, Requeues: item.Requeues, Revision: tips[item.Change.Ref]})
		}
	}
	return observation, r.heard(err)
}

func itemsOf(state queue.State, ids []queue.ItemID) []*queue.Item {
	items := make([]*queue.Item, len(ids))
	for i, id := range ids {
		items[i] = state.Item(id)
	}
	return items
}

// poll finds new pushes and bypasses that nothing else has brought to light.
func (r *reactor) poll(ctx context.Context, state queue.State) error {
	if state.Archived {
		return nil
	}
	if state.Line.Len() > 0 || state.Trouble != nil || state.WatchesTarget() {
		r.idlePoll = r.PollInterval
	}
	if !r.due(r.observedAt.Add(r.idlePoll)) {
		return nil
	}
	observation, err := r.observeBy(ctx, state, state.Watched(), r.watchers.of(repository.Of(state.Settings)).overhear)
	if err == nil {
		_, err = r.record(ctx, "observe_remote", queue.Observe{Observation: observation})
	}
	if err != nil {
		return err
	}
	r.observedAt = time.Now()
	if state.Line.Len() == 0 && !state.WatchesTarget() {
		r.idlePoll = min(2*r.idlePoll, idlePollFactor*r.PollInterval)
	}
	r.due(r.observedAt.Add(r.idlePoll))
	return nil
}

// reconcile observes the remote and records what differs.
func (r *reactor) reconcile(ctx context.Context, state queue.State, items []*queue.Item) (queue.State, error) {
	observation, err := r.observe(ctx, state, items)
	if err != nil {
		return state, err
	}
	return r.record(ctx, "observe_remote", queue.Observe{Observation: observation})
}
