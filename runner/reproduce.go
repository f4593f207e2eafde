package runner

import (
	"context"
	"io"
	"os"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/work"
)

// Reproduction is a checkout that stays, in which a person runs checks as a runner would.
type Reproduction struct {
	space   workspace
	passEnv []string
}

// Reproduce checks a job's commit out under dir, which must be empty or missing.
func Reproduce(ctx context.Context, source Source, job work.Job, dir string, passEnv []string) (Reproduction, error) {
	r := Reproduction{workspace(dir), passEnv}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return r, fault.New(fault.FailedPrecondition, "the folder %s is not empty", dir).Try("remove it, or name another with --dir")
	}
	if err := r.space.create(); err != nil {
		return r, fault.New(fault.FailedPrecondition, "cannot make the folder for the checkout: %v", err).Try("name another with --dir")
	}
	paths, err := source.Checkout(ctx, job, r.Checkout())
	if err == nil {
		err = r.space.describe(job, paths)
	}
	if err != nil {
		r.space.clear()
	}
	return r, err
}

// Checkout is the folder of the work tree.
func (r Reproduction) Checkout() string { return r.space.checkout() }

// Run runs a job's command there.
func (r Reproduction) Run(ctx context.Context, job work.Job, output io.Writer) (work.Result, error) {
	return runCommand(ctx, job, r.space, r.passEnv, output)
}
