package queuetest

import (
	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/webhook"
)

// TourWebhooks makes, changes and deletes an outgoing webhook.
func (h *History) TourWebhooks(tenant string) {
	var all webhook.Subscriptions
	record := func(cause string, payloads []event.Payload, err error) {
		Must(h.t, err)
		stamp := h.stamp(Operator)
		all = webhook.Fold(all, event.Event{Stamp: stamp, Payload: payloads[0]})
		h.record(webhook.Stream, tenant, cause, stamp, h.Drafts(payloads...))
	}
	identity := webhook.Identity{ID: h.newID().String(), Name: "payments"}
	payloads, err := all.Create(access.Tenant{Name: tenant}, identity, webhook.Amendment{Host: "example.com", URLRef: h.newID().String(), SecretRef: h.newID().String()})
	record("create_webhook", payloads, err)
	payloads, err = all.Of(tenant)[0].Change(webhook.Amendment{
		Format: webhook.Slack, On: []string{"item"}, Paths: []string{"pay"}, Owners: []string{"@acme/payments"},
		Queue: new("main"), Skip: new(h.newID().String()), Paused: new(true),
	})
	record("set_webhook", payloads, err)
	record("delete_webhook", []event.Payload{webhook.Deleted{Identity: identity}}, nil)
}
