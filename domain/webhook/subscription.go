// Package webhook decides about outgoing webhooks: who subscribes to what, what they are sent, and where it may go.
package webhook

import (
	"slices"
	"strings"
	"time"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/keyed"
	"github.com/interlock-mq/interlock/domain/text"
)

// Stream holds the subscriptions of every tenant.
const Stream = "interlock-webhooks"

// RotationGrace is how long a secret goes on signing beside the one that replaced it.
const RotationGrace = 24 * time.Hour

// Format is the shape of what a webhook is sent.
type Format string

// The formats.
const (
	JSON  Format = "JSON"
	Slack Format = "SLACK"
)

// Settings are all that can be changed about a subscription.
type Settings struct {
	// Host is the receiver's host. The rest of its URL may be a secret, and is never in the log.
	Host string `json:"host"`
	// URLRef names the URL in the encrypted store.
	URLRef string `json:"urlRef"`
	// SecretRef names the signing secret there.
	SecretRef string `json:"secretRef"`
	// Format is the shape of the body.
	Format Format `json:"format"`
	// On holds the nouns and whole names of the events that are sent.
	On []string `json:"on,omitempty"`
	// Queue is the only queue whose events are sent.
	Queue string `json:"queue,omitempty"`
	// Paths are patterns, one of which a change must touch.
	Paths []string `json:"paths,omitempty"`
	// Owners are names from CODEOWNERS, one of whose paths a change must touch.
	Owners []string `json:"owners,omitempty"`
	// Paused keeps events waiting.
	Paused bool `json:"paused,omitempty"`
	// Skip is the id of an event that is passed over.
	Skip string `json:"skip,omitempty"`
}

// Identity says which subscription an event is about.
type Identity struct {
	// ID is the webhook's id. A later one of the same name has another.
	ID string `json:"id"`
	// Name is the webhook's name.
	Name string `json:"name"`
}

// Created starts an outgoing webhook, which is sent what follows this event.
type Created struct {
	Identity
	// Tenant is the tenant whose events are sent.
	Tenant string `json:"tenant"`
	Settings
}

// Changed gives an outgoing webhook's settings from now on.
type Changed struct {
	Identity
	Settings
}

// Deleted ends an outgoing webhook.
type Deleted struct{ Identity }

func (Created) EventName() string { return "webhook.created" }
func (Changed) EventName() string { return "webhook.changed" }
func (Deleted) EventName() string { return "webhook.deleted" }

// Events are the events of Stream.
var Events = event.NewCatalog(Created{}, Changed{}, Deleted{})

// Subscription is an outgoing webhook.
type Subscription struct {
	Identity
	Settings
	Tenant, CreatedBy    string
	CreatedAt, ChangedAt time.Time
	// FormerSecretRef is the secret that was replaced at RotatedAt.
	FormerSecretRef string
	RotatedAt       time.Time
}

// Refs names all that the encrypted store holds for it.
func (s Subscription) Refs() []string {
	return slices.DeleteFunc([]string{s.URLRef, s.SecretRef, s.FormerSecretRef}, func(ref string) bool { return ref == "" })
}

// Subscriptions are those in force, by id.
type Subscriptions struct {
	ByID keyed.Map[string, Subscription]
}

// Fold applies one event.
func Fold(all Subscriptions, e event.Event) Subscriptions {
	switch p := e.Payload.(type) {
	case Created:
		all.ByID = all.ByID.With(p.ID, Subscription{
			Identity: p.Identity, Settings: p.Settings, Tenant: p.Tenant, CreatedBy: e.Actor, CreatedAt: e.At, ChangedAt: e.At,
		})
	case Changed:
		changed, _ := all.ByID.Get(p.ID)
		if p.SecretRef != changed.SecretRef {
			changed.FormerSecretRef, changed.RotatedAt = changed.SecretRef, e.At
		}
		changed.Settings, changed.ChangedAt = p.Settings, e.At
		all.ByID = all.ByID.With(p.ID, changed)
	case Deleted:
		all.ByID = all.ByID.Without(p.ID)
	}
	return all
}

// Of lists a tenant's subscriptions by name.
func (all Subscriptions) Of(tenant string) (owned []Subscription) {
	for _, s := range all.ByID.All() {
		if s.Tenant == tenant {
			owned = append(owned, s)
		}
	}
	slices.SortFunc(owned, func(a, b Subscription) int { return strings.Compare(a.Name, b.Name) })
	return owned
}

// Named finds one of a tenant's subscriptions.
func (all Subscriptions) Named(tenant, name string) (Subscription, error) {
	for _, s := range all.Of(tenant) {
		if s.Name == name {
			return s, nil
		}
	}
	return Subscription{}, fault.New(fault.NotFound, "there is no webhook named %q", text.Clip(name, 80)).Try("interlock webhook list")
}
