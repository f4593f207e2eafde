package reactors

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/interlock-mq/interlock/commands"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/queue"
)

// How many poll intervals pass between two reads of each sort, when no webhook calls.
const (
	runsPollFactor       = 3
	sweepPollFactor      = 5
	protectionPollFactor = 30
)

// The longest rests between two passes, so that a burst of hints is one read. Results are what a queue waits for.
const (
	maxPassSpacing = time.Second
	maxRunsSpacing = 200 * time.Millisecond
)

const forgeCause = "observe_forge"

// follow keeps one queue and its forge in agreement. It runs beside the queue's reactor, so that a slow API holds up no
// build, and follows CI apart from the pull requests, so that no result waits for a long list of comments to be written.
func follow(ctx context.Context, options Options, key queue.Key, writes *writeLedger) {
	runs := newRunFollower(&forgeLink{reactor: newReactor(options, key), writes: writes})
	pulls := newFollower(&forgeLink{reactor: newReactor(options, key), writes: writes}, &runs.failing)
	var beside conc.WaitGroup
	defer beside.Wait()
	beside.Go(func() { runs.keep(ctx, runs, maxRunsSpacing) })
	pulls.keep(ctx, pulls, maxPassSpacing)
}

// forgeLink is one goroutine's dealings with a forge. Like a reactor, it remembers only what saves it requests.
type forgeLink struct {
	*reactor
	// state is the latest that it has seen or brought about.
	state  queue.State
	writes *writeLedger
	// failing is set while its last pass has failed.
	failing atomic.Bool
}

type forgeDuty interface {
	// takeHints empties its inbox. The channel has a value once there may be more.
	takeHints() <-chan struct{}
	pass(context.Context) error
	// startOver makes everything due, since a pass that failed may have missed anything.
	startOver()
}

func (l *forgeLink) keep(ctx context.Context, duty forgeDuty, spacing time.Duration) {
	for failures := 0; ctx.Err() == nil; {
		state, changed, err := l.Commands.Watch(ctx, l.key)
		if err == nil && state.Exists() && (!state.OnForge() || state.Archived && state.Unconcluded.Len() == 0) {
			return
		}
		l.state, l.wakeAt = state, time.Now().Add(sweepPollFactor*l.PollInterval)
		hinted := duty.takeHints()
		if err == nil && state.Exists() {
			err = apart(func() error { return duty.pass(ctx) })
		}
		rest := time.Now().Add(min(l.PollInterval, spacing))
		if l.failing.Store(err != nil); err != nil && ctx.Err() == nil {
			l.logger.Warn("the forge cannot be followed, and will be tried again", "error", err)
			_ = l.record(ctx, queue.NoteForgeTrouble{Detail: remoteError{err}.Error()}) // If the log is down too, the reactor says so.
			failures++
			rest = time.Now().Add(min(time.Duration(failures)*l.PollInterval, retryDelayMax))
			if until, throttled := forge.ThrottledUntil(err); throttled && until.After(rest) {
				rest = until
			}
			l.wakeAt = rest
			duty.startOver()
		} else {
			failures = 0
		}
		sleep(ctx, nil, rest)
		sleepUntilEither(ctx, changed, hinted, l.wakeAt)
	}
}

func (l *forgeLink) record(ctx context.Context, command queue.Command) error {
	return l.adopt(l.Commands.Record(ctx, l.key, forgeCause, command))
}

func (l *forgeLink) adopt(outcome commands.QueueOutcome, err error) error {
	if err == nil {
		l.state = outcome.State
	}
	narrate(l.logger, outcome.Events)
	return err
}

// every reports whether a periodic read is due, and if so sets the time of the next.
func (l *forgeLink) every(factor time.Duration, dueAt *time.Time) bool {
	due := l.due(*dueAt)
	if due {
		*dueAt = time.Now().Add(factor * l.PollInterval)
		l.due(*dueAt)
	}
	return due
}
