package graph

import (
	"context"

	"github.com/interlock-mq/interlock/commands"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/graph/model"
)

func breakGlassModel(glass *queue.BrokenGlass) *model.BreakGlass {
	if glass == nil {
		return nil
	}
	return &model.BreakGlass{Actor: glass.Actor, Reason: glass.Reason, At: glass.At, Target: glass.Target, Revision: string(glass.Revision), Missing: glass.Missing}
}

func (r mutations) BreakGlass(ctx context.Context, input model.BreakGlassInput) (*model.ItemPayload, error) {
	return r.changeItem(ctx, input.Queue, input.Item, func(id queue.ItemID) (commands.QueueOutcome, error) {
		return r.Commands.BreakGlass(ctx, request(ctx, input.IdempotencyKey), input.Queue, queue.BreakGlass{Item: id, Reason: input.Reason})
	})
}
