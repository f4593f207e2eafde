package graph

import (
	"context"

	"github.com/interlock-mq/interlock/graph/model"
)

func (r queueResolver) Examination(ctx context.Context, q *model.Queue) (*model.Examination, error) {
	found, position, err := r.Commands.Examine(ctx, callerOf(ctx), q.Name)
	if err != nil {
		return nil, err
	}
	r.Reader.Await(ctx, position)
	return &model.Examination{
		StaleCandidates: found.StaleCandidates, MismatchedItems: found.MismatchedItems, MissingEvidence: found.MissingEvidence,
		ReadModelsLag: r.Reader.Ready(position) != nil,
	}, nil
}
