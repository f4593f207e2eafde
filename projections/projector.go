// Package projections folds the log into Postgres read models, and answers queries from them.
//
// Read models are disposable. A table that is missing, or was filled by another version of its projection, is
// rebuilt beside the live ones and switched in once it has caught up. Folding has no side effects.
package projections

import (
	"context"
	"errors"
	"log/slog"
	"math/bits"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/sourcegraph/conc"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/text"
	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/eventstore/aggregate"
)

// Options are a Projector's ports.
type Options struct {
	Pool      *pgxpool.Pool
	Log       eventstore.Log
	Snapshots aggregate.Snapshots
	Logger    *slog.Logger
	// Staged, unless nil, tells the other replicas that a replay has been asked for.
	Staged func(context.Context)
}

// Projector keeps the read models up to date.
type Projector struct {
	ports          Options
	projections    []projection
	eventsPerBatch int
	// states are those of the live tables. They are never behind the rows.
	states  *states
	board   *board
	replays chan replay
	surveys chan struct{}
	// switchAfter is when to try again to switch in tables whose predecessors someone was reading.
	switchAfter time.Time
}

// switchSpacing is how long the live tables are followed between two tries at a switch.
const switchSpacing = 2 * time.Second

// recheckSpacing is how often a projection that has stopped is looked at, in case another replica has mended it.
const recheckSpacing = 5 * time.Second

type replay struct {
	names []string
	done  chan replayBegun
}

type replayBegun struct {
	statuses []Status
	err      error
}

// New makes a Projector, which does nothing until Run.
func New(options Options) *Projector {
	return &Projector{
		ports: options, projections: all, eventsPerBatch: batchEvents, states: newVersions(newQueueLoader(options.Log, options.Snapshots)),
		board: newBoard(), replays: make(chan replay), surveys: make(chan struct{}, 1),
	}
}

// CheckLog refuses read models that were made from another log, or from events that this one no longer has.
func (p *Projector) CheckLog(ctx context.Context) error {
	checkpoints, err := readCheckpoints(ctx, p.ports.Pool)
	if err != nil {
		return err
	}
	confirmed := map[mark]bool{{}: true}
	for key, c := range checkpoints {
		if confirmed[c.mark] {
			continue
		}
		stored, found, err := p.ports.Log.At(ctx, c.position)
		if err != nil {
			return err
		}
		if !found || stored.ID != c.event {
			return fault.New(fault.FailedPrecondition,
				"the read model %s belongs to another event log, or is ahead of this one: the log lacks its last event, %s", key.name, c.event).
				Try("check --eventstore-url; if this is the right log, start once with --rebuild-read-models")
		}
		confirmed[c.mark] = true
	}
	return nil
}

// Run projects until ctx ends. It outlasts outages of the log and of Postgres.
func (p *Projector) Run(ctx context.Context) {
	pace := backoff.NewExponentialBackOff()
	pace.InitialInterval, pace.MaxInterval = 50*time.Millisecond, 5*time.Second
	for ctx.Err() == nil {
		began := time.Now()
		err := p.term(ctx)
		if errors.Is(err, errCheckpointMoved) {
			err = p.standBy(ctx)
		}
		if err == nil || ctx.Err() != nil {
			continue
		}
		if time.Since(began) > pace.MaxInterval {
			pace.Reset()
		}
		p.ports.Logger.Warn("the read models are behind, and will be tried again", "error", err)
		select {
		case <-time.After(pace.NextBackOff()):
		case <-ctx.Done():
		}
	}
}

// term runs the live writer, and a rebuild if there is one, until the set of tables changes or something fails.
// Each term starts from what Postgres holds, so there is no other way to recover from anything.
func (p *Projector) term(ctx context.Context) error {
	following, rebuilding, err := p.survey(ctx)
	if err != nil {
		return err
	}
	working, stop := context.WithCancel(ctx)
	var workers conc.WaitGroup
	halt := func() { stop(); workers.Wait() }
	defer halt()

	followed, rebuilt := make(chan error, 1), make(chan error, 1)
	if len(following.projections) > 0 {
		workers.Go(func() { followed <- p.follow(working, following) })
	}
	if len(rebuilding.projections) > 0 {
		workers.Go(func() { rebuilt <- p.rebuild(working, rebuilding) })
	}
	var recheck <-chan time.Time
	if p.Stopped() != nil && len(rebuilding.projections) == 0 {
		recheck = time.After(recheckSpacing)
	}
	select {
	case <-ctx.Done():
		return nil
	case <-recheck:
		return nil
	case <-p.surveys:
		return nil
	case request := <-p.replays:
		halt()
		p.beginReplay(ctx, request)
		return nil
	case err := <-followed:
		return p.noteStop(following, err)
	case err := <-rebuilt:
		if err == nil {
			halt()
			err = p.finishRebuild(ctx, rebuilding)
		}
		const lockNotAvailable = "55P03"
		if refused, ok := errors.AsType[*pgconn.PgError](err); ok && refused.Code == lockNotAvailable {
			p.switchAfter = time.Now().Add(switchSpacing)
			return nil
		}
		return p.noteStop(rebuilding, err)
	}
}

