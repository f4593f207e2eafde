// Package audit writes events for an auditor, and verifies what was written with nothing but a public key.
package audit

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/interlock-mq/interlock/eventstore"
)

// Record is one line of an export. Payload and Metadata are the stored bytes, which the event's hash covers.
type Record struct {
	ID       uuid.UUID           `json:"id"`
	Event    string              `json:"event"`
	Queue    string              `json:"queue,omitempty"`
	Repo     string              `json:"repo,omitempty"`
	Target   string              `json:"target,omitempty"`
	At       time.Time           `json:"at"`
	Actor    string              `json:"actor"`
	Payload  json.RawMessage     `json:"payload"`
	Position eventstore.Position `json:"position"`
	Stream   string              `json:"stream"`
	Revision eventstore.Revision `json:"revision"`
	Metadata json.RawMessage     `json:"metadata"`
}

func (r Record) stored() eventstore.Recorded {
	return eventstore.Recorded{
		Event:  eventstore.Event{ID: r.ID, Type: r.Event, Data: r.Payload, Metadata: r.Metadata},
		Stream: r.Stream, Revision: r.Revision, Position: r.Position,
	}
}

// Scope is which events an export was asked for.
type Scope struct {
	Tenant string    `json:"tenant"`
	Queue  string    `json:"queue,omitempty"`
	Actor  string    `json:"actor,omitempty"`
	Events []string  `json:"events,omitempty"`
	Since  time.Time `json:"since,omitzero"`
	Until  time.Time `json:"until,omitzero"`
	// WithoutTokens is true when the exporter was not allowed to see the events about tokens and webhooks.
	WithoutTokens bool `json:"withoutTokens,omitempty"`
	// Readable, unless empty, names the only queues that the exporter was allowed to read.
	Readable []string `json:"readable,omitempty"`
}

// keepsStreamsWhole reports whether each stream in the export is there from its first event, with no gap.
func (s Scope) keepsStreamsWhole() bool {
	return s.Actor == "" && len(s.Events) == 0 && s.Since.IsZero() && s.Until.IsZero()
}

// Filter describes what narrows the export, and is empty when nothing does.
func (s Scope) Filter() string {
	var parts []string
	for _, part := range [][2]string{
		{"queue", s.Queue}, {"actor", s.Actor}, {"events", strings.Join(s.Events, ", ")}, {"since", instant(s.Since)}, {"until", instant(s.Until)},
	} {
		if part[1] != "" {
			parts = append(parts, part[0]+" "+part[1])
		}
	}
	return strings.Join(parts, "; ")
}

func instant(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.UTC().Format(time.RFC3339Nano)
}

const (
	formatName    = "interlock-audit"
	formatVersion = 1
)

// Closing is what the server signs at the end of an export.
type Closing struct {
	Format     string    `json:"format"`
	Version    int       `json:"version"`
	Scope      Scope     `json:"scope"`
	ExportedAt time.Time `json:"exportedAt"`
	ExportedBy string    `json:"exportedBy"`
	Events     int64     `json:"events"`
	// SHA256 is the digest of every record's line, each ended by a line feed.
	SHA256 string `json:"sha256"`
}

// closingLine is the last line. The signature covers Closing's very bytes.
type closingLine struct {
	Closing   json.RawMessage `json:"closing"`
	Key       string          `json:"key"`
	Signature []byte          `json:"signature"`
}

// signed keeps a closing record's signature from serving for anything else that the key may come to sign.
func signed(closing []byte) []byte {
	return fmt.Appendf(nil, "%s closing record %x", formatName, sha256.Sum256(closing))
}
