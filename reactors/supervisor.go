// Package reactors compares each queue's state with the world, performs the effect that is due, and reports it as
// a command. A reactor remembers nothing that matters: killed at any point, it finds its work again in the state.
package reactors

import (
	"context"
	"log/slog"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/interlock-mq/interlock/commands"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repository"
	"github.com/interlock-mq/interlock/scm"
	"github.com/interlock-mq/interlock/scm/egress"
	"github.com/interlock-mq/interlock/scm/git"
)

// Roster is this server among the replicas.
type Roster interface {
	commands.Roster
	// WhileChosen runs work whenever this replica is the one for a duty, until ctx ends.
	WhileChosen(ctx context.Context, duty string, work func(context.Context))
}

// Options are what the reactors work with.
type Options struct {
	Commands *commands.Service
	Git      *git.Client
	Forges   scm.Forges
	Hints    *Hints
	// Secrets has the tokens of hooks, and Transports carry their requests.
	Secrets    git.Secrets
	Transports *egress.Transports
	// KeepStrayRefs is how long a ref of Interlock's that no state knows of stays on a remote. Zero is for ever.
	KeepStrayRefs time.Duration
	// PublicURL is the dashboard's address for links on pull requests, or empty.
	PublicURL string
	// PollInterval is how often the remote of a queue with work is read. That of an idle one is read less and less.
	PollInterval time.Duration
	// Started is since when the server has been listening.
	Started time.Time
	Roster  Roster
	// Built hears how long git took for each candidate.
	Built  func(queue.Key, time.Duration)
	Logger *slog.Logger

	watchers *watchers
}

// Run keeps a reactor running for every queue that this replica owns, and a watcher for every repository, until ctx ends.
func Run(ctx context.Context, options Options) {
	var reactors conc.WaitGroup
	defer reactors.Wait()
	running, writes := map[queue.Key]bool{}, &writeLedger{spent: map[account]forge.Writes{}}
	options.watchers = &watchers{Options: options, writes: writes, byKey: map[repository.Key]*watcher{}}
	for ctx.Err() == nil {
		keys, changed, err := options.Commands.Queues(ctx)
		wait := time.Minute
		if err != nil && ctx.Err() == nil {
			options.Logger.Error("the queues cannot be listed", "error", err)
			wait = time.Second
		}
		for _, key := range keys {
			if !running[key] {
				running[key] = true
				reactors.Go(func() { contend(ctx, options, key) })
				reactors.Go(func() { options.watchers.attend(ctx, key, &reactors) })
			}
		}
		sleep(ctx, changed, time.Now().Add(wait))
	}
}
