package aggregate_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/eventstore/aggregate"
	"github.com/interlock-mq/interlock/internal/pgtest"
	"github.com/interlock-mq/interlock/internal/queuetest"
	"github.com/interlock-mq/interlock/storage"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const stream = "interlock-words"

var (
	must  = queuetest.Must
	epoch = time.Date(2020, time.January, 1, 0, 0, 0, 0, time.UTC)
)

// words is a stream whose state lists its events' types. It counts the folds, to tell where a load started.
type words struct {
	t *testing.T
	aggregate.Loader[[]string, string]
	tip   eventstore.Tip
	folds int
}

func newWords(t *testing.T, pool *pgxpool.Pool, log eventstore.Log) *words {
	w := &words{t: t, tip: eventstore.EmptyTip}
	w.Log, w.Snapshots, w.SnapshotFormat = log, storage.NewSnapshots(pool), "words/1"
	w.Decode = func(name string, _ int, _ []byte, _ string, _ time.Time) (string, error) {
		if name == "unknown" {
			return "", errors.New("no such word")
		}
		return name, nil
	}
	w.Fold = func(state []string, word string) []string {
		if w.folds++; word == "nonsense" {
			panic("it makes no sense")
		}
		return append(slices.Clip(state), word)
	}
	return w
}

func onPostgres(t *testing.T) (*words, *pgxpool.Pool) {
	pool := pgtest.Pool(t)
	return newWords(t, pool, queuetest.PostgresLog(t, pool)), pool
}

func at(revision eventstore.Revision) time.Time {
	return epoch.Add(time.Duration(revision) * time.Minute)
}

// seal makes an append that is timed by its first revision.
func (w *words) seal(key string, types ...string) (next eventstore.Append) {
	drafts := make([]eventstore.Draft, len(types))
	for i, name := range types {
		drafts[i] = eventstore.Draft{ID: uuid.New(), Type: name, Data: []byte("{}")}
	}
	origin := eventstore.Origin{Actor: "writer", At: at(w.tip.Revision + 1), IdempotencyKey: key, RequestDigest: "of " + key}
	events, tip, err := eventstore.Seal(stream, w.tip, origin, drafts)
	must(w.t, err)
	next, w.tip = eventstore.Append{Stream: stream, Expected: w.tip.Revision, Events: events}, tip
	return next
}

func (w *words) write(key string, types ...string) { queuetest.Into(w.t, w.Log)(w.seal(key, types...)) }

func (w *words) load(bound aggregate.Bound) aggregate.Version[[]string] {
	w.t.Helper()
	w.folds = 0
	version, _, err := w.Load(w.t.Context(), stream, bound)
	must(w.t, err)
	return version
}

func (w *words) save() {
	must(w.t, w.Save(w.t.Context(), stream, w.load(aggregate.Latest), at(w.tip.Revision)))
}

func (w *words) want(bound aggregate.Bound, folds int, state ...string) aggregate.Version[[]string] {
	w.t.Helper()
	version := w.load(bound)
	if !slices.Equal(version.State, state) || w.folds != folds {
		w.t.Fatalf("got %v after %d folds, want %v after %d", version.State, w.folds, state, folds)
	}
	return version
}

func TestSnapshotGivesWhatAFullFoldDoes(t *testing.T) {
	t.Parallel()
	queuetest.OnBothLogs(t, func(t *testing.T, pool *pgxpool.Pool, log eventstore.Log) {
		w := newWords(t, pool, log)
		w.write("first", "a")
		w.write("second", "b", "c")
		folded := w.want(aggregate.Latest, 3, "a", "b", "c")
		w.save()
		queuetest.WantSame(t, "the version", w.want(aggregate.Latest, 0, "a", "b", "c"), folded)

		w.write("", "d")
		restored := w.want(aggregate.Latest, 1, "a", "b", "c", "d")
		if got, _ := restored.Request("writer", "second"); got != (aggregate.Request{Actor: "writer", Key: "second", Digest: "of second", First: 1}) {
			t.Errorf("the request came back as %+v", got)
		}
		if _, found := restored.Request("another", "second"); found {
			t.Error("one actor's key was taken for another's")
		}
	})
}

type failingSnapshots struct{ aggregate.Snapshots }

func (failingSnapshots) Load(context.Context, string, string, aggregate.Bound) (aggregate.Snapshot, bool, error) {
	return aggregate.Snapshot{}, false, errors.New("the cache is down")
}

