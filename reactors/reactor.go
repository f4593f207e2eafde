package reactors

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/interlock-mq/interlock/commands"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/queue"
)

const (
	// leaseCheckInterval is how often the leases of running checks are looked at.
	leaseCheckInterval = 5 * time.Second
	// idlePollFactor is how many times rarer the polling of an idle queue's remote becomes.
	idlePollFactor = 30
)

// reactor works for one queue. Apart from its publisher, it performs one effect at a time.
type reactor struct {
	Options
	key    queue.Key
	logger *slog.Logger

	// wakeAt is the earliest time that the present pass has found something to be due.
	wakeAt time.Time
	// observedAt is when every watched ref was last read, and idlePoll how long an idle queue waits after that.
	observedAt time.Time
	idlePoll   time.Duration
	// answered is set when the remote has answered in the present pass.
	answered        bool
	leasesDueAt     time.Time
	leftoversDueAt  time.Time
	validationDueAt time.Time
	// lastPush keeps a clear answer through an outage of the log or the remote. Losing it is safe, but makes the push unknown.
	lastPush  sentPush
	strays    strays
	publisher publisher
}

func newReactor(options Options, key queue.Key) *reactor {
	return &reactor{Options: options, key: key, logger: options.Logger.With("tenant", key.Tenant, "queue", key.Name), idlePoll: options.PollInterval}
}

func (r *reactor) run(ctx context.Context) {
	defer r.publisher.pushing.Wait()
	retry := newRetry()
	for ctx.Err() == nil {
		r.wakeAt, r.answered = time.Now().Add(idlePollFactor*r.PollInterval), false
		// This comes first, so that the state has all that a push which has ended has recorded.
		r.publisher.collect()
		changed, err := withQueue(ctx, r.Commands, r.key, func(state queue.State) error { return r.pass(ctx, state) })
		if errors.Is(err, queue.ErrDeposed) {
			return
		}
		if err != nil && ctx.Err() == nil {
			r.logger.Warn("the queue cannot go on, and will try again", "error", err, "cause", errors.Unwrap(err))
			r.wakeAt = time.Now().Add(retry.NextBackOff())
		} else {
			retry.Reset()
		}
		// Whatever the pass recorded has closed changed, so work that leads to more work does not wait.
		sleepUntilEither(ctx, changed, r.publisher.ended, r.wakeAt)
	}
}

// due reports whether a time has come, and otherwise arranges to wake then.
func (r *reactor) due(at time.Time) bool {
	if !time.Now().Before(at) {
		return true
	}
	if at.Before(r.wakeAt) {
		r.wakeAt = at
	}
	return false
}

func (r *reactor) decide(ctx context.Context, cause string, command queue.Command) (commands.QueueOutcome, error) {
	outcome, err := r.Commands.Record(ctx, r.key, cause, command)
	narrate(r.logger, outcome.Events)
	return outcome, err
}

func (r *reactor) record(ctx context.Context, cause string, command queue.Command) (queue.State, error) {
	outcome, err := r.decide(ctx, cause, command)
	return outcome.State, err
}

// pass does the most urgent thing that is due, and keeps the record of the remote's health.
func (r *reactor) pass(ctx context.Context, state queue.State) error {
	if !state.Settled() {
		// The last decision had more consequences than fit in one append.
		_, err := r.record(ctx, "settle", queue.Observe{})
		return err
	}
	if err := r.expire(ctx, state); err != nil {
		return err
	}
	err := r.act(ctx, state)
	var trouble queue.NoteTrouble
	if failure, ok := errors.AsType[remoteError](err); ok && ctx.Err() == nil {
		trouble.Detail = failure.Error()
	} else if err != nil || !r.answered {
		return err
	}
	if (trouble.Detail != "") != (state.Trouble != nil) {
		_, noteErr := r.record(ctx, "observe_remote", trouble)
		err = errors.Join(err, noteErr)
	}
	return err
}

func (r *reactor) act(ctx context.Context, state queue.State) error {
	if state.Submission != nil {
		return r.conclude(ctx, state)
	}
	if state.AwaitsReconciling() {
		return r.reconcileRestore(ctx, state)
	}
	r.startPublishing(ctx, state)
	if candidate, notBefore, found := state.NextLanding(); found && r.due(notBefore) {
		return r.land(ctx, state, candidate)
	}
	// This comes before building, or a queue that is never empty would never validate its target.
	if r.validate(ctx, state) {
		return nil
	}
	if r.publisher.isAiling(state) {
		return r.publishInTurn(ctx, state)
	}
	if plan, found := state.NextBuild(); found {
		return r.build(ctx, state, plan)
	}
	if !r.publisher.isBusy() {
		r.removeLeftovers(ctx, state)
		r.removeStrays(ctx, state)
	}
	return r.poll(ctx, state)
}

// expire does what time calls for, and ends checks that will never finish. It needs nothing of the remote, so an outage there does not stop it.
func (r *reactor) expire(ctx context.Context, state queue.State) error {
	if deadline, found := state.NextDeadline(time.Now(), r.Started); found && r.due(deadline) {
		if _, err := r.record(ctx, "expire_checks", queue.Expire{Listening: r.Started}); err != nil {
			return err
		}
	}
	if len(state.Claims()) == 0 || !r.due(r.leasesDueAt) {
		return nil
	}
	r.leasesDueAt = time.Now().Add(leaseCheckInterval)
	r.due(r.leasesDueAt)
	return r.Commands.ExpireClaims(ctx, state)
}

// trace starts a span for one effect.
func (r *reactor) trace(ctx context.Context, effect string) (context.Context, trace.Span) {
	return otel.Tracer("interlock/reactors").Start(ctx, effect, trace.WithAttributes(attribute.String("stream", r.key.Stream())))
}

// remoteError is a failure of git or the remote, as opposed to one of the log.
type remoteError struct{ error }

func (e remoteError) Error() string {
	if known, ok := errors.AsType[*fault.Error](e.error); ok && known.Hint != "" {
		return known.Message + " (try: " + known.Hint + ")"
	}
	return e.error.Error()
}

func (e remoteError) Unwrap() error { return e.error }

// heard notes how a call to the remote went.
func (r *reactor) heard(err error) error {
	if err != nil {
		return remoteError{err}
	}
	r.answered = true
	return nil
}
