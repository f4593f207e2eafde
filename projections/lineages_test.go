package projections

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
)

// straightTarget is a target without merges. It notes when its tip is read.
type straightTarget struct {
	Ancestry
	mu      sync.Mutex
	commits []repo.CommitID
	reads   []time.Time
	failure error
	// held, unless nil, keeps back each answer until it is closed.
	held chan struct{}
}

func (s *straightTarget) push() repo.CommitID {
	s.mu.Lock()
	defer s.mu.Unlock()
	id := repo.CommitID(fmt.Sprintf("%08x%032x", len(s.commits), 0))
	s.commits = append(s.commits, id)
	return id
}

func (s *straightTarget) Tip(ctx context.Context, _ repo.Remote) (repo.CommitID, error) {
	s.mu.Lock()
	s.reads = append(s.reads, time.Now())
	tip := s.commits[len(s.commits)-1]
	s.mu.Unlock()
	if s.held != nil {
		<-s.held
	}
	if s.failure != nil {
		return "", s.failure
	}
	return tip, ctx.Err()
}

func (s *straightTarget) Links(_ context.Context, _ repo.Remote, head, known repo.CommitID) (links []repo.Link, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := slices.Index(s.commits, known) + 1; i <= slices.Index(s.commits, head); i++ {
		links = append(links, repo.Link{Commit: s.commits[i], Parents: s.commits[max(i-1, 0):i]})
	}
	return links, nil
}

// watched is a target with one commit, and a reader of it.
type watched struct {
	*straightTarget
	t      *testing.T
	reader Reader
	queue  Queue
	first  repo.CommitID
}

// onWatched runs a test on a clock that moves only when every goroutine waits.
func onWatched(t *testing.T, test func(*testing.T, *watched)) {
	synctest.Test(t, func(t *testing.T) {
		target := &straightTarget{}
		test(t, &watched{straightTarget: target, t: t, reader: new(Projector).Reader(target), first: target.push()})
	})
}

func (w *watched) resolve(ctx context.Context, commit repo.CommitID) error {
	_, err := w.reader.Resolve(ctx, &w.queue, string(commit))
	return err
}

// ask returns once the lookup has ended or waits.
func (w *watched) ask(ctx context.Context, commit repo.CommitID) chan error {
	ended := make(chan error, 1)
	go func() { ended <- w.resolve(ctx, commit) }()
	synctest.Wait()
	return ended
}

func (w *watched) wantReads(commit repo.CommitID, reads int) {
	w.t.Helper()
	must(w.t, w.resolve(w.t.Context(), commit))
	w.mu.Lock()
	defer w.mu.Unlock()
	wantSame(w.t, "the reads", len(w.reads), reads)
}

func TestLookupsOfUnseenCommitsShareOneSpacedReading(t *testing.T) {
	onWatched(t, func(t *testing.T, w *watched) {
		w.wantReads(w.first, 1)
		var asked []chan error
		for range 50 {
			asked = append(asked, w.ask(t.Context(), w.push()))
		}
		unknown := w.ask(t.Context(), "fffffff")
		w.wantReads(w.first, 1)
		for _, ended := range asked {
			must(t, <-ended)
		}
		wantFault(t, <-unknown, fault.FailedPrecondition, "has no commit fffffff")
		wantFault(t, w.resolve(t.Context(), "0000000"), fault.FailedPrecondition, "is the start of 16 commits")
		wantSame(t, "the reads", w.reads, []time.Time{w.reads[0], w.reads[0].Add(fetchSpacing)})
	})
}

func TestACommitPushedDuringAReadingWaitsForTheNext(t *testing.T) {
	onWatched(t, func(t *testing.T, w *watched) {
		w.held = make(chan struct{})
		early := w.ask(t.Context(), w.first)
		late := w.ask(t.Context(), w.push())
		<-time.After(10 * fetchSpacing)
		w.mu.Lock()
		wantSame(t, "the reads under way", len(w.reads), 1)
		w.mu.Unlock()
		close(w.held)
		must(t, <-early)
		must(t, <-late)
	})
}

func TestAReadingIsUsedUntilItsAgeLimitOrANewHead(t *testing.T) {
	onWatched(t, func(_ *testing.T, w *watched) {
		w.wantReads(w.first, 1)
		<-time.After(MaxObservationAge)
		w.wantReads(w.first, 1)
		<-time.After(time.Millisecond)
		w.wantReads(w.first, 2)
		w.queue.Summary = queue.Summary{Settings: queue.Settings{Head: w.push()}}
		w.wantReads(w.first, 3)
	})
}

func TestAFailedReadingIsNeverAnsweredFromAnOldOne(t *testing.T) {
	onWatched(t, func(t *testing.T, w *watched) {
		w.wantReads(w.first, 1)
		<-time.After(2 * MaxObservationAge)
		for _, code := range []fault.Code{fault.Unavailable, fault.NotFound, fault.PermissionDenied, fault.FailedPrecondition} {
			w.failure = fault.New(code, "it failed")
			wantFault(t, w.resolve(t.Context(), w.first), fault.Unavailable, "it failed")
		}
		w.failure = fault.New(fault.FailedPrecondition, "no such branch").Because(repo.ErrMissingTarget)
		wantFault(t, w.resolve(t.Context(), w.first), fault.FailedPrecondition, "no such branch")
		w.failure = nil
		w.wantReads(w.first, 7)
	})
}

func TestACallerThatGivesUpKeepsItsCodeAndHarmsNobody(t *testing.T) {
	onWatched(t, func(t *testing.T, w *watched) {
		w.wantReads(w.first, 1)
		w.held = make(chan struct{})
		pushed := w.push()
		cancellable, cancel := context.WithCancel(t.Context())
		hurried, release := context.WithTimeout(t.Context(), time.Second)
		defer release()
		cancelled, late, patient := w.ask(cancellable, pushed), w.ask(hurried, pushed), w.ask(t.Context(), pushed)
		cancel()
		wantFault(t, <-cancelled, fault.Cancelled, "")
		wantFault(t, <-late, fault.DeadlineExceeded, "")
		close(w.held)
		must(t, <-patient)
		w.wantReads(pushed, 2)
	})
}

func TestAReadingThatHangsIsUnavailable(t *testing.T) {
	onWatched(t, func(t *testing.T, w *watched) {
		w.held = make(chan struct{})
		defer close(w.held)
		wantFault(t, w.resolve(t.Context(), w.first), fault.Unavailable, "still being read")
	})
}
