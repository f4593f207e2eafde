// Package outgoing sends events to outgoing webhooks. Each has a worker and a stored cursor of its own, which moves
// only once the receiver has accepted an event. Nothing here follows the read models, so a replay sends nothing.
package outgoing

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/sourcegraph/conc"

	"github.com/interlock-mq/interlock/commands"
	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/webhook"
	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/scm/egress"
)

// retryInterval is the pause after trouble on our own side.
const retryInterval = 2 * time.Second

// Source is the events that a subscription's tenant may see.
type Source interface {
	// Follow passes handle each event after a cursor until either fails. The zero cursor is the subscription's creation.
	Follow(ctx context.Context, s webhook.Subscription, after webhook.Cursor, handle func(webhook.Envelope) error) error
	// Find returns an event by its id. The position is a hint, and may be empty.
	Find(ctx context.Context, tenant, id, position string) (webhook.Envelope, error)
	// Touches reports whether the changes that an event concerns are in the subscription's paths.
	Touches(ctx context.Context, s webhook.Subscription, e webhook.Envelope, concern webhook.Concern) (bool, error)
}

// Store holds cursors and attempts, by the subscription's id.
type Store interface {
	Progress(ctx context.Context, id string) (webhook.Progress, error)
	Record(ctx context.Context, id string, progress *webhook.Progress, attempt *webhook.Delivery) error
	List(ctx context.Context, id string) ([]webhook.Delivery, error)
	Forget(ctx context.Context, id string) error
}

// Options are what a Courier works with.
type Options struct {
	Commands *commands.Service
	Source   Source
	Store    Store
	Tenants  egress.Tenants
	// Allowed are the private networks that may be reached.
	Allowed []netip.Prefix
	// Timeout bounds one attempt.
	Timeout time.Duration
	// PublicURL is the dashboard's address, or empty.
	PublicURL string
	Logger    *slog.Logger
}

// Courier delivers to every outgoing webhook.
type Courier struct {
	Options
	transports *egress.Transports

	mu      sync.Mutex
	workers map[string]*worker
}

// New makes a Courier, which sends only what it is asked to until Run.
func New(options Options) *Courier {
	open := func(tenant access.Tenant) *http.Transport { return newTransport(options.Allowed, tenant) }
	return &Courier{Options: options, transports: &egress.Transports{Tenants: options.Tenants, Open: open}, workers: map[string]*worker{}}
}

// Run keeps a worker running for each subscription, until ctx ends.
func (c *Courier) Run(ctx context.Context) {
	defer c.transports.CloseIdleConnections()
	// It may be run again, when this replica is chosen again.
	defer c.staff(ctx, webhook.Subscriptions{}, nil)
	var running conc.WaitGroup
	defer running.Wait()
	for ctx.Err() == nil {
		all, changed, err := c.Commands.WatchOutgoingWebhooks(ctx)
		var again <-chan time.Time
		if err == nil {
			c.staff(ctx, all, &running)
		} else if ctx.Err() == nil {
			c.Logger.Error("the webhooks cannot be listed", "error", err)
			again = time.After(retryInterval)
		}
		select {
		case <-changed:
		case <-again:
		case <-ctx.Done():
		}
	}
}

func (c *Courier) staff(ctx context.Context, all webhook.Subscriptions, running *conc.WaitGroup) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, w := range c.workers {
		if _, exists := all.ByID.Get(id); !exists {
			w.dismiss(errDeleted)
			delete(c.workers, id)
		}
	}
	for id, s := range all.ByID.All() {
		if c.workers[id] == nil {
			own, dismiss := context.WithCancelCause(ctx)
			w := &worker{Courier: c, subscription: s, dismiss: dismiss, mended: make(chan time.Time, 1)}
			c.workers[id] = w
			running.Go(func() { w.run(own) })
		}
	}
}

// Ping sends a test message now, even to a webhook that is paused.
func (c *Courier) Ping(ctx context.Context, s webhook.Subscription, actor string) (webhook.Delivery, error) {
	payload, err := json.Marshal(s.Identity)
	if err != nil {
		return webhook.Delivery{}, err
	}
	return c.sendByHand(ctx, s, webhook.Envelope{
		ID: uuid.NewString(), Event: webhook.PingEvent, At: time.Now().UTC(), Actor: actor, Payload: payload,
		Position: eventstore.Start.String(), Cause: "ping_webhook",
	})
}

// Redeliver sends an event now, out of turn and under its own id. The cursor does not move.
func (c *Courier) Redeliver(ctx context.Context, s webhook.Subscription, eventID string) (webhook.Delivery, error) {
	if err := webhook.CheckEventID(eventID); err != nil {
		return webhook.Delivery{}, err
	}
	attempts, err := c.Store.List(ctx, s.ID)
	if err != nil {
		return webhook.Delivery{}, err
	}
	var position string
	for _, attempt := range attempts {
		if attempt.EventID == eventID {
			position = attempt.Position
		}
	}
	e, err := c.Source.Find(ctx, s.Tenant, eventID, position)
	if err != nil {
		return webhook.Delivery{}, err
	}
	return c.sendByHand(ctx, s, e)
}

// sendByHand ends the worker's pause if the receiver proves to be back.
func (c *Courier) sendByHand(ctx context.Context, s webhook.Subscription, e webhook.Envelope) (webhook.Delivery, error) {
	delivery, _ := c.send(ctx, s, e)
	err := c.Store.Record(ctx, s.ID, nil, &delivery)
	c.mu.Lock()
	defer c.mu.Unlock()
	if w := c.workers[s.ID]; w != nil && delivery.Failure == "" {
		select {
		case <-w.mended:
		default:
		}
		w.mended <- time.Now()
	}
	return delivery, err
}
