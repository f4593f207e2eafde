// Package runner runs the commands of claimed checks.
package runner

import (
	"context"

	"github.com/interlock-mq/interlock/domain/work"
)

// Source is the server as a runner sees it. Every method wraps work.ErrLeaseLost once the claim is over.
type Source interface {
	// Claim waits until there is a check to run. Repeating it with the same key gives the same check, until that claim is over.
	Claim(ctx context.Context, key string) (work.Job, error)
	// Checkout fills an empty folder with the candidate, and returns the paths that differ from the job's base.
	// A *fault.Error says what is wrong in words for the change's author.
	Checkout(ctx context.Context, job work.Job, dir string) (paths []string, err error)
	// Renew extends the lease by work.LeaseDuration.
	Renew(ctx context.Context, claim work.Claim) error
	// Watch returns nil as soon as the claim is over, or else ctx's error.
	Watch(ctx context.Context, claim work.Claim) error
	// Write stores output that starts offset bytes into the run's. Repeating a write is harmless.
	Write(ctx context.Context, claim work.Claim, offset int64, output []byte) error
	// Report ends the claim with a result. Repeating it is harmless.
	Report(ctx context.Context, claim work.Claim, result work.Result) error
	// Release ends the claim without a result, so that the check is delivered again.
	Release(ctx context.Context, claim work.Claim) error
}
