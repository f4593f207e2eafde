package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"time"

	"github.com/sourcegraph/conc/pool"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/work"
)

const (
	streamInterval = 500 * time.Millisecond
	// shutdownGrace is what each last call to the Source gets once the runner is stopping.
	shutdownGrace = 3 * time.Second
	// defaultTimeout bounds a job that names no time limit.
	defaultTimeout = time.Hour
	maxDetailBytes = 500
)

var (
	errTimedOut   = errors.New("the time limit was reached")
	errNotRenewed = errors.New("the lease could not be renewed in time")
)

// delivery is one claimed check, from its claim to its report.
type delivery struct {
	runner
	job    work.Job
	log    *slog.Logger
	output *output
	space  workspace
}

func (r runner) deliver(ctx context.Context, job work.Job) {
	d := &delivery{
		runner: r,
		job:    job,
		log:    r.Logger.With("queue", job.Queue, "check", job.Check, "commit", job.Commit.Short()),
		output: &output{source: r.Source, claim: job.Claim},
		space:  newWorkspace(r.Dir),
	}
	// Clean-up comes after the report, so that a large checkout does not delay a landing.
	defer removeFolder(string(d.space), d.log)

	wanted, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	held, stopHolding := context.WithCancel(ctx)
	background := pool.New()
	defer background.Wait()
	defer stopHolding()
	for _, task := range []func(context.Context) error{d.keepLease, d.watch, d.stream} {
		// A task that ends, even by a panic, ends the check with it.
		background.Go(func() {
			defer interrupt(nil)
			interrupt(task(held))
		})
	}

	result := d.execute(wanted)
	if wanted.Err() != nil && result.Verdict != work.Passed {
		d.abandon(ctx, context.Cause(wanted))
		return
	}
	d.log.Info("check finished", "verdict", result.Verdict, "detail", result.Detail)
	d.flush(ctx)
	d.conclude(ctx, "report a result", func(ctx context.Context) error { return d.Source.Report(ctx, job.Claim, result) })
}

func (d *delivery) execute(ctx context.Context) work.Result {
	if err := d.checkOut(ctx); err != nil {
		if d.job.Run != nil {
			return d.errored("could not check out the commit", err)
		}
		return d.errored("could not check out the candidate", err)
	}
	result, err := runCommand(ctx, d.job, d.space, d.PassEnv, d.output)
	if err != nil {
		return d.errored("could not run the command", err)
	}
	if result.Verdict == work.TimedOut {
		d.output.note(result.Detail)
	}
	return result
}

// runCommand runs a job's command in a workspace that is ready, within its time limit.
func runCommand(ctx context.Context, job work.Job, space workspace, passEnv []string, output io.Writer) (work.Result, error) {
	timeout := job.Timeout
	if timeout <= 0 {
		timeout = defaultTimeout
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errTimedOut)
	defer cancel()
	state, err := runShell(ctx, job.Command, space.checkout(), environment(job, space, passEnv), output)
	switch {
	case errors.Is(err, errTimedOut):
		return work.Result{Verdict: work.TimedOut, Detail: fmt.Sprintf("timed out after %s", timeout)}, nil
	case err != nil:
		return work.Result{}, err
	}
	return resultOf(state), nil
}

func (d *delivery) checkOut(ctx context.Context) error {
	if err := d.space.create(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, d.limits.checkout)
	defer cancel()
	paths, err := d.Source.Checkout(ctx, d.job, d.space.checkout())
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("it took longer than %s", d.limits.checkout)
	}
	if err != nil {
		return err
	}
	return d.space.describe(d.job, paths)
}

// errored gives the cause in full in the output, and briefly in the result.
func (d *delivery) errored(what string, cause error) work.Result {
	detail := what + ": " + cause.Error()
	if !errors.Is(cause, errKilled) && !errors.Is(cause, context.Canceled) {
		d.output.note(detail)
	}
	if known, ok := errors.AsType[*fault.Error](cause); ok && known.Hint != "" {
		d.output.note("try: " + known.Hint)
	}
	detail = strings.Join(strings.Fields(strings.ReplaceAll(detail, "\x00", "")), " ")
	return work.Result{Verdict: work.Errored, Detail: strings.ToValidUTF8(detail[:min(len(detail), maxDetailBytes)], "")}
}

// abandon gives up a check that was interrupted, and so says nothing about the candidate.
func (d *delivery) abandon(ctx context.Context, cause error) {
	d.log.Info("check stopped", "cause", cause)
	if errors.Is(cause, work.ErrLeaseLost) {
		return
	}
	reason := "the runner is shutting down"
	if ctx.Err() == nil {
		reason = cause.Error()
	}
	d.output.note("stopped: " + reason)
	d.flush(ctx)
	d.conclude(ctx, "release a claim", func(ctx context.Context) error { return d.Source.Release(ctx, d.job.Claim) })
}

func (d *delivery) flush(ctx context.Context) {
	d.output.finish()
	d.conclude(ctx, "store a check's output", d.output.send)
}

// conclude retries one of the last calls for as long as a lease lasts. If it never succeeds, the lease lapses
// and the check is delivered again.
func (d *delivery) conclude(running context.Context, action string, call func(context.Context) error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(running), d.limits.lease)
	defer cancel()
	stop := context.AfterFunc(running, func() { time.AfterFunc(shutdownGrace, cancel) })
	defer stop()
	err := retry(ctx, d.log, action, func() error { return call(ctx) })
	if err != nil && !errors.Is(err, work.ErrLeaseLost) {
		d.log.Error("gave up trying to "+action, "error", err)
	}
}
