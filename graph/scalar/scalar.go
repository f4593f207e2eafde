// Package scalar reads and writes the schema's scalars, with errors that are meant for the caller.
package scalar

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/99designs/gqlgen/graphql"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/projections"
)

// MarshalInt keeps to the 32 bits that GraphQL allows, which gqlgen's own binding to int does not.
func MarshalInt(value int) graphql.ContextMarshaler {
	return graphql.ContextWriterFunc(func(_ context.Context, w io.Writer) error {
		if value < math.MinInt32 || value > math.MaxInt32 {
			return fmt.Errorf("%d does not fit an Int", value)
		}
		graphql.MarshalInt32(int32(value)).MarshalGQL(w)
		return nil
	})
}

// UnmarshalInt reads a 32-bit integer.
func UnmarshalInt(_ context.Context, given any) (int, error) {
	value, err := graphql.UnmarshalInt32(given)
	if err != nil {
		return 0, fault.New(fault.InvalidArgument, "%.40q is not a 32-bit integer", fmt.Sprint(given))
	}
	return int(value), nil
}

// MarshalTime writes an instant in UTC.
func MarshalTime(at time.Time) graphql.Marshaler {
	return graphql.MarshalString(at.UTC().Format(time.RFC3339Nano))
}

// UnmarshalTime reads an instant with its zone.
func UnmarshalTime(given any) (time.Time, error) {
	written, _ := given.(string)
	at, err := time.Parse(time.RFC3339Nano, written)
	if err != nil {
		return at, fault.New(fault.InvalidArgument, "%.40q is not a time in RFC 3339, such as 2030-01-31T09:00:00Z", fmt.Sprint(given))
	}
	return at, nil
}

// MarshalLogPosition writes a position as text, since JavaScript would round it as a number.
func MarshalLogPosition(position projections.Position) graphql.Marshaler {
	return graphql.MarshalString(position.String())
}

// UnmarshalLogPosition reads what MarshalLogPosition wrote.
func UnmarshalLogPosition(given any) (projections.Position, error) {
	written, _ := given.(string)
	return projections.ParsePosition(written)
}

// MarshalJSON writes stored JSON as it is.
func MarshalJSON(value json.RawMessage) graphql.Marshaler {
	return graphql.WriterFunc(func(w io.Writer) { _, _ = w.Write(value) })
}

// UnmarshalJSON reads any value.
func UnmarshalJSON(given any) (json.RawMessage, error) { return json.Marshal(given) }
