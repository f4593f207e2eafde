package graph

import (
	"context"

	"github.com/interlock-mq/interlock/commands"
	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/webhook"
	"github.com/interlock-mq/interlock/graph/model"
	"github.com/interlock-mq/interlock/projections"
)

// Courier sends to an outgoing webhook on request.
type Courier interface {
	Ping(ctx context.Context, s webhook.Subscription, actor string) (webhook.Delivery, error)
	Redeliver(ctx context.Context, s webhook.Subscription, eventID string) (webhook.Delivery, error)
}

// Deliveries reads what outgoing webhooks have been sent.
type Deliveries interface {
	Status(ctx context.Context, id string) (webhook.Status, error)
	List(ctx context.Context, id string) ([]webhook.Delivery, error)
}

func deliveryModel(d webhook.Delivery) *model.WebhookDelivery {
	return &model.WebhookDelivery{
		EventID: d.EventID, Event: d.Event, Attempt: optional(d.Attempt), At: d.At.UTC(), DurationMs: d.DurationMillis,
		Status: optional(d.Status), Failure: optional(d.Failure),
	}
}

func (r *Resolver) outgoingModel(ctx context.Context, s webhook.Subscription) (*model.OutgoingWebhook, error) {
	status, err := r.Deliveries.Status(ctx, s.ID)
	shown := &model.OutgoingWebhook{
		Name: s.Name, Host: s.Host, Format: s.Format, On: s.On, Queue: optional(s.Queue), Paths: s.Paths, Owners: s.Owners, Paused: s.Paused,
		Failures: status.Failures, CreatedBy: s.CreatedBy, CreatedAt: s.CreatedAt,
	}
	if status.Failures > 0 && !s.Paused {
		shown.NextAttemptAt = new(status.NextAttemptAt.UTC())
	}
	if status.Last != nil {
		shown.LastDelivery = deliveryModel(*status.Last)
	}
	return shown, err
}

func (r queries) OutgoingWebhooks(ctx context.Context) ([]*model.OutgoingWebhook, error) {
	all, err := r.Commands.OutgoingWebhooks(ctx, callerOf(ctx))
	shown := make([]*model.OutgoingWebhook, len(all))
	for i := 0; err == nil && i < len(all); i++ {
		shown[i], err = r.outgoingModel(ctx, all[i])
	}
	return shown, err
}

func (r queries) OutgoingWebhook(ctx context.Context, name string) (*model.OutgoingWebhook, error) {
	s, err := r.Commands.OutgoingWebhook(ctx, callerOf(ctx), name)
	if err != nil {
		return nil, err
	}
	return r.outgoingModel(ctx, s)
}

func (r queries) WebhookDeliveries(ctx context.Context, name string) ([]*model.WebhookDelivery, error) {
	s, err := r.Commands.OutgoingWebhook(ctx, callerOf(ctx), name)
	if err != nil {
		return nil, err
	}
	deliveries, err := r.Deliveries.List(ctx, s.ID)
	return mapped(deliveries, deliveryModel), err
}

// changeOutgoing refuses events and a queue that do not exist, as a subscription of the API does.
func (r mutations) changeOutgoing(
	ctx context.Context, wanted webhook.Amendment, change func() (commands.OutgoingOutcome, error),
) (*model.OutgoingWebhookPayload, error) {
	if err := callerOf(ctx).Require(access.Administer); err != nil {
		return nil, err
	}
	if err := r.Feed.CheckFilter(ctx, projections.EventFilter{Caller: callerOf(ctx), On: wanted.On, Queue: valueOf(wanted.Queue)}); err != nil {
		return nil, err
	}
	outcome, err := change()
	if err != nil {
		return nil, err
	}
	// The secret is shown only once, so a status that cannot be read must not cost the answer.
	shown, _ := r.outgoingModel(ctx, outcome.Subscription)
	return &model.OutgoingWebhookPayload{Position: outcome.Position, Webhook: shown, Secret: optional(outcome.Secret)}, nil
}

func (r mutations) CreateOutgoingWebhook(ctx context.Context, input model.CreateOutgoingWebhookInput) (*model.OutgoingWebhookPayload, error) {
	wanted := webhook.Amendment{Format: valueOf(input.Format), On: input.On, Queue: input.Queue, Paths: input.Paths, Owners: input.Owners}
	return r.changeOutgoing(ctx, wanted, func() (commands.OutgoingOutcome, error) {
		return r.Commands.CreateOutgoingWebhook(ctx, callerOf(ctx), input.Name, input.URL, wanted)
	})
}

func (r mutations) SetOutgoingWebhook(ctx context.Context, input model.SetOutgoingWebhookInput) (*model.OutgoingWebhookPayload, error) {
	change := commands.OutgoingChange{URL: input.URL, RotateSecret: valueOf(input.RotateSecret), Amendment: webhook.Amendment{
		Format: valueOf(input.Format), On: input.On, Queue: input.Queue, Paths: input.Paths, Owners: input.Owners,
		Paused: input.Paused, Skip: input.SkipEvent,
	}}
	return r.changeOutgoing(ctx, change.Amendment, func() (commands.OutgoingOutcome, error) {
		return r.Commands.SetOutgoingWebhook(ctx, callerOf(ctx), input.Name, change)
	})
}

func (r mutations) DeleteOutgoingWebhook(ctx context.Context, input model.DeleteOutgoingWebhookInput) (*model.DeleteOutgoingWebhookPayload, error) {
	outcome, err := r.Commands.DeleteOutgoingWebhook(ctx, request(ctx, input.IdempotencyKey), input.Name)
	return &model.DeleteOutgoingWebhookPayload{Position: outcome.Position, Name: input.Name}, err
}

func (r mutations) PingOutgoingWebhook(ctx context.Context, input model.PingOutgoingWebhookInput) (*model.WebhookDeliveryPayload, error) {
	s, err := r.Commands.OutgoingWebhook(ctx, callerOf(ctx), input.Name)
	if err != nil {
		return nil, err
	}
	delivery, err := r.Courier.Ping(ctx, s, callerOf(ctx).Actor)
	return &model.WebhookDeliveryPayload{Delivery: deliveryModel(delivery)}, err
}

func (r mutations) RedeliverEvent(ctx context.Context, input model.RedeliverEventInput) (*model.WebhookDeliveryPayload, error) {
	s, err := r.Commands.OutgoingWebhook(ctx, callerOf(ctx), input.Name)
	if err != nil {
		return nil, err
	}
	delivery, err := r.Courier.Redeliver(ctx, s, input.EventID)
	return &model.WebhookDeliveryPayload{Delivery: deliveryModel(delivery)}, err
}
