// Package event says what every subject's events have in common, and turns them to and from their stored form.
package event

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/goccy/go-json"
)

// Payload is what happened. Its name, noun.action in the past tense, and its JSON are a published interface.
type Payload interface {
	EventName() string
}

// Stamp is who decided, and when.
type Stamp struct {
	Actor string
	At    time.Time
}

// Event is a payload as a fold sees it.
type Event struct {
	Stamp
	Payload Payload
}

// SchemaVersion is the shape that payloads are written in. A payload that changes shape raises it,
// and Decode then converts the older ones: stored events are never rewritten.
const SchemaVersion = 1

// Catalog knows the events of one kind of stream.
type Catalog struct {
	types map[string]reflect.Type
}

// NewCatalog lists events by their zero values.
func NewCatalog(payloads ...Payload) Catalog {
	types := make(map[string]reflect.Type, len(payloads))
	for _, payload := range payloads {
		if types[payload.EventName()] != nil {
			panic("two events are named " + payload.EventName())
		}
		types[payload.EventName()] = reflect.TypeOf(payload)
	}
	return Catalog{types}
}

// Names lists the events in alphabetical order.
func (c Catalog) Names() []string { return slices.Sorted(maps.Keys(c.types)) }

// Type is the Go type of the named event's payload, or nil.
func (c Catalog) Type(name string) reflect.Type { return c.types[name] }

// Decode reads a stored payload. An event that this release does not know is an error, never skipped.
func (c Catalog) Decode(name string, schemaVersion int, data []byte) (Payload, error) {
	payloadType := c.types[name]
	if payloadType == nil || schemaVersion != SchemaVersion {
		return nil, fmt.Errorf("this release does not know version %d of the event %q; a newer one may have written it", schemaVersion, name)
	}
	payload := reflect.New(payloadType)
	if err := json.Unmarshal(data, payload.Interface()); err != nil {
		return nil, fmt.Errorf("decode %s: %w", name, err)
	}
	decoded, _ := reflect.TypeAssert[Payload](payload.Elem())
	return decoded, nil
}

// Restore is Decode for a whole event.
func (c Catalog) Restore(name string, schemaVersion int, data []byte, actor string, at time.Time) (Event, error) {
	payload, err := c.Decode(name, schemaVersion, data)
	return Event{Stamp{actor, at}, payload}, err
}
