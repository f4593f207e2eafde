package webhook

import (
	"cmp"
	"net/url"
	"reflect"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/text"
)

// Limits on subscriptions.
const (
	MaxPerTenant  = 100
	maxURLBytes   = 2000
	maxRoutes     = 100
	maxOwnerBytes = 255
)

// Amendment changes settings. What is nil or empty stays as it is, except that an empty list clears one.
type Amendment struct {
	Host, URLRef, SecretRef string
	Format                  Format
	On, Paths, Owners       []string
	Queue, Skip             *string
	Paused                  *bool
}

func (a Amendment) apply(s Settings) Settings {
	s.Host, s.URLRef, s.SecretRef = cmp.Or(a.Host, s.Host), cmp.Or(a.URLRef, s.URLRef), cmp.Or(a.SecretRef, s.SecretRef)
	s.Format = cmp.Or(a.Format, s.Format, JSON)
	s.On, s.Paths, s.Owners = replaced(s.On, a.On), replaced(s.Paths, a.Paths), replaced(s.Owners, a.Owners)
	s.Queue, s.Skip, s.Paused = *cmp.Or(a.Queue, &s.Queue), strings.ToLower(*cmp.Or(a.Skip, &s.Skip)), *cmp.Or(a.Paused, &s.Paused)
	return s
}

func replaced(old, given []string) []string {
	if given == nil {
		return old
	}
	// An empty list reads back from the log as nil.
	return append([]string(nil), given...)
}

// Create decides on a new subscription.
func (all Subscriptions) Create(tenant access.Tenant, identity Identity, wanted Amendment) ([]event.Payload, error) {
	settings := wanted.apply(Settings{})
	if err := cmp.Or(text.CheckName("webhook", identity.Name), settings.check()); err != nil {
		return nil, err
	}
	if _, err := all.Named(tenant.Name, identity.Name); err == nil {
		return nil, fault.New(fault.AlreadyExists, "there is already a webhook named %s", identity.Name).
			Try("change it with: interlock webhook set %s", identity.Name)
	}
	count := len(all.Of(tenant.Name))
	if count >= MaxPerTenant {
		return nil, fault.New(fault.ResourceExhausted, "there are %d webhooks, which is the limit", MaxPerTenant)
	}
	if err := tenant.Allow(access.Webhooks, count+1); err != nil {
		return nil, err
	}
	return []event.Payload{Created{identity, tenant.Name, settings}}, nil
}

// Delete decides on the end of a subscription.
func (all Subscriptions) Delete(tenant, name string) ([]event.Payload, error) {
	current, err := all.Named(tenant, name)
	if err != nil {
		return nil, err
	}
	return []event.Payload{Deleted{current.Identity}}, nil
}

// Change decides on new settings.
func (s Subscription) Change(wanted Amendment) ([]event.Payload, error) {
	settings := wanted.apply(s.Settings)
	if err := settings.check(); err != nil || reflect.DeepEqual(settings, s.Settings) {
		return nil, err
	}
	return []event.Payload{Changed{s.Identity, settings}}, nil
}

func (s Settings) check() error {
	if len(s.Paths)+len(s.Owners) > maxRoutes {
		return fault.New(fault.InvalidArgument, "a webhook may name at most %d paths and owners", maxRoutes)
	}
	for _, pattern := range s.Paths {
		if err := policy.CheckPattern("the webhook", pattern); err != nil {
			return err
		}
	}
	for _, owner := range s.Owners {
		if text.CheckLine("an owner", owner, maxOwnerBytes) != nil || strings.TrimPrefix(owner, "@") == "" || strings.ContainsAny(owner, " \t") {
			return fault.New(fault.InvalidArgument, "%q cannot be an owner", text.Clip(owner, 80)).Try("write it as CODEOWNERS does, such as @acme/payments")
		}
	}
	if s.Skip != "" {
		if err := CheckEventID(s.Skip); err != nil {
			return err
		}
	}
	return queue.CheckFilter(s.Queue, s.On)
}

// CheckEventID accepts a UUID as the envelope spells it.
func CheckEventID(id string) error {
	if parsed, err := uuid.Parse(id); err != nil || parsed.String() != id {
		return fault.New(fault.InvalidArgument, "%q is not an event's id", text.Clip(id, 80)).Try("give the whole id, as interlock webhook deliveries shows it")
	}
	return nil
}

// HostOf checks a receiver's URL, and returns the part that may be shown. Its errors never repeat the URL.
func HostOf(address string) (string, error) {
	if err := text.CheckLine("the URL", address, maxURLBytes); err != nil {
		return "", err
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" || strings.Contains(address, " ") {
		return "", fault.New(fault.InvalidArgument, "the URL is not an http or https address").Try("write it as https://HOST/PATH")
	}
	if port, err := strconv.ParseUint(cmp.Or(parsed.Port(), "443"), 10, 16); err != nil || port == 0 {
		return "", fault.New(fault.InvalidArgument, "the URL's port is not from 1 to 65535")
	}
	return parsed.Host, nil
}
