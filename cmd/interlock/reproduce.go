package main

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/text"
	"github.com/interlock-mq/interlock/domain/work"
	"github.com/interlock-mq/interlock/runner"
)

type reproduceOptions struct {
	candidate, queue, dir string
	checks, passEnv       []string
	checkoutOnly          bool
}

type reproduced struct {
	Candidate string            `json:"candidate"`
	Commit    string            `json:"commit"`
	Checkout  string            `json:"checkout"`
	Checks    []reproducedCheck `json:"checks"`
}

type reproducedCheck struct {
	Check string `json:"check"`
	// Status is the result here, and Recorded the one in the queue.
	Status   work.Verdict       `json:"status"`
	Detail   string             `json:"detail"`
	Recorded client.CheckStatus `json:"recorded"`
}

func (a *app) reproduceCommand() *cobra.Command {
	var options reproduceOptions
	cmd := &cobra.Command{
		Use:   "reproduce",
		Short: "Check out a candidate's exact commit here, and run its checks",
		Long: `Check out a candidate's exact commit here, and run its checks as a runner would, one
after another in that checkout, which stays. The commit comes from the server, so this
works after its branch is gone. Nothing is recorded.

It runs the repository's code as you. Exit status 1 means that a check did not pass.`,
		Example: "interlock reproduce --candidate 3f9c2a1b\ninterlock reproduce --candidate 3f9c2a1b --check unit --dir /tmp/broken",
	}
	flags := cmd.Flags()
	flags.StringVar(&options.candidate, "candidate", "", "the candidate's `ID`, commit or branch (required)")
	flags.StringVar(&options.queue, "queue", "", "the `QUEUE` to look in (default: all)")
	flags.StringVar(&options.dir, "dir", "", "the folder to make, `DIR` (default: interlock-ID, here)")
	flags.StringArrayVar(&options.checks, "check", nil, "run only the check `NAME` (repeatable)")
	flags.BoolVar(&options.checkoutOnly, "checkout-only", false, "run no check")
	flags.StringSliceVar(&options.passEnv, "pass-env", nil, "let checks see the environment variable `NAME` (repeatable)")
	completeFlagWithPaths(cmd, "dir")
	requireFlags(cmd, "candidate")
	return a.define(cmd, nil, online(func(ctx context.Context, api *client.Client, _ []string) error {
		ctx, stop := interruptible(ctx)
		defer stop()
		return a.reproduce(ctx, api, options)
	}))
}

func (a *app) reproduce(ctx context.Context, api *client.Client, options reproduceOptions) error {
	candidate, err := api.Candidate(ctx, options.queue, options.candidate)
	if err != nil {
		return err
	}
	checks, err := a.checksToReproduce(candidate, options)
	if err != nil {
		return err
	}
	job, reproduction, err := checkOutCandidate(ctx, api, candidate, options)
	if err != nil {
		return err
	}
	result, failed := reproduced{candidate.ID, candidate.Commit, reproduction.Checkout(), []reproducedCheck{}}, 0
	for _, evidence := range checks {
		job.Check, job.Command, job.Attempt = evidence.Check, *evidence.Definition.Command, evidence.Attempt
		job.Timeout = time.Duration(evidence.Definition.TimeoutSeconds) * time.Second
		a.out.Say("running %s", evidence.Check)
		ended, err := reproduction.Run(ctx, job, a.out.Stderr)
		if err != nil {
			return err
		}
		if result.Checks = append(result.Checks, reproducedCheck{evidence.Check, ended.Verdict, ended.Detail, evidence.Status}); ended.Verdict != work.Passed {
			failed++
		}
	}
	err = console.Print(a.out, result, func(page *console.Page) {
		page.Line("%s is checked out in %s", shortCommit(result.Commit), result.Checkout)
		if len(result.Checks) > 0 {
			console.Table(page, console.Row{"check", "here", "in the queue", "detail"}, result.Checks, func(c reproducedCheck) console.Row {
				return console.Row{c.Check, string(c.Status), string(c.Recorded), c.Detail}
			})
		}
	})
	if err == nil && failed > 0 {
		return fault.New(fault.FailedPrecondition, "%s did not pass", text.Count(failed, "check"))
	}
	return err
}

func (a *app) checksToReproduce(candidate client.Candidate, options reproduceOptions) (checks []client.Evidence, err error) {
	names := mapped(candidate.Evidence, func(e client.Evidence) string { return e.Check })
	for _, name := range options.checks {
		if !slices.Contains(names, name) {
			return nil, fault.New(fault.NotFound, "the candidate has no check %q", text.Clip(name, 100)).Try("its checks are %s", text.List(names, 20))
		}
	}
	for _, evidence := range candidate.Evidence {
		switch {
		case options.checkoutOnly || len(options.checks) > 0 && !slices.Contains(options.checks, evidence.Check):
		case evidence.Definition.Command == nil && len(options.checks) > 0:
			return nil, fault.New(fault.FailedPrecondition, "the check %s is run by outside CI, and has no command to run here", evidence.Check).
				Try("--checkout-only gives you its commit")
		case evidence.Definition.Command == nil:
			a.out.Say("the check %s is run by outside CI, and has no command to run here", evidence.Check)
		default:
			checks = append(checks, evidence)
		}
	}
	return checks, nil
}

func checkOutCandidate(ctx context.Context, api *client.Client, candidate client.Candidate, options reproduceOptions) (job work.Job, _ runner.Reproduction, err error) {
	queue, err := api.Queue(ctx, candidate.Queue.Name)
	if err != nil {
		return job, runner.Reproduction{}, err
	}
	job = work.Job{
		Claim: work.Claim{Queue: queue.Name}, Repository: queue.Repo, Target: queue.Target, Candidate: candidate.ID, Branch: candidate.Branch,
		Commit: repo.CommitID(candidate.Commit), Base: repo.CommitID(candidate.Base),
		Changes: mapped(candidate.Steps, func(step client.Step) work.Change {
			return work.Change{Name: step.Change, Revision: repo.CommitID(step.Revision)}
		}),
	}
	dir, err := absolutePath(cmp.Or(options.dir, "interlock-"+candidate.ID[:12]))
	if err != nil {
		return job, runner.Reproduction{}, err
	}
	cache, err := cacheFolder("reproduce")
	if err != nil {
		return job, runner.Reproduction{}, err
	}
	source, err := remoteSource(work.Profile{}, cache)
	if err != nil {
		return job, runner.Reproduction{}, err
	}
	reproduction, err := runner.Reproduce(ctx, source, job, dir, options.passEnv)
	return job, reproduction, err
}
