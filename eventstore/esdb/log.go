// Package esdb keeps the event log in EventStoreDB or KurrentDB, through the official Go client.
//
// That client is safe only while nothing goes wrong: see connections.go for how each call gets one to itself, and
// codec.go for the answers that it must not be shown. Every call goes to the leader, so that reads see all appends.
package esdb

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/EventStore/EventStore-Client-Go/v4/esdb"
	"github.com/cenkalti/backoff/v5"
	"google.golang.org/grpc/metadata"

	"github.com/interlock-mq/interlock/eventstore"
)

const (
	attemptTimeoutDefault = 10 * time.Second
	patienceDefault       = 15 * time.Second
	silenceMaxDefault     = 15 * time.Second
)

// Log is an eventstore.Log on an EventStoreDB node or cluster.
type Log struct {
	connections *connections
	logger      *slog.Logger
	// attemptTimeout bounds one exchange. No attempt at a call starts later than patience after the first.
	attemptTimeout, patience time.Duration
	// silenceMax is how long a subscription may say nothing before it is made afresh.
	silenceMax time.Duration

	life     context.Context // It ends at Close, and with it every call.
	stop     context.CancelFunc
	failing  atomic.Bool
	lastScan atomic.Pointer[headScan]
}

var _ eventstore.Log = (*Log)(nil)

// Open checks url and returns its log, which connects when it is first used. The logger may be nil.
func Open(url string, logger *slog.Logger) (*Log, error) {
	config, err := parseURL(url)
	if err != nil {
		return nil, fmt.Errorf("the EventStoreDB URL is not usable: %w", err)
	}
	if logger == nil {
		logger = slog.New(slog.DiscardHandler)
	}
	l := &Log{logger: logger, attemptTimeout: attemptTimeoutDefault, patience: patienceDefault, silenceMax: silenceMaxDefault}
	if config.DefaultDeadline != nil {
		l.attemptTimeout = *config.DefaultDeadline
	}
	if l.connections, err = newConnections(*config); err != nil {
		return nil, err
	}
	l.life, l.stop = context.WithCancel(context.Background())
	return l, nil
}

// Close ends every call with eventstore.ErrClosed and closes every connection.
func (l *Log) Close() {
	l.stop()
	l.connections.close()
}

// exchange is one attempt at a call. It must be safe to repeat.
type exchange func(context.Context, *esdb.Client) error

// call repeats an exchange while its failures may pass, for as long as the log's patience lasts.
func (l *Log) call(ctx context.Context, action string, attempt exchange) error {
	bound, cancel := l.bind(ctx)
	defer cancel()
	_, err := backoff.Retry(bound, func() (struct{}, error) {
		err := l.connections.lend(bound, l.attemptTimeout, attempt)
		if bound.Err() == nil {
			l.noteOutcome(err)
		}
		if err != nil && !mayPass(err) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(newReconnectBackOff()), backoff.WithMaxElapsedTime(l.patience))
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		err = ctx.Err()
	case l.life.Err() != nil:
		err = eventstore.ErrClosed
	case mayPass(err):
		// As text, because an attempt's own deadline must not pass for the caller's.
		err = fmt.Errorf("%w: %s", eventstore.ErrUnavailable, describe(err))
	default:
		err = explainRefusal(err)
	}
	return fmt.Errorf("%s: %w", action, err)
}

// bind returns a context that also ends at Close and asks for the leader, which the client itself never does.
func (l *Log) bind(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(metadata.AppendToOutgoingContext(ctx, "requires-leader", "true"))
	unhook := context.AfterFunc(l.life, cancel)
	if l.life.Err() != nil {
		cancel()
	}
	return ctx, func() {
		unhook()
		cancel()
	}
}

// noteOutcome logs the beginning and the end of an outage, and not each failure in between.
func (l *Log) noteOutcome(err error) {
	failing := err != nil && mayPass(err)
	switch wasFailing := l.failing.Swap(failing); {
	case failing && !wasFailing:
		l.logger.Warn("EventStoreDB is not answering; retrying", "cause", describe(err))
	case wasFailing && !failing:
		l.logger.Info("EventStoreDB is answering again")
	}
}

func newReconnectBackOff() *backoff.ExponentialBackOff {
	delays := backoff.NewExponentialBackOff()
	delays.InitialInterval, delays.MaxInterval = 10*time.Millisecond, time.Second
	return delays
}

// errProtocol is wrapped when a server answers as no supported EventStoreDB does.
var errProtocol = errors.New("the server's answer is not that of EventStoreDB 22.6 or later")
