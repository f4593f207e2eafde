package repository_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/repository"
	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/internal/queuetest"
)

const trunk = "refs/heads/main"

// newRepository fails the test on an append that a log would refuse.
func newRepository(t *testing.T) *queuetest.Repository {
	return queuetest.New(t, 1, func(next eventstore.Append) {
		queuetest.Must(t, eventstore.CheckAppend(next.Stream, next.Expected, next.Events))
	}).Repository("acme")
}

func wantEvents(t *testing.T, got []event.Payload, want string) {
	t.Helper()
	names := make([]string, len(got))
	for i, payload := range got {
		names[i] = payload.EventName()
	}
	equal(t, "the events", strings.Join(names, " "), want)
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func settle(r *queuetest.Repository) (all []event.Payload) {
	for !r.State.Agrees(r.Sight().Sight) {
		all = append(all, r.Look()...)
	}
	return all
}

func TestTheFirstLookAtABigRepositoryRaisesAFewEvents(t *testing.T) {
	r := newRepository(t)
	for n := range 2500 {
		r.Push(fmt.Sprint("refs/tags/v", n))
	}
	wantEvents(t, r.Look(), "repository.watched repository.surveyed")
	r.Push(trunk)
	wantEvents(t, settle(r), "branch.moved commit.created repository.surveyed repository.surveyed")
	r.Push("refs/tags/next")
	wantEvents(t, settle(r), "tag.created")
}

func TestAnyChangeOfRefsIsFoundInAppendsThatFit(t *testing.T) {
	r, random := newRepository(t), rand.New(rand.NewPCG(1, 2))
	settle(r)
	for _, changes := range []int{1, 5, 400, 30, 700} {
		for range changes {
			// JSON writes each < as six bytes.
			ref := fmt.Sprint([]string{repo.BranchPrefix, repo.TagPrefix}[random.IntN(2)], strings.Repeat("<", 230), random.IntN(300))
			if r.Push(ref); random.IntN(4) == 0 {
				delete(r.Tips, ref)
			}
		}
		settle(r)
		equal(t, "whether the record is the remote", maps.Equal(maps.Collect(r.State.Refs.All()), r.Tips), true)
		wantEvents(t, r.Look(), "")
	}
}

func TestAListingThatIsOlderThanTheRecordChangesNothing(t *testing.T) {
	r := newRepository(t)
	r.Look()
	old := r.Sight()
	r.Push(trunk)
	twin := r.Sight()
	r.Look()
	old.Moves = r.State.Moves(old.Sight)
	wantEvents(t, r.Do(access.SystemActor, "look", old), "")
	twin.At = r.Now
	wantEvents(t, r.Do(access.SystemActor, "look", twin), "")
}

func TestACommitOnTwoNewBranchesIsCreatedOnce(t *testing.T) {
	r := newRepository(t)
	r.Look()
	r.Tips["refs/heads/b"] = r.Push("refs/heads/a")
	r.Push(repo.BranchPrefix + strings.Repeat("x", repository.MaxRefBytes))
	wantEvents(t, r.Look(), "branch.created commit.created branch.created")
}

func TestAnOutageIsRecordedOnce(t *testing.T) {
	r := newRepository(t)
	wantEvents(t, r.Fail(fault.Unavailable), "repository.watched mirror.failed")
	wantEvents(t, r.Fail(fault.Internal), "")
	wantEvents(t, r.Fail(fault.PermissionDenied), "repository.access_lost")
	wantEvents(t, r.Fail(fault.NotFound), "")
	wantEvents(t, r.Look(), "repository.access_restored mirror.recovered repository.surveyed")
}

func TestOnlyTheTargetsOfACrowdedRepositoryAreWatched(t *testing.T) {
	r := newRepository(t)
	for n := range repository.MaxRefs {
		r.Push(fmt.Sprint("refs/tags/v", n))
	}
	wantEvents(t, settle(r), "repository.watched mirror.failed repository.surveyed")
	r.Push(trunk)
	r.Push("refs/tags/another")
	wantEvents(t, settle(r), "branch.moved commit.created")
	r.Tips = map[string]repo.CommitID{trunk: r.Tips[trunk], "refs/tags/v1": r.Tips["refs/tags/v1"]}
	wantEvents(t, settle(r), "mirror.recovered repository.surveyed")
}

func TestWhatHappensWhileNoQueueWatchesIsNoNews(t *testing.T) {
	r := newRepository(t)
	r.Look()
	wantEvents(t, r.Do(access.SystemActor, "unwatch", repository.Unwatch{}), "repository.unwatched")
	r.Push(trunk)
	r.Push("refs/tags/v1")
	wantEvents(t, settle(r), "repository.surveyed")
}
