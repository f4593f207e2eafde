package graph

import (
	"context"
	"sync/atomic"
	"time"
)

const drainPollInterval = 5 * time.Millisecond

// Running counts the operations of every connection, so that a server which stops can let them send their last result.
type Running struct{ count atomic.Int32 }

type runningKey struct{}

// Context returns a context whose operations are counted.
func (r *Running) Context(ctx context.Context) context.Context {
	return context.WithValue(ctx, runningKey{}, r)
}

// Drain returns once no operation runs, or ctx has ended.
func (r *Running) Drain(ctx context.Context) {
	for r.count.Load() > 0 && ctx.Err() == nil {
		time.Sleep(drainPollInterval)
	}
}

// countAsRunning counts an operation until its context ends, which is after its last result has been written.
func countAsRunning(ctx context.Context) {
	if r, counted := ctx.Value(runningKey{}).(*Running); counted {
		r.count.Add(1)
		context.AfterFunc(ctx, func() { r.count.Add(-1) })
	}
}