// survey finds which tables can be followed, and stages a rebuild of each that is missing or out of date.
func (p *Projector) survey(ctx context.Context) (following, rebuilding *writer, err error) {
	checkpoints, err := readCheckpoints(ctx, p.ports.Pool)
	if err != nil {
		return nil, nil, err
	}
	unstaged := p.where(func(l *layout) bool {
		return !checkpoints[tableKey{l.name, live}].isCurrent(l) && !checkpoints[tableKey{l.name, staging}].isCurrent(l)
	})
	if len(unstaged) > 0 {
		if err := stageTables(ctx, p.ports.Pool, unstaged); err != nil {
			return nil, nil, err
		}
		if checkpoints, err = readCheckpoints(ctx, p.ports.Pool); err != nil {
			return nil, nil, err
		}
	}
	p.board.surveyed(p.projections, checkpoints)
	followed := p.where(func(l *layout) bool { return p.board.isWritable(tableKey{l.name, live}) })
	rebuilt := p.where(func(l *layout) bool { return p.board.isWritable(tableKey{l.name, staging}) })
	return newWriter(p.ports.Pool, live, followed, checkpoints, p.states),
		newWriter(p.ports.Pool, staging, rebuilt, checkpoints, newVersions(p.states.loader)), nil
}

// Resurvey has the projector look at the tables again, because one is gone or another replica has staged a replay.
func (p *Projector) Resurvey() { signal(p.surveys) }

func (p *Projector) where(wanted func(*layout) bool) []projection {
	return slices.DeleteFunc(slices.Clone(p.projections), func(candidate projection) bool { return !wanted(candidate.frame()) })
}

func (p *Projector) follow(ctx context.Context, w *writer) error {
	return p.ports.Log.Follow(ctx, w.folded.position, func(events []eventstore.Recorded) error {
		before := w.folded.events
		err := w.apply(ctx, events)
		p.board.advanced(w)
		if err == nil && hasDoubled(before, w.folded.events) {
			err = analyzeTables(ctx, p.ports.Pool, live, w.projections)
		}
		return err
	})
}

// hasDoubled says when to analyze the live tables. A connection keeps a plan until then, and one that was made for
// an empty table reads all of it. Autovacuum may be a minute late, or off.
func hasDoubled(before, after int64) bool {
	const eventsWorthIndexing = 256
	return after >= eventsWorthIndexing && bits.Len64(uint64(after)) > bits.Len64(uint64(before))
}

// rebuild fills and indexes the staged tables, and leaves them as near the head as it can.
func (p *Projector) rebuild(ctx context.Context, w *writer) error {
	select {
	case <-time.After(time.Until(p.switchAfter)):
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := w.findHighWater(ctx); err != nil {
		return err
	}
	if err := p.catchUp(ctx, w); err != nil {
		return err
	}
	if err := indexTables(ctx, p.ports.Pool, w.projections); err != nil {
		return err
	}
	return p.catchUp(ctx, w)
}

func (p *Projector) catchUp(ctx context.Context, w *writer) error {
	return w.catchUp(ctx, p.ports.Log, p.eventsPerBatch, func() { p.board.advanced(w) })
}

// finishRebuild runs while the live tables stand still, so the new ones cannot be behind those that they replace.
func (p *Projector) finishRebuild(ctx context.Context, w *writer) error {
	if err := p.catchUp(ctx, w); err != nil {
		return err
	}
	for stream, version := range w.states.versions {
		p.states.keep(stream, version)
	}
	if err := switchTables(ctx, p.ports.Pool, w.projections, w.written); err != nil {
		return err
	}
	for _, rebuilt := range w.projections {
		p.board.forgive(rebuilt.frame().name, live)
	}
	if w.folded.events > 0 {
		p.ports.Logger.Info("read models were rebuilt", "tables", len(w.projections), "events", w.folded.events)
	}
	return nil
}

// noteStop takes the projections that an error condemns out of work. It returns any other error, to be retried.
func (p *Projector) noteStop(w *writer, err error) error {
	stopped, ok := errors.AsType[*stopError](err)
	if !ok {
		return err
	}
	for _, written := range w.projections {
		if name := written.frame().name; stopped.projection == "" || stopped.projection == name {
			p.ports.Logger.Error("a projection has STOPPED, and its answers are going out of date", "projection", name, "error", stopped)
			p.board.stop(tableKey{name, w.in}, stopped)
		}
	}
	return nil
}

// Replay starts rebuilding the named projections, or all. One that is already being rebuilt carries on. It returns
// every projection as it stands at the start.
func (p *Projector) Replay(ctx context.Context, names []string) ([]Status, error) {
	for _, name := range names {
		if !slices.Contains(Names(), name) {
			return nil, fault.New(fault.NotFound, "there is no projection %q", text.Clip(name, 80)).Try("the projections are %s", text.List(Names(), len(all)))
		}
	}
	request := replay{names, make(chan replayBegun, 1)}
	patience, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	if !send(patience, p.replays, request) {
		return nil, fault.New(fault.Unavailable, "the projector is not answering").Try("see the server's log").Because(patience.Err())
	}
	answer := <-request.done
	return answer.statuses, answer.err
}

func (p *Projector) beginReplay(ctx context.Context, request replay) {
	err := p.stageReplay(ctx, request.names)
	statuses, _ := p.Status()
	request.done <- replayBegun{statuses, err}
}

func (p *Projector) stageReplay(ctx context.Context, names []string) error {
	wanted := p.where(func(l *layout) bool {
		return (len(names) == 0 || slices.Contains(names, l.name)) && !p.board.isWritable(tableKey{l.name, staging})
	})
	if err := stageTables(ctx, p.ports.Pool, wanted); err != nil {
		return err
	}
	for _, projection := range wanted {
		p.board.forgive(projection.frame().name, staging)
	}
	if p.ports.Staged != nil {
		p.ports.Staged(ctx)
	}
	_, _, err := p.survey(ctx)
	return err
}
