package commands

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/google/uuid"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/text"
	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/eventstore/aggregate"
)

const (
	// maxDecisions bounds how often one command is decided again because the stream had moved.
	maxDecisions = 20
	// resendWindow bounds how long an append of unknown outcome is resent.
	resendWindow = 10 * time.Second

	// MaxIdempotencyKeyBytes bounds a Request's key.
	MaxIdempotencyKeyBytes = 200
)

type decider[S any] func(S, event.Stamp) ([]event.Payload, error)

// update decides on a stream's state and stores the events. A request that the stream remembers is not decided again.
func (s *streams[S]) update(ctx context.Context, stream string, request Request, cause string, decide decider[S]) (outcome Outcome[S], err error) {
	if err := text.CheckLine("the idempotency key", request.IdempotencyKey, MaxIdempotencyKeyBytes); err != nil {
		return outcome, err
	}
	ctx, span := otel.Tracer("interlock/commands").Start(ctx, "decide "+cause, trace.WithAttributes(attribute.String("stream", stream)))
	defer func() {
		if span.SetAttributes(attribute.Int("events", len(outcome.Events))); err != nil {
			span.SetStatus(codes.Error, string(fault.CodeOf(err)))
		}
		span.End()
	}()
	err = s.withTurn(ctx, stream, func(held *slot[S]) error {
		version, current := s.peek(held)
		for try := range maxDecisions {
			fresh := try > 0 || !current
			if fresh {
				refreshed, err := s.refresh(ctx, held)
				if err != nil {
					return err
				}
				version = &refreshed
			}
			var repeated bool
			if outcome, repeated, err = s.recall(ctx, stream, *version, request); repeated || err != nil {
				return err
			}
			// Postgres keeps microseconds, and a stamp must read back as it was decided on.
			stamp := event.Stamp{Actor: request.Caller.Actor, At: time.Now().UTC().Truncate(time.Microsecond)}
			events, err := decide(version.State, stamp)
			if err != nil || len(events) == 0 {
				// No append will test this answer, so only a state that was just read may give it.
				if outcome = (Outcome[S]{Position: version.Position, State: version.State}); fresh {
					return err
				}
				continue
			}
			next, err := s.append(ctx, stream, *version, origin(request, stamp, cause), events)
			if errors.Is(err, eventstore.ErrConflict) {
				continue
			}
			if err == nil {
				s.publish(ctx, held, next)
				outcome = Outcome[S]{next.Position, next.State, events}
			}
			return err
		}
		return fault.New(fault.Aborted, "the request lost %d races with other writers", maxDecisions).Try("repeat it")
	})
	return outcome, err
}

func origin(request Request, stamp event.Stamp, cause string) eventstore.Origin {
	origin := eventstore.Origin{Tenant: request.Caller.Tenant, Actor: stamp.Actor, At: stamp.At, Cause: cause}
	if request.IdempotencyKey != "" {
		origin.IdempotencyKey, origin.RequestDigest = request.keyScope+request.IdempotencyKey, request.Digest
	}
	return origin
}

// append stores events after a version. It folds them from their stored bytes first, so that the cache holds what
// a restart would, and nothing is stored that could not be folded.
func (s *streams[S]) append(
	ctx context.Context, stream string, version aggregate.Version[S], origin eventstore.Origin, payloads []event.Payload,
) (aggregate.Version[S], error) {
	drafts := make([]eventstore.Draft, len(payloads))
	for i, payload := range payloads {
		data, err := json.Marshal(payload)
		if err != nil {
			return version, fmt.Errorf("encode %s: %w", payload.EventName(), err)
		}
		drafts[i] = eventstore.Draft{ID: uuid.New(), Type: payload.EventName(), SchemaVersion: event.SchemaVersion, Data: data}
	}
	events, _, err := eventstore.Seal(stream, version.Tip, origin, drafts)
	if err != nil {
		return version, err
	}
	next := version
	var stored []func()
	for _, sealed := range events {
		entry, err := s.loader.Open(eventstore.Recorded{Event: sealed, Stream: stream, Revision: next.Tip.Revision + 1})
		if err == nil {
			next, err = s.loader.Advance(next, entry)
		}
		if err != nil {
			return version, err
		}
		if s.appended != nil {
			stored = append(stored, s.appended(next.State, entry.Value))
		}
	}

	pace := backoff.NewExponentialBackOff()
	pace.InitialInterval, pace.MaxInterval = 20*time.Millisecond, time.Second
	next.Position, err = backoff.Retry(ctx, func() (eventstore.Position, error) {
		position, err := s.loader.Log.Append(ctx, stream, version.Tip.Revision, events)
		if err != nil && !errors.Is(err, eventstore.ErrUnavailable) {
			err = backoff.Permanent(err)
		}
		return position, err
	}, backoff.WithBackOff(pace), backoff.WithMaxElapsedTime(resendWindow))
	for i := 0; err == nil && i < len(stored); i++ {
		stored[i]()
	}
	return next, err
}

// recall returns what a request led to the first time, if the version remembers its key.
func (s *streams[S]) recall(ctx context.Context, stream string, version aggregate.Version[S], request Request) (Outcome[S], bool, error) {
	outcome := Outcome[S]{Position: version.Position, State: version.State}
	if request.IdempotencyKey == "" {
		return outcome, false, nil
	}
	earlier, found := version.Request(request.Caller.Actor, request.keyScope+request.IdempotencyKey)
	if !found {
		return outcome, false, nil
	}
	if earlier.Digest != request.Digest {
		return outcome, true, fault.New(fault.InvalidArgument, "the idempotency key %q was used for another request", request.IdempotencyKey).
			Try("use a new key for each request, and the same one only to resend it")
	}
	for stored, err := range s.loader.Log.ReadStream(ctx, stream, earlier.First-1) {
		if err != nil {
			return outcome, true, classify(err)
		}
		entry, err := s.loader.Open(stored)
		if err != nil {
			return outcome, true, err
		}
		outcome.Position, outcome.Events = stored.Position, append(outcome.Events, entry.Value.Payload)
		if entry.Header.EndsAppend {
			break
		}
	}
	return outcome, true, nil
}
