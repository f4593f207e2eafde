package graph

import (
	"context"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/graph/model"
	"github.com/interlock-mq/interlock/projections"
)

func (r queries) Projections(ctx context.Context) ([]*model.Projection, error) {
	if err := callerOf(ctx).Require(access.AdministerSite); err != nil {
		return nil, err
	}
	statuses, _ := r.Reader.Status()
	return mapped(statuses, projectionOf), nil
}

func projectionOf(s projections.Status) *model.Projection {
	shown := &model.Projection{Name: s.Name, Version: s.Version, State: s.Condition, Position: s.Position, Events: s.Events, Error: optional(s.Error)}
	if s.Rebuild != nil {
		shown.Rebuild = &model.Rebuild{Events: s.Rebuild.Events, Total: s.Rebuild.Total}
	}
	return shown
}

func (r mutations) ReplayProjections(ctx context.Context, input model.ReplayProjectionsInput) (*model.ReplayProjectionsPayload, error) {
	if err := callerOf(ctx).Require(access.AdministerSite); err != nil {
		return nil, err
	}
	statuses, err := r.Reader.Replay(ctx, input.Names)
	if err != nil {
		return nil, err
	}
	return &model.ReplayProjectionsPayload{Projections: mapped(statuses, projectionOf)}, nil
}
