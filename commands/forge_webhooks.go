package commands

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/queue"
)

// webhookURL is empty when the server has no public address.
func (s *Service) webhookURL(state queue.State) string {
	if s.ports.PublicURL == "" {
		return ""
	}
	if state.Tenant != access.DefaultTenant {
		return s.ports.PublicURL + "/webhooks/" + state.Tenant + "/" + state.Name
	}
	return s.ports.PublicURL + "/webhooks/" + state.Name
}

// webhookSecret is derived, so that there is nothing to store, and one queue's says nothing of another's.
func (s *Service) webhookSecret(state queue.State) string {
	mac := hmac.New(sha256.New, s.ports.WebhookKey)
	mac.Write([]byte("webhook " + state.ID))
	return hex.EncodeToString(mac.Sum(nil))
}

// ReadDelivery verifies a webhook's call. A queue that does not exist answers as a wrong signature does.
func (s *Service) ReadDelivery(ctx context.Context, key queue.Key, header http.Header, body []byte) (forge.Delivery, error) {
	known := s.queues.held(key.Stream())
	if known == nil || known.State.Key != key || !known.State.OnForge() {
		return forge.Delivery{}, forge.ErrForgedDelivery
	}
	adapter, err := s.ports.Forges.Open(ctx, known.State.Remote)
	if err != nil {
		// The caller has proved nothing yet, and the error names the queue's secret. The queue's own reads report it.
		return forge.Delivery{}, forge.ErrForgedDelivery
	}
	return adapter.ReadDelivery(header, body, s.webhookSecret(known.State))
}
