package commands

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/webhook"
	"github.com/interlock-mq/interlock/eventstore"
)

// OutgoingChange is what a caller asks of an outgoing webhook. The Amendment's host and refs are filled in here.
type OutgoingChange struct {
	webhook.Amendment
	URL          *string
	RotateSecret bool
}

// OutgoingOutcome is an outgoing webhook after a change. Secret is empty unless it is new.
type OutgoingOutcome struct {
	Position     eventstore.Position
	Subscription webhook.Subscription
	Secret       string
}

// webhookVault keeps URLs and signing secrets apart from the secrets that users name. No tenant has a colon in its name.
func webhookVault(tenant string) string { return "webhooks:" + tenant }

// CreateOutgoingWebhook subscribes a URL to the events from now on.
func (s *Service) CreateOutgoingWebhook(ctx context.Context, caller access.Caller, name, url string, wanted webhook.Amendment) (OutgoingOutcome, error) {
	tenant, err := s.Tenant(ctx, caller.Tenant)
	if err != nil {
		return OutgoingOutcome{}, err
	}
	identity := webhook.Identity{ID: uuid.NewString(), Name: name}
	return s.amendOutgoing(ctx, Request{Caller: caller}, name, "create_webhook", OutgoingChange{wanted, &url, true},
		func(all webhook.Subscriptions, wanted webhook.Amendment) ([]event.Payload, error) {
			return all.Create(tenant, identity, wanted)
		})
}

// SetOutgoingWebhook changes a webhook. Its cursor stays where it is.
func (s *Service) SetOutgoingWebhook(ctx context.Context, caller access.Caller, name string, change OutgoingChange) (OutgoingOutcome, error) {
	before, err := s.OutgoingWebhook(ctx, caller, name)
	if err != nil {
		return OutgoingOutcome{}, err
	}
	if stored, err := s.ports.Secrets.Get(ctx, webhookVault(caller.Tenant), before.URLRef); err == nil && change.URL != nil && *change.URL == string(stored) {
		change.URL = nil
	}
	return s.amendOutgoing(ctx, Request{Caller: caller}, name, "set_webhook", change,
		func(all webhook.Subscriptions, wanted webhook.Amendment) ([]event.Payload, error) {
			current, err := all.Named(caller.Tenant, name)
			if err != nil {
				return nil, err
			}
			return current.Change(wanted)
		})
}

// DeleteOutgoingWebhook ends a webhook. What it has not been sent is never sent.
func (s *Service) DeleteOutgoingWebhook(ctx context.Context, request Request, name string) (OutgoingOutcome, error) {
	return s.amendOutgoing(ctx, request, name, "delete_webhook", OutgoingChange{},
		func(all webhook.Subscriptions, _ webhook.Amendment) ([]event.Payload, error) {
			return all.Delete(request.Caller.Tenant, name)
		})
}

// amendOutgoing stores new secrets under new names before it appends, so that the event alone puts them in force.
func (s *Service) amendOutgoing(
	ctx context.Context, request Request, name, cause string, change OutgoingChange,
	decide func(webhook.Subscriptions, webhook.Amendment) ([]event.Payload, error),
) (result OutgoingOutcome, err error) {
	if err := request.Caller.Require(access.Administer); err != nil {
		return result, err
	}
	tenant, wanted, fresh := request.Caller.Tenant, change.Amendment, map[string]string{}
	if change.URL != nil {
		if wanted.Host, err = webhook.HostOf(*change.URL); err != nil {
			return result, err
		}
		wanted.URLRef = uuid.NewString()
		fresh[wanted.URLRef] = *change.URL
	}
	if change.RotateSecret {
		key := make([]byte, 32)
		rand.Read(key)
		wanted.SecretRef, result.Secret = uuid.NewString(), "whsec_"+base64.StdEncoding.EncodeToString(key)
		fresh[wanted.SecretRef] = result.Secret
	}
	var before webhook.Subscription
	outcome, err := s.outgoing.update(ctx, webhook.Stream, request.shared(), cause, func(all webhook.Subscriptions, _ event.Stamp) ([]event.Payload, error) {
		before, _ = all.Named(tenant, name)
		events, err := decide(all, wanted)
		for ref, value := range fresh {
			if err == nil {
				err = s.ports.Secrets.Put(ctx, webhookVault(tenant), ref, []byte(value))
			}
		}
		return events, err
	})
	if err != nil {
		return OutgoingOutcome{}, err
	}
	result.Position = outcome.Position
	result.Subscription, _ = outcome.State.Named(tenant, name)
	for _, ref := range before.Refs() {
		if slices.Contains(result.Subscription.Refs(), ref) {
			continue
		}
		if _, err := s.ports.Secrets.Delete(ctx, webhookVault(tenant), ref); err != nil {
			s.ports.Logger.Warn("a webhook's old secret was not deleted", "webhook", name, "error", err)
		}
	}
	return result, nil
}

// OutgoingWebhooks lists those of the caller's tenant.
func (s *Service) OutgoingWebhooks(ctx context.Context, caller access.Caller) ([]webhook.Subscription, error) {
	if err := caller.Require(access.Administer); err != nil {
		return nil, err
	}
	all, _, err := s.WatchOutgoingWebhooks(ctx)
	return all.Of(caller.Tenant), err
}

// OutgoingWebhook finds one by name.
func (s *Service) OutgoingWebhook(ctx context.Context, caller access.Caller, name string) (webhook.Subscription, error) {
	if err := caller.Require(access.Administer); err != nil {
		return webhook.Subscription{}, err
	}
	all, _, err := s.WatchOutgoingWebhooks(ctx)
	if err != nil {
		return webhook.Subscription{}, err
	}
	return all.Named(caller.Tenant, name)
}

// WatchOutgoingWebhooks returns every tenant's, and a channel that is closed when they may have changed.
func (s *Service) WatchOutgoingWebhooks(ctx context.Context) (webhook.Subscriptions, <-chan struct{}, error) {
	return s.outgoing.watch(ctx, webhook.Stream)
}

// OutgoingEndpoint decrypts a webhook's URL, and the secrets that sign for it now.
func (s *Service) OutgoingEndpoint(ctx context.Context, of webhook.Subscription) (url string, secrets []string, err error) {
	var values []string
	for _, ref := range of.Refs() {
		isFormer := ref == of.FormerSecretRef
		if isFormer && time.Since(of.RotatedAt) > webhook.RotationGrace {
			continue
		}
		switch value, err := s.ports.Secrets.Get(ctx, webhookVault(of.Tenant), ref); {
		case err == nil:
			values = append(values, string(value))
		case fault.CodeOf(err) != fault.NotFound && fault.CodeOf(err) != fault.FailedPrecondition:
			return "", nil, fault.New(fault.Unavailable, "the webhook's URL and secret could not be read from the database").Because(err)
		case !isFormer:
			return "", nil, fault.New(fault.FailedPrecondition,
				"the webhook's URL or secret is lost, or was encrypted with another key; run: interlock webhook set %s --url URL --rotate-secret", of.Name)
		}
	}
	return values[0], values[1:], nil
}
