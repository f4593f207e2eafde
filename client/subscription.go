package client

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"time"

	"github.com/Khan/genqlient/graphql"
	"github.com/cenkalti/backoff/v5"
)

const (
	// DefaultPatience is how long a subscription outlasts a server that does not answer.
	DefaultPatience = 5 * time.Minute
	// defaultSilence is four of the server's pings.
	defaultSilence    = time.Minute
	maxReconnectDelay = 2 * time.Second
)

// Reconnection says how a subscription rides out an outage. The zero value is ready to use.
// A server that has never answered is not waited for, so that a wrong address fails at once.
type Reconnection struct {
	// Patience bounds an outage. It is DefaultPatience unless set.
	Patience time.Duration
	// Silence is how long a connection may carry nothing before it counts as broken. It is a minute unless set.
	Silence time.Duration
	// HasAnswered says that the server has answered something else, so that it is waited for from the start.
	HasAnswered bool
	// Lost and Restored, unless nil, are called when an outage begins and ends.
	Lost     func(cause error)
	Restored func()
	// Locate, unless nil, is asked during an outage for a client of the same server, which may have moved.
	Locate func() (*Client, error)
}

// source is what one kind of subscription knows: where it has come to, and so what to ask for next.
// R is its response, and V what it yields.
type source[R, V any] interface {
	request(ctx context.Context, c *Client) (*graphql.Request, error)
	// take returns false for a response that says nothing new.
	take(ctx context.Context, c *Client, response R) (V, bool, error)
	// ended is told the position at which the server ended the stream.
	ended(after string)
}

// subscription carries a source across connections. It uses only the text and the response types that genqlient
// generates, since genqlient's own subscriber never reconnects.
type subscription[R, V any] struct {
	Reconnection
	client *Client
	source source[R, V]
	delays *backoff.ExponentialBackOff

	downSince time.Time
}

var (
	errEnough = errors.New("the consumer wants no more")
	errSilent = errors.New("it has been silent for too long")
	// errDropped ends the connection of a subscriber that was too slow. The server is well, so it is no outage.
	errDropped = errors.New("dropped")
)

func subscribe[R, V any](ctx context.Context, c *Client, reconnection Reconnection, newSource func() source[R, V]) iter.Seq2[V, error] {
	return func(yield func(V, error) bool) {
		s := &subscription[R, V]{Reconnection: reconnection, client: c, source: newSource(), delays: backoff.NewExponentialBackOff()}
		s.delays.InitialInterval, s.delays.MaxInterval = firstResendDelay, maxReconnectDelay
		for {
			err := s.listen(ctx, func(value V) bool { return yield(value, nil) })
			if errors.Is(err, errEnough) {
				return
			}
			if err = s.awaitRetry(ctx, err); err != nil {
				var none V
				yield(none, err)
				return
			}
		}
	}
}

// listen reads one connection, and returns why it ended.
func (s *subscription[R, V]) listen(parent context.Context, deliver func(V) bool) error {
	request, err := s.source.request(parent, s.client)
	if err != nil {
		return err
	}
	body, err := json.Marshal(request)
	if err != nil {
		return &Error{Code: CodeInvalidArgument, Message: "the request cannot be encoded: " + err.Error(), cause: err}
	}
	ctx, cancel := context.WithCancelCause(parent)
	defer cancel(nil)
	silence := cmp.Or(s.Silence, defaultSilence)
	watchdog := time.AfterFunc(silence, func() { cancel(errSilent) })
	defer watchdog.Stop()
	broken := func(cause error) error {
		message := fmt.Sprintf("the stream from %s broke off: %v", s.client.url, cmp.Or(context.Cause(ctx), cause))
		return &Error{Code: CodeUnavailable, Message: message, Hint: "check that the server is running", cause: cause}
	}
	stream, err := s.client.open(ctx, graphqlPath, "text/event-stream", body)
	if err != nil && ctx.Err() != nil {
		return broken(err)
	} else if err != nil {
		return err
	}
	defer stream.Close() //nolint:errcheck // It is only read.
	s.HasAnswered = true

	greeted := false
	for data, err := range serverSentData(stream) {
		if err != nil {
			return broken(err)
		}
		// The time that the consumer takes is not the server's silence.
		watchdog.Stop()
		if data != nil {
			err = s.pass(parent, data, deliver)
		} else if greeted {
			// The server greets before it has tried the request, so only a later ping shows that all is well.
			s.restored()
		}
		if greeted = true; err != nil {
			return err
		}
		watchdog.Reset(silence)
	}
	return broken(io.EOF)
}

func (s *subscription[R, V]) pass(ctx context.Context, data []byte, deliver func(V) bool) error {
	answer := reply{status: http.StatusOK}
	if json.Unmarshal(data, &answer) != nil {
		answer = reply{status: http.StatusOK}
	}
	if len(answer.Errors) > 0 && answer.Errors[0].Extensions.After != "" {
		s.source.ended(answer.Errors[0].Extensions.After)
		if answer.Errors[0].Extensions.Code == CodeResourceExhausted {
			return errDropped
		}
	}
	var response R
	if err := s.client.decode(answer, &graphql.Response{Data: &response}); err != nil {
		return err
	}
	value, isNew, err := s.source.take(ctx, s.client, response)
	if err != nil {
		return err
	}
	if s.restored(); isNew && !deliver(value) {
		return errEnough
	}
	return nil
}

func (s *subscription[R, V]) restored() {
	if !s.downSince.IsZero() && s.Restored != nil {
		s.Restored()
	}
	s.downSince = time.Time{}
	s.delays.Reset()
}

// awaitRetry waits until it is time to connect again, or returns why that is of no use.
func (s *subscription[R, V]) awaitRetry(ctx context.Context, cause error) error {
	code := CodeOf(cause)
	switch outage := code == CodeUnavailable || code == CodeDeadlineExceeded || code == CodeCancelled; {
	case ctx.Err() != nil, errors.Is(cause, errDropped):
	case !outage || !s.HasAnswered:
		return cause
	case s.downSince.IsZero():
		if s.downSince = time.Now(); s.Lost != nil {
			s.Lost(cause)
		}
	case time.Since(s.downSince) > cmp.Or(s.Patience, DefaultPatience):
		return cause
	}
	select {
	case <-ctx.Done():
		return s.client.unanswered(ctx, ctx.Err(), false)
	case <-time.After(s.delays.NextBackOff()):
	}
	if s.Locate != nil && !s.downSince.IsZero() {
		if moved, err := s.Locate(); err == nil {
			s.client = moved
		}
	}
	return nil
}