func TestDoubtfulSnapshotIsIgnored(t *testing.T) {
	t.Parallel()
	damage := func(edit func([]byte) []byte) func(*words, *pgxpool.Pool) {
		return func(w *words, _ *pgxpool.Pool) {
			w.save()
			snapshot, _, err := w.Snapshots.Load(w.t.Context(), w.SnapshotFormat, stream, aggregate.Latest)
			must(w.t, err)
			snapshot.Data = edit(snapshot.Data)
			must(w.t, w.Snapshots.Save(w.t.Context(), snapshot))
		}
	}
	fromAnotherLog := func(types ...string) func(*words, *pgxpool.Pool) {
		return func(w *words, pool *pgxpool.Pool) {
			other := newWords(w.t, pool, queuetest.PostgresLog(w.t, pgtest.Pool(w.t)))
			other.write("", types...)
			other.save()
		}
	}
	for name, spoil := range map[string]func(*words, *pgxpool.Pool){
		"of another log":    fromAnotherLog("x", "y"),
		"ahead of the log":  fromAnotherLog("a", "b", "c"),
		"cut short":         damage(func(data []byte) []byte { return data[:len(data)/2] }),
		"empty":             damage(func([]byte) []byte { return []byte{} }),
		"altered":           damage(func(data []byte) []byte { return bytes.Replace(data, []byte(`"a"`), []byte(`"z"`), 1) }),
		"of another format": func(w *words, _ *pgxpool.Pool) { w.save(); w.SnapshotFormat = "words/2" },
		"out of reach":      func(w *words, _ *pgxpool.Pool) { w.save(); w.Snapshots = failingSnapshots{} },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			queuetest.OnBothLogs(t, func(t *testing.T, pool *pgxpool.Pool, log eventstore.Log) {
				w := newWords(t, pool, log)
				w.write("", "a", "b")
				spoil(w, pool)
				w.want(aggregate.Latest, 2, "a", "b")

				w.Snapshots = storage.NewSnapshots(pool)
				w.save()
				w.want(aggregate.Latest, 0, "a", "b")
			})
		})
	}
}

func TestBoundTakesAnAppendWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	w, _ := onPostgres(t)
	w.write("", "a")
	w.write("", "b", "c")
	w.save()
	end := w.load(aggregate.Latest).Position
	w.write("", "unknown")

	byRevision, byPosition, byTime := aggregate.Latest, aggregate.Latest, aggregate.Latest
	byRevision.Revision, byPosition.Position, byTime.Time = 2, end, at(3).Add(-time.Microsecond)
	for _, bound := range []aggregate.Bound{byRevision, byPosition, byTime} {
		w.want(bound, 0, "a", "b", "c")
	}
	byRevision.Revision, byPosition.Position, byTime.Time = 1, eventstore.Start, at(1).Add(-time.Microsecond)
	w.want(byRevision, 2, "a")
	w.want(byPosition, 0)
	w.want(byTime, 1, "a")
}

func TestEventThatCannotBeFoldedIsAnError(t *testing.T) {
	t.Parallel()
	for name, spoil := range map[string]func(*words) eventstore.Append{
		"unknown":  func(w *words) eventstore.Append { return w.seal("", "unknown") },
		"nonsense": func(w *words) eventstore.Append { return w.seal("", "nonsense") },
		"altered": func(w *words) eventstore.Append {
			next := w.seal("", "b")
			next.Events[0].Data = []byte(`{"b":1}`)
			return next
		},
		"of another chain": func(w *words) eventstore.Append { w.tip.Hash = "another"; return w.seal("", "b") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, _ := onPostgres(t)
			w.write("", "a")
			queuetest.Into(t, w.Log)(spoil(w))
			w.write("", "c")
			_, _, err := w.Load(t.Context(), stream, aggregate.Latest)
			if failure, ok := errors.AsType[*aggregate.FoldError](err); !ok || failure.Revision != 1 {
				t.Fatalf("got %v, want a failure to fold event 1", err)
			}
		})
	}
}

func TestTheLatestRequestsAreRememberedAndNoMore(t *testing.T) {
	t.Parallel()
	w := newWords(t, nil, nil)
	w.Fold = func(state []string, _ string) []string { return state }
	version := aggregate.Empty[[]string]()
	for i := range 3 * aggregate.RequestsRemembered {
		entry, err := w.Open(eventstore.Recorded{Event: w.seal(fmt.Sprint(i), "a").Events[0], Stream: stream, Revision: eventstore.Revision(i)})
		must(t, err)
		version, err = w.Advance(version, entry)
		must(t, err)
		if _, found := version.Request("writer", fmt.Sprint(max(i+1-aggregate.RequestsRemembered, 0))); !found {
			t.Fatalf("after request %d, one of the latest was forgotten", i)
		}
	}
	if _, found := version.Request("writer", "0"); found {
		t.Error("the first request is still in memory")
	}
}
