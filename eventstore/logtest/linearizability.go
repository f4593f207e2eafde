package logtest

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/anishathalye/porcupine"
	"github.com/google/uuid"
	"github.com/sourcegraph/conc/pool"

	"github.com/interlock-mq/interlock/eventstore"
)

// call is one finished operation on a stream: a read that saw ids, or an append of ids.
type call struct {
	stream     int
	isRead     bool
	ids        []uuid.UUID
	expected   eventstore.Revision
	conflicted bool
	began, end int64
}

// applyTo is the specification: whether a stream holding stored could give this outcome, and what it then holds.
func (c call) applyTo(stored []uuid.UUID) (legal bool, next []uuid.UUID) {
	offset := int(c.expected) + 1
	switch {
	case c.isRead:
		return slices.Equal(c.ids, stored), stored
	case offset == len(stored):
		return !c.conflicted, slices.Concat(stored, c.ids)
	}
	resent := offset+len(c.ids) <= len(stored) && slices.Equal(stored[offset:offset+len(c.ids)], c.ids)
	return c.conflicted != resent, stored
}

const contendedStreams = 2

func checkHistory(calls []call) porcupine.CheckResult {
	model := porcupine.Model{
		Init:  func() any { return []uuid.UUID(nil) },
		Step:  func(state, input, _ any) (bool, any) { return input.(call).applyTo(state.([]uuid.UUID)) },
		Equal: func(a, b any) bool { return slices.Equal(a.([]uuid.UUID), b.([]uuid.UUID)) },
	}
	var histories [contendedStreams][]porcupine.Operation
	for _, c := range calls {
		histories[c.stream] = append(histories[c.stream], porcupine.Operation{Input: c, Call: c.began, Return: c.end})
	}
	for _, history := range histories {
		if result := porcupine.CheckOperationsTimeout(model, history, Patience); result != porcupine.Ok {
			return result
		}
	}
	return porcupine.Ok
}

func appendsAndReadsAreLinearizable(t *testing.T, log eventstore.Log) {
	scope, clock := NewScope(), new(atomic.Int64)
	clients := pool.NewWithResults[[]call]().WithContext(t.Context())
	for seed := range uint64(6) {
		client := contender{log: log, scope: scope, clock: clock, random: rand.New(rand.NewPCG(seed, 1))}
		clients.Go(client.run)
	}
	histories, err := clients.Wait()
	if err != nil {
		t.Fatal(err)
	}
	calls := slices.Concat(histories...)
	if result := checkHistory(calls); result != porcupine.Ok {
		t.Fatalf("the history of %d calls is not linearizable: %s", len(calls), result)
	}
}

// contender reads a stream, appends at the revision it saw, and sometimes resends an earlier append.
type contender struct {
	log    eventstore.Log
	scope  string
	clock  *atomic.Int64
	random *rand.Rand
}

func (c contender) run(ctx context.Context) ([]call, error) {
	var reads, appends []call
	for range 25 {
		read, err := c.read(ctx, c.random.IntN(contendedStreams))
		if err != nil {
			return nil, err
		}
		next := call{stream: read.stream, expected: eventstore.Revision(len(read.ids) - 1)}
		for range 1 + c.random.IntN(3) {
			next.ids = append(next.ids, uuid.New())
		}
		if len(appends) > 0 && c.random.IntN(4) == 0 {
			next = appends[c.random.IntN(len(appends))]
		}
		if next, err = c.append(ctx, next); err != nil {
			return nil, err
		}
		reads, appends = append(reads, read), append(appends, next)
	}
	return slices.Concat(reads, appends), nil
}

func (c contender) read(ctx context.Context, stream int) (call, error) {
	read := call{stream: stream, isRead: true, began: c.clock.Add(1)}
	events, err := Drain(c.log.ReadStream(ctx, c.scope+strconv.Itoa(stream), eventstore.NoStream))
	read.end = c.clock.Add(1)
	for _, event := range events {
		read.ids = append(read.ids, event.ID)
	}
	return read, err
}

func (c contender) append(ctx context.Context, sent call) (call, error) {
	events := Unsealed(len(sent.ids))
	for i, id := range sent.ids {
		events[i].ID = id
	}
	sent.began = c.clock.Add(1)
	_, err := appendUntilKnown(ctx, c.log, c.scope+strconv.Itoa(sent.stream), sent.expected, events)
	sent.end = c.clock.Add(1)
	if sent.conflicted = errors.Is(err, eventstore.ErrConflict); sent.conflicted {
		err = nil
	}
	return sent, err
}
