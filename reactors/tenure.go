package reactors

import (
	"context"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/interlock-mq/interlock/commands"
	"github.com/interlock-mq/interlock/domain/queue"
)

// takeOverSpacing is how long a replica waits after it has tried in vain to take a queue over.
const takeOverSpacing = 250 * time.Millisecond

// tenure is this replica's work for a queue, under one epoch. The zero value is none.
type tenure struct {
	epoch int
	end   func()
}

func beginTenure(ctx context.Context, options Options, key queue.Key, epoch int) tenure {
	ctx, stop := context.WithCancel(commands.AsOwner(ctx, key, epoch))
	var workers conc.WaitGroup
	workers.Go(func() { newReactor(options, key).run(ctx) })
	workers.Go(func() { follow(ctx, options, key, options.watchers.writes) })
	workers.Go(func() { propose(ctx, options, key) })
	return tenure{epoch, func() {
		stop()
		workers.Wait()
	}}
}

func (t *tenure) close() {
	if t.end != nil {
		t.end()
	}
	*t = tenure{}
}

// contend takes a queue over when that is due, and works for it for as long as this replica is its owner. Watching
// it also keeps its state at hand for this replica's runners.
func contend(ctx context.Context, options Options, key queue.Key) {
	logger, self := options.Logger.With("tenant", key.Tenant, "queue", key.Name), options.Roster.Self().ID
	var held tenure
	defer held.close()
	for ctx.Err() == nil {
		live, moved := options.Roster.Live()
		contested := false
		changed, err := withQueue(ctx, options.Commands, key, func(state queue.State) error {
			if held.epoch != state.Owner.Epoch {
				if held.close(); state.Owner.Replica == self {
					held = beginTenure(ctx, options, key, state.Owner.Epoch)
				}
			}
			if !state.IsDueTo(self, live) {
				return nil
			}
			outcome, err := options.Commands.TakeOver(ctx, state)
			if contested = len(outcome.Events) == 0; !contested {
				logger.Info("this replica has taken the queue over", "epoch", outcome.State.Owner.Epoch, "from", state.Owner.Replica)
			}
			return err
		})
		switch {
		case err != nil && ctx.Err() == nil:
			logger.Warn("the queue's owner cannot be settled, which will be tried again", "error", err)
			sleep(ctx, nil, time.Now().Add(time.Second+takeOverSpacing))
		case contested:
			sleep(ctx, nil, time.Now().Add(takeOverSpacing))
		default:
			// A takeover has closed changed.
			sleepUntilEither(ctx, changed, moved, time.Now().Add(time.Hour))
		}
	}
}
