package reactors

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/interlock-mq/interlock/commands"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/repository"
)

// watchers has one watcher for each repository, however many queues land in it.
type watchers struct {
	Options
	writes *writeLedger
	mu     sync.Mutex
	byKey  map[repository.Key]*watcher
}

// watcher works for one repository. Its queues tell it what they see.
type watcher struct {
	Options
	writes  *writeLedger
	key     repository.Key
	logger  *slog.Logger
	started sync.Once
	// woken has a value when a queue has changed, or there is news.
	woken chan struct{}

	mu   sync.Mutex
	news news
}

// news is what a lookout has yet to take.
type news struct {
	// listing is one that a queue has read, and hinted whether the forge has spoken.
	listing *repo.Listing
	hinted  bool
	// waiting are to be closed after the next look.
	waiting []chan<- struct{}
}

func (all *watchers) of(key repository.Key) *watcher {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byKey[key] == nil {
		all.byKey[key] = &watcher{Options: all.Options, writes: all.writes, key: key, logger: all.Logger.With("repository", key.Identity), woken: make(chan struct{}, 1)}
	}
	return all.byKey[key]
}

// attend starts the watcher of a queue's repository, and passes it the queue's news, until ctx ends.
func (all *watchers) attend(ctx context.Context, key queue.Key, workers *conc.WaitGroup) {
	pushed, asked := all.Hints.forWatcher(key)
	var heard news
	for ctx.Err() == nil {
		changed, err := withQueue(ctx, all.Commands, key, func(state queue.State) error {
			w := all.of(repository.Of(state.Settings))
			w.hear(heard)
			w.started.Do(func() { w.start(ctx, workers) })
			heard = news{}
			return nil
		})
		var again <-chan time.Time
		if err != nil {
			again = time.After(time.Second)
		}
		select {
		case <-pushed:
			heard.hinted = true
		case done := <-asked:
			heard.waiting = append(heard.waiting, done)
		case <-changed:
		case <-again:
		case <-ctx.Done():
		}
	}
}

// start gives each duty a goroutine, so that a slow fetch or a slow forge holds up no other.
func (w *watcher) start(ctx context.Context, workers *conc.WaitGroup) {
	workers.Go(func() { w.keep(ctx, "watch the repository", w.woken, newLookout(w).pass) })
	workers.Go(func() { w.keep(ctx, "keep pipelines' time", nil, (&timekeeper{watcher: w}).pass) })
	// What the others record is guarded by the stream's revision, and what is said on a forge is not.
	workers.Go(func() {
		w.Roster.WhileChosen(ctx, w.key.Stream(), func(ctx context.Context) { w.keep(ctx, "publish verdicts", nil, newHerald(w).pass) })
	})
}

func (w *watcher) hear(more news) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.news = news{cmp.Or(more.listing, w.news.listing), more.hinted || w.news.hinted, append(w.news.waiting, more.waiting...)}
	nudge(w.woken)
}

// overhear reads refs for a queue, and keeps the rest of the answer, which spares the watcher a look of its own.
func (w *watcher) overhear(ctx context.Context, remote repo.Remote, refs []string) (map[string]repo.CommitID, error) {
	tips, listing, err := w.Git.List(ctx, remote, refs)
	if err == nil {
		w.hear(news{listing: &listing})
	}
	return tips, err
}

func (w *watcher) takeNews() (taken news) {
	w.mu.Lock()
	defer w.mu.Unlock()
	taken, w.news = w.news, news{}
	return taken
}

// activeQueues lists the repository's queues that are not archived, oldest first.
func (w *watcher) activeQueues(ctx context.Context) (active []commands.QueueAt, err error) {
	keys, err := w.Commands.QueuesIn(ctx, w.key)
	for _, key := range keys {
		state, err := w.Commands.LatestOf(ctx, key)
		if err != nil {
			return nil, err
		}
		if repository.Of(state.Settings) == w.key && !state.Archived {
			active = append(active, state)
		}
	}
	slices.SortFunc(active, func(a, b commands.QueueAt) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return active, err
}

// A duty does what is due in a repository, and says when more will be.
type duty func(context.Context, repository.State) (dueAt time.Time, err error)

// keep performs a duty whenever the repository changes, it is woken, or its time has come. It outlasts failures.
func (w *watcher) keep(ctx context.Context, what string, wake <-chan struct{}, perform duty) {
	retry := newRetry()
	for ctx.Err() == nil {
		var dueAt time.Time
		var changed <-chan struct{}
		err := apart(func() (err error) {
			var state repository.State
			if state, changed, err = w.Commands.WatchRepository(ctx, w.key); err == nil {
				dueAt, err = perform(ctx, state)
			}
			return err
		})
		if err != nil && ctx.Err() == nil {
			w.logger.Warn("could not "+what+", and will try again", "error", err, "cause", errors.Unwrap(err))
			sleep(ctx, nil, time.Now().Add(retry.NextBackOff()))
			continue
		}
		retry.Reset()
		sleepUntilEither(ctx, changed, wake, dueAt)
	}
}

func (w *watcher) record(ctx context.Context, cause string, command repository.Command) (commands.RepositoryOutcome, error) {
	outcome, err := w.Commands.RecordRepository(ctx, w.key, cause, command)
	narrate(w.logger, outcome.Events)
	return outcome, err
}
