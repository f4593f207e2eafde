package reactors

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/interlock-mq/interlock/commands"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/repository"
)

const lookCause = "observe_repository"

var errOutdated = errors.New("the listing is older than the record")

// lookout compares a repository's refs and pipelines with the record, and passes its queues' events to those pipelines.
// Whatever it remembers can be found again.
type lookout struct {
	*watcher
	// lookedAt is when the remote was last asked, by anyone. The next look comes after patience, or sooner when wanted.
	lookedAt time.Time
	patience time.Duration
	wanted   bool
	// agreedAt is when the record last had all that the remote had.
	agreedAt time.Time
	// waiting are closed after the next look of its own. The last was at listedAt.
	waiting  []chan<- struct{}
	listedAt time.Time

	// By queue: what it last said of the remote, the head that its pipelines were read at, and its last event offered to them.
	seen    map[string]remoteView
	readAt  map[string]repo.CommitID
	offered map[string]int64
}

type remoteView struct {
	head     repo.CommitID
	troubled bool
}

func newLookout(w *watcher) *lookout {
	l := &lookout{watcher: w, readAt: map[string]repo.CommitID{}, offered: map[string]int64{}}
	l.patience = l.idlePatience()
	return l
}

// idlePatience is longer than an idle queue's, whose polls therefore serve alone.
func (l *lookout) idlePatience() time.Duration { return 2 * idlePollFactor * l.PollInterval }

func (l *lookout) pass(ctx context.Context, state repository.State) (time.Time, error) {
	queues, err := l.activeQueues(ctx)
	if err == nil {
		err = errors.Join(l.retire(ctx, state, queues), l.catchUp(ctx, state, queues))
	}
	if err == nil && len(queues) == 0 && state.IsWatched() {
		_, err = l.record(ctx, lookCause, repository.Unwatch{})
	}
	heard := l.takeNews()
	l.waiting, l.wanted = append(l.waiting, heard.waiting...), l.wanted || heard.hinted
	if err != nil || len(queues) == 0 {
		l.answer()
		return time.Now().Add(l.idlePatience()), err
	}
	// What a run has pushed must be found while it can still be told from what came later.
	l.wanted = l.noteQueues(state, queues) || l.wanted || len(l.waiting) > 0 || state.LastEnd().After(l.lookedAt)
	if !time.Now().Before(l.dueAt()) {
		err = l.look(ctx, state, queues, nil)
		l.answer()
	} else if heard.listing != nil && heard.listing.At.After(l.lookedAt) {
		err = l.look(ctx, state, queues, heard.listing)
	}
	return l.dueAt(), errors.Join(err, l.offer(ctx, queues))
}

func (l *lookout) answer() {
	for _, done := range l.waiting {
		close(done)
	}
	l.waiting = nil
}

// dueAt spaces looks that are wanted, so that a burst of hints is one look.
func (l *lookout) dueAt() time.Time {
	switch spacing := min(l.PollInterval, maxPassSpacing); {
	case len(l.waiting) > 0:
		// The polls of several queues could keep lookedAt recent for ever.
		return l.listedAt.Add(spacing)
	case l.wanted:
		return l.lookedAt.Add(spacing)
	}
	return l.lookedAt.Add(l.patience)
}

// noteQueues reports whether a queue has come to know something that the record lacks, as after a landing.
func (l *lookout) noteQueues(state repository.State, queues []commands.QueueAt) bool {
	views, ahead := map[string]remoteView{}, false
	for _, q := range queues {
		views[q.Name] = remoteView{q.Head, q.Trouble != nil}
		ahead = ahead || q.Head != state.Tip(q.Remote.Target) || l.readAt[q.Name] == "" || views[q.Name].troubled != l.seen[q.Name].troubled
	}
	changed := !maps.Equal(views, l.seen)
	l.seen = views
	return changed && ahead
}

// look asks the remote, unless it is given a listing.
func (l *lookout) look(ctx context.Context, state repository.State, queues []commands.QueueAt, listing *repo.Listing) (err error) {
	remote := queues[max(slices.IndexFunc(queues, func(q commands.QueueAt) bool { return q.Trouble == nil }), 0)].Remote
	if listing == nil {
		listing, l.wanted, l.listedAt = &repo.Listing{}, false, time.Now()
		if _, *listing, err = l.Git.List(ctx, remote, nil); err != nil {
			err = remoteError{err}
		}
	}
	l.lookedAt, l.patience = listing.At, min(2*l.patience, l.idlePatience())
	look := repository.Look{
		Of:    repository.Watched{Tenant: l.key.Tenant, Repository: l.key.Identity, URL: remote.URL},
		Sight: repository.Sight{Listing: *listing}, AgreedAt: l.agreedAt,
	}
	for _, q := range queues {
		look.Targets = append(look.Targets, q.Remote.TargetRef())
	}
	if err == nil {
		err = l.define(ctx, state, look, queues)
	}
	if err == nil {
		err = l.compare(ctx, state, look, remote, queues)
	}
	switch failure, ofRemote := errors.AsType[remoteError](err); {
	case errors.Is(err, errOutdated):
		l.wanted = true
		return nil
	case errors.Is(err, repo.ErrMissingCommit):
		// A head that was pushed away after it was listed is no outage. The next look has the new one.
		return nil
	case ofRemote && ctx.Err() == nil:
		return l.noteNews(l.record(ctx, lookCause, repository.NoteFailure{Of: look.Of, Code: fault.CodeOf(failure), Detail: failure.Error()}))
	}
	l.wanted = l.wanted || err != nil
	return err
}

func (l *lookout) compare(ctx context.Context, state repository.State, look repository.Look, remote repo.Remote, queues []commands.QueueAt) (err error) {
	if state.Agrees(look.Sight) {
		l.agreedAt = look.At
		return nil
	}
	if look.Moves, err = l.Git.Explain(ctx, remote, state.Moves(look.Sight), state.BranchTips()); err != nil {
		return remoteError{err}
	}
	look.Landed = landedBy(queues)
	outcome, err := l.record(ctx, lookCause, look)
	switch {
	case err != nil:
		return err
	case !outcome.State.Agrees(look.Sight) && (len(outcome.Events) > 0 || look.At.Before(outcome.State.RefsAt)):
		l.wanted = true
	default:
		l.agreedAt = look.At
	}
	if len(look.Moves) == 0 {
		return nil
	}
	return l.noteNews(outcome, nil)
}

// noteNews brings the next look forward after a change, since one tends to follow another.
func (l *lookout) noteNews(outcome commands.RepositoryOutcome, err error) error {
	if len(outcome.Events) > 0 {
		l.patience = 2 * l.PollInterval
	}
	return err
}
