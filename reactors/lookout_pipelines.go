package reactors

import (
	"context"
	"slices"

	"github.com/interlock-mq/interlock/commands"
	"github.com/interlock-mq/interlock/domain/pipeline"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/repository"
)

const defineCause = "read_pipelines"

// retire ends the pipelines of queues that have been archived.
func (l *lookout) retire(ctx context.Context, state repository.State, active []commands.QueueAt) error {
	for _, name := range state.Queues() {
		if slices.ContainsFunc(active, func(q commands.QueueAt) bool { return q.Name == name }) {
			continue
		}
		if _, err := l.record(ctx, defineCause, repository.Retire{Queue: name}); err != nil {
			return err
		}
	}
	return nil
}

// catchUp offers the recorded pipelines what their queues did before this process began to listen. It comes before the
// first reading of files, so that a pipeline which is new never hears old events.
func (l *lookout) catchUp(ctx context.Context, state repository.State, queues []commands.QueueAt) error {
	for _, q := range queues {
		if _, known := l.offered[q.Name]; known {
			continue
		}
		heard, _ := state.HeardUntil(q.Name)
		if err := l.Commands.OfferEvents(ctx, q, heard); err != nil {
			return err
		}
		l.offered[q.Name] = q.Revision
	}
	return nil
}

// offer passes on the queues' new events. Those of a landing wait for the look that brings its pipelines.
func (l *lookout) offer(ctx context.Context, queues []commands.QueueAt) error {
	for _, q := range queues {
		if l.wanted && l.readAt[q.Name] != q.Head {
			continue
		}
		if err := l.Commands.OfferEvents(ctx, q, l.offered[q.Name]); err != nil {
			return err
		}
		l.offered[q.Name] = q.Revision
	}
	return nil
}

// define reads the pipelines of each target that has moved. It comes before the move is recorded, so that a commit
// which brings a pipeline also starts it.
func (l *lookout) define(ctx context.Context, state repository.State, look repository.Look, queues []commands.QueueAt) error {
	for _, q := range queues {
		head := look.Tips[q.Remote.TargetRef()]
		if head == "" || head == l.readAt[q.Name] {
			continue
		}
		readings, err := l.read(ctx, state, q, head)
		if err != nil {
			return remoteError{err}
		}
		command := repository.Define{Of: look.Of, Queue: q.Name, Target: q.Remote.Target, Head: head, ListedAt: look.At, Readings: readings, Heard: l.offered[q.Name]}
		for !state.Defines(q.Name, readings) {
			outcome, err := l.record(ctx, defineCause, command)
			if state = outcome.State; err != nil {
				return err
			}
			if len(outcome.Events) == 0 && !state.Defines(q.Name, readings) {
				return errOutdated
			}
		}
		l.readAt[q.Name] = head
	}
	return nil
}

func (l *lookout) read(ctx context.Context, state repository.State, q commands.QueueAt, head repo.CommitID) ([]pipeline.Reading, error) {
	files, err := l.Git.Files(ctx, q.Remote, head, pipeline.Wanted())
	readings := pipeline.ReadAll(files, repository.Triggers())
	for i := 0; err == nil && i < len(readings); i++ {
		if readings[i].Problem != "" && !state.Knows(q.Name, readings[i]) {
			readings[i].Commit, err = l.Git.LastChange(ctx, q.Remote, head, readings[i].File)
		}
	}
	return readings, err
}

// landedBy maps the commits that queues have put on their targets, or are about to, to the revisions that they carry.
func landedBy(queues []commands.QueueAt) map[repo.CommitID]repo.CommitID {
	landed := map[repo.CommitID]repo.CommitID{}
	for _, q := range queues {
		for revision, landing := range q.Landed.All() {
			if !landing.Carried {
				landed[landing.As] = revision
			}
		}
		for _, candidate := range q.Candidates {
			for _, step := range candidate.Steps {
				landed[step.Commit] = step.Revision
			}
		}
	}
	return landed
}
