package server

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/webhook"
	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/projections"
	"github.com/interlock-mq/interlock/scm/git"
)

// outgoingSource gives outgoing webhooks the events that the API gives an admin, since only an admin can make one.
type outgoingSource struct {
	log    eventstore.Log
	feed   *projections.Feed
	reader projections.Reader
	git    *git.Client
}

func asAdminOf(tenant string) projections.EventFilter {
	return projections.EventFilter{Caller: access.Caller{Tenant: tenant, Role: access.Admin}}
}

func envelopeOf(e *projections.Event) webhook.Envelope {
	envelope := webhook.Envelope{
		ID: e.ID.String(), Event: e.Type, At: e.At, Actor: e.Actor, Payload: e.Data, Position: e.Position.String(), Cause: e.Cause,
	}
	if e.Queue != "" {
		envelope.Queue = &e.Queue
	}
	if e.Remote.URL != "" {
		envelope.Repo = &e.Remote.URL
	}
	return envelope
}

func (o outgoingSource) Follow(ctx context.Context, s webhook.Subscription, after webhook.Cursor, handle func(webhook.Envelope) error) error {
	position, err := o.locate(ctx, s, after)
	if err != nil {
		return err
	}
	stream, err := o.feed.Events(ctx, asAdminOf(s.Tenant), &position)
	if err == nil {
		_, err = stream(ctx, func(e *projections.Event) error { return handle(envelopeOf(e)) })
	}
	return err
}

// locate finds a cursor in this log. After a move its event has another position, and after a restore it may be gone:
// then its place is before the first event that is as new.
func (o outgoingSource) locate(ctx context.Context, s webhook.Subscription, cursor webhook.Cursor) (eventstore.Position, error) {
	if stored, found, err := o.at(ctx, cursor.Position, cursor.EventID); found || err != nil {
		return stored.Position, err
	}
	position, err := o.creationOf(ctx, s)
	if err != nil || cursor.EventID == "" {
		return position, err
	}
	older := true
	for e, err := range o.feed.Past(ctx, asAdminOf(s.Tenant), position) {
		if err != nil {
			return position, err
		}
		if e.ID.String() == cursor.EventID {
			return e.Position, nil
		}
		if older = older && e.At.Before(cursor.At); older {
			position = e.Position
		}
	}
	return position, nil
}

// at reports whether the event at a position, which may be empty, has an id.
func (o outgoingSource) at(ctx context.Context, position, id string) (stored eventstore.Recorded, found bool, err error) {
	if parsed, malformed := eventstore.ParsePosition(position); malformed == nil {
		stored, found, err = o.log.At(ctx, parsed)
	}
	return stored, found && stored.ID.String() == id, err
}

func (o outgoingSource) creationOf(ctx context.Context, s webhook.Subscription) (eventstore.Position, error) {
	for stored, err := range o.log.ReadStream(ctx, webhook.Stream, eventstore.NoStream) {
		var about webhook.Identity
		if err == nil {
			err = json.Unmarshal(stored.Data, &about)
		}
		if err != nil || about.ID == s.ID {
			return stored.Position, err
		}
	}
	return eventstore.Start, fmt.Errorf("the log does not have the creation of the webhook %s", s.Name)
}

func (o outgoingSource) Find(ctx context.Context, tenant, id, position string) (webhook.Envelope, error) {
	filter := asAdminOf(tenant)
	stored, found, err := o.at(ctx, position, id)
	if err != nil {
		return webhook.Envelope{}, err
	}
	if !found {
		for stored, err = range o.log.ReadAll(ctx, eventstore.Start) {
			if found = stored.ID.String() == id; found || err != nil {
				break
			}
		}
	}
	var e *projections.Event
	if found && err == nil {
		e, err = o.feed.Open(ctx, stored)
	}
	if err != nil {
		return webhook.Envelope{}, err
	}
	if !found || !filter.Matches(e) {
		return webhook.Envelope{}, fault.New(fault.NotFound, "no event has the id %s", id).Try("a ping is not an event, and cannot be sent again")
	}
	return envelopeOf(e), nil
}
