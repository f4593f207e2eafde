// Package queuetest writes histories for tests and benchmarks. Every event comes from a real decision and is sealed
// as commands seal it; only git, CI and the clock are made up. The same calls always give the same bytes.
package queuetest

import (
	"encoding/hex"
	"encoding/json"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/eventstore"
)

// The actors of a history. All but the runner ask through the API, and so send idempotency keys.
const (
	Developer = "developer"
	Operator  = "operator"
	CI        = "ci"
	Runner    = "runner"
)

// History is a log being written. It is not safe for concurrent use.
type History struct {
	// Store takes each append.
	Store func(eventstore.Append)
	// Now is the time of the latest decision, and Events counts what has been stored.
	Now    time.Time
	Events int

	t      testing.TB
	source *rand.ChaCha8
	random *rand.Rand
	tips   map[string]eventstore.Tip
	tokens access.Directory
}

// New starts a history. Two with different seeds share no id.
func New(t testing.TB, seed byte, store func(eventstore.Append)) *History {
	source := rand.NewChaCha8([32]byte{seed})
	return &History{
		Store: store, Now: time.Date(2020, time.January, 1, 9, 0, 0, 0, time.UTC),
		t: t, source: source, random: rand.New(source), tips: map[string]eventstore.Tip{},
	}
}

// Into stores appends in a log.
func Into(t testing.TB, log eventstore.Log) func(eventstore.Append) {
	return func(next eventstore.Append) {
		t.Helper()
		if _, err := log.Append(t.Context(), next.Stream, next.Expected, next.Events); err != nil {
			t.Fatalf("append to %s: %v", next.Stream, err)
		}
	}
}

func (h *History) newID() uuid.UUID { return uuid.Must(uuid.NewRandomFromReader(h.source)) }

func (h *History) newHash(bytes int) string {
	raw := make([]byte, bytes)
	_, _ = h.source.Read(raw) // It never fails.
	return hex.EncodeToString(raw)
}

func (h *History) stamp(actor string) event.Stamp {
	h.Now = h.Now.Add(time.Second + time.Duration(h.random.IntN(20_000_000))*time.Microsecond)
	return event.Stamp{Actor: actor, At: h.Now}
}

// Drafts encodes payloads as commands do.
func (h *History) Drafts(payloads ...event.Payload) []eventstore.Draft {
	drafts := make([]eventstore.Draft, len(payloads))
	for i, payload := range payloads {
		data, err := json.Marshal(payload)
		Must(h.t, err)
		drafts[i] = eventstore.Draft{ID: h.newID(), Type: payload.EventName(), SchemaVersion: event.SchemaVersion, Data: data}
	}
	return drafts
}

func (h *History) record(stream, tenant, cause string, stamp event.Stamp, drafts []eventstore.Draft) {
	origin := eventstore.Origin{Tenant: tenant, Actor: stamp.Actor, At: stamp.At, Cause: cause}
	if stamp.Actor != access.SystemActor && stamp.Actor != Runner {
		// These are as long as the command line's keys and the API's digests.
		origin.IdempotencyKey, origin.RequestDigest = h.newHash(13), h.newHash(8)
	}
	tip, found := h.tips[stream]
	if !found {
		tip = eventstore.EmptyTip
	}
	events, next, err := eventstore.Seal(stream, tip, origin, drafts)
	Must(h.t, err)
	h.tips[stream], h.Events = next, h.Events+len(events)
	h.Store(eventstore.Append{Stream: stream, Expected: tip.Revision, Events: events})
}

// CreateToken puts a token in force, in a tenant that it creates if need be.
func (h *History) CreateToken(tenant, name string, role access.Role) {
	if payloads, err := h.tokens.CreateTenant(tenant, access.Terms{}); err == nil {
		h.recordTokens(tenant, "create_tenant", payloads)
	}
	payloads, err := h.tokens.CreateToken(access.TokenCreated{Tenant: tenant, Name: name, Rights: access.Rights{Role: role}, Hash: h.newHash(32)}, h.Now)
	Must(h.t, err)
	h.recordTokens(tenant, "create_token", payloads)
}

// RevokeToken ends a token.
func (h *History) RevokeToken(tenant, name string) {
	payloads, err := h.tokens.RevokeToken(tenant, name, h.Now)
	Must(h.t, err)
	h.recordTokens(tenant, "revoke_token", payloads)
}

func (h *History) recordTokens(tenant, cause string, payloads []event.Payload) {
	stamp := h.stamp(Operator)
	for _, payload := range payloads {
		h.tokens = access.Fold(h.tokens, event.Event{Stamp: stamp, Payload: payload})
	}
	h.record(access.TokenStream, tenant, cause, stamp, h.Drafts(payloads...))
}
