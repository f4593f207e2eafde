package client

import "context"

// OutgoingWebhooks lists the outgoing webhooks, by name.
func (c *Client) OutgoingWebhooks(ctx context.Context) ([]OutgoingWebhook, error) {
	data, err := listOutgoingWebhooks(ctx, c.prompt())
	return data.OutgoingWebhooks, err
}

// OutgoingWebhook reads one outgoing webhook.
func (c *Client) OutgoingWebhook(ctx context.Context, name string) (OutgoingWebhook, error) {
	data, err := getOutgoingWebhook(ctx, c.prompt(), name)
	return data.OutgoingWebhook, err
}

// WebhookDeliveries lists an outgoing webhook's latest attempts, newest first.
func (c *Client) WebhookDeliveries(ctx context.Context, name string) ([]WebhookDelivery, error) {
	data, err := listWebhookDeliveries(ctx, c.prompt(), name)
	return data.WebhookDeliveries, err
}

// CreateOutgoingWebhook subscribes a URL to events. It is sent only once, since only the first answer holds the secret:
// after an Error with OutcomeUnknown, rotate the secret.
func (c *Client) CreateOutgoingWebhook(ctx context.Context, input CreateOutgoingWebhookInput) (OutgoingWebhookPayload, error) {
	data, err := createOutgoingWebhook(ctx, c.once(), input)
	return data.CreateOutgoingWebhook, err
}

// SetOutgoingWebhook changes an outgoing webhook. A nil list stays as it is, and an empty one is cleared.
// It is sent only once, since a second rotation would end the secret that the receiver still has.
func (c *Client) SetOutgoingWebhook(ctx context.Context, input SetOutgoingWebhookInput) (OutgoingWebhookPayload, error) {
	data, err := setOutgoingWebhook(ctx, c.once(), input)
	return data.SetOutgoingWebhook, err
}

// DeleteOutgoingWebhook ends an outgoing webhook.
func (c *Client) DeleteOutgoingWebhook(ctx context.Context, input DeleteOutgoingWebhookInput) (DeleteOutgoingWebhookPayload, error) {
	input.IdempotencyKey = keyOrRandom(input.IdempotencyKey)
	data, err := deleteOutgoingWebhook(ctx, c.prompt(), input)
	return data.DeleteOutgoingWebhook, err
}

// PingOutgoingWebhook sends a test message. A receiver's failure is in the delivery, and is no error.
func (c *Client) PingOutgoingWebhook(ctx context.Context, input PingOutgoingWebhookInput) (WebhookDeliveryPayload, error) {
	data, err := pingOutgoingWebhook(ctx, c.once(), input)
	return data.PingOutgoingWebhook, err
}

// RedeliverEvent sends an event out of turn. A receiver's failure is in the delivery, and is no error.
func (c *Client) RedeliverEvent(ctx context.Context, input RedeliverEventInput) (WebhookDeliveryPayload, error) {
	data, err := redeliverEvent(ctx, c.once(), input)
	return data.RedeliverEvent, err
}
