package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	gh "github.com/google/go-github/v93/github"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/repo"
)

const (
	actionsSlug = "github-actions"
	// handleFormat holds a workflow run's id and attempt.
	handleFormat = "%d/%d"
)

// Runs implements scm.Forge. Only Actions says which branch a run is for. Another app has one suite for each commit,
// which keeps the name of the first branch that the commit was pushed to.
func (f *Forge) Runs(ctx context.Context, commit repo.CommitID) ([]forge.Run, error) {
	runs, err := f.statuses(ctx, commit)
	if err != nil {
		return nil, err
	}
	// The default filter would hide one of two jobs that share a name.
	checks, err := whole("read the check runs",
		f.api.Checks.ListCheckRunsForRefIter(ctx, f.owner, f.name, string(commit), &gh.ListCheckRunsOptions{Filter: new("all"), ListOptions: fullPages}))
	if err != nil {
		return nil, err
	}
	workflows, err := whole("read the workflow runs", f.api.Actions.ListRepositoryWorkflowRunsIter(ctx, f.owner, f.name,
		&gh.ListWorkflowRunsOptions{HeadSHA: string(commit), ExcludePullRequests: true, ListOptions: fullPages}))
	if err != nil && (!forge.IsRefusal(err) || slices.ContainsFunc(checks, isJob)) {
		return nil, err
	}

	// A run that began while the pages were read has pushed another onto two of them.
	slices.SortFunc(checks, func(a, b *gh.CheckRun) int { return cmp.Compare(a.GetID(), b.GetID()) })
	checks = slices.CompactFunc(checks, func(a, b *gh.CheckRun) bool { return a.GetID() == b.GetID() })
	suites := map[int64][]*gh.CheckRun{}
	for _, check := range checks {
		suites[check.GetCheckSuite().GetID()] = append(suites[check.GetCheckSuite().GetID()], check)
	}
	for _, workflow := range workflows {
		if !isSuperseded(workflow, workflows) {
			runs = append(runs, jobs(workflow, suites[workflow.GetCheckSuiteID()])...)
		}
		delete(suites, workflow.GetCheckSuiteID())
	}
	for _, id := range slices.Sorted(maps.Keys(suites)) {
		for i, check := range suites[id] {
			if !isRepeated(suites[id], i) {
				runs = append(runs, checkRun(check))
			}
		}
	}
	return runs, nil
}

func isJob(check *gh.CheckRun) bool { return check.GetApp().GetSlug() == actionsSlug }

// isRepeated reports whether a later run of the suite has the same name.
func isRepeated(suite []*gh.CheckRun, i int) bool {
	return slices.ContainsFunc(suite[i+1:], func(later *gh.CheckRun) bool { return later.GetName() == suite[i].GetName() })
}

// isSuperseded reports whether a workflow has ended and was started again for the same cause, as on reopening a pull request.
func isSuperseded(workflow *gh.WorkflowRun, all []*gh.WorkflowRun) bool {
	return workflow.GetStatus() == "completed" && slices.ContainsFunc(all, func(other *gh.WorkflowRun) bool {
		return other.GetWorkflowID() == workflow.GetWorkflowID() && other.GetEvent() == workflow.GetEvent() && branchOf(other) == branchOf(workflow) &&
			cmp.Or(other.GetRunStartedAt().Compare(workflow.GetRunStartedAt().Time), cmp.Compare(other.GetID(), workflow.GetID())) > 0
	})
}

// branchOf keeps a fork's branch from passing for a candidate's, by giving it a name that no branch can have.
func branchOf(workflow *gh.WorkflowRun) string {
	if source := workflow.GetHeadRepository(); source.GetID() != workflow.GetRepository().GetID() {
		return source.GetOwner().GetLogin() + ":" + workflow.GetHeadBranch()
	}
	return workflow.GetHeadBranch()
}

// jobs lists a workflow run's present attempt, given the check runs of all its attempts, oldest first.
func jobs(workflow *gh.WorkflowRun, suite []*gh.CheckRun) []forge.Run {
	state, started := runState(workflow.GetStatus(), workflow.GetConclusion()), workflow.GetRunStartedAt().Time
	var runs []forge.Run
	add := func(run forge.Run) {
		run.Branch, run.Handle = branchOf(workflow), fmt.Sprintf(handleFormat, workflow.GetID(), workflow.GetRunAttempt())
		if run.StartedAt.IsZero() {
			run.StartedAt = started
		}
		runs = append(runs, run)
	}
	for i, check := range suite {
		run := checkRun(check)
		earlier := workflow.GetRunAttempt() > 1 && !run.State.IsOpen() && !check.GetCompletedAt().After(started)
		if earlier && isRepeated(suite, i) {
			continue
		}
		if earlier && state.IsOpen() {
			// The new attempt has yet to repeat this job, or to take over its result.
			run.State, run.StartedAt, run.Detail = forge.Queued, started, ""
		}
		add(run)
	}
	if len(suite) == 0 && (state.IsOpen() || state == forge.Errored) {
		// A workflow that waits its turn, or cannot start, has no jobs yet must be seen, and cancelled.
		add(forge.Run{Name: workflow.GetName(), Producer: appLogin(actionsSlug), State: state, URL: workflow.GetHTMLURL()})
	}
	return runs
}

func checkRun(check *gh.CheckRun) forge.Run {
	return forge.Run{
		Name: check.GetName(), Producer: appLogin(check.GetApp().GetSlug()), App: appByID(check.GetApp().GetID()),
		State:     runState(check.GetStatus(), check.GetConclusion()),
		StartedAt: cmp.Or(check.GetStartedAt(), check.GetCompletedAt()).Time,
		URL:       cmp.Or(check.GetDetailsURL(), check.GetHTMLURL()), Detail: check.GetOutput().GetTitle(),
	}
}

var conclusions = map[string]forge.RunState{
	"success": forge.Passed, "failure": forge.Failed, "timed_out": forge.Failed,
	"skipped": forge.Skipped, "neutral": forge.Neutral, "cancelled": forge.Cancelled, "stale": forge.Cancelled,
}

func runState(status, conclusion string) forge.RunState {
	switch status {
	case "queued", "waiting", "requested", "pending":
		return forge.Queued
	case "in_progress":
		return forge.Running
	case "completed":
		return cmp.Or(conclusions[conclusion], forge.Errored)
	}
	return forge.Errored
}

// CancelRun implements scm.Forge. It stops the whole workflow run, since GitHub cannot stop one job.
func (f *Forge) CancelRun(ctx context.Context, run forge.Run) error {
	return f.steer(ctx, "cancel", run, f.api.Actions.CancelWorkflowRunByID, func(now *gh.WorkflowRun, _ int) bool { return now.GetStatus() == "completed" })
}

// Rerun implements scm.Forge. It repeats all the failed jobs of the workflow run, or all its jobs for one that did not
// fail. GitHub refuses until the run has ended.
func (f *Forge) Rerun(ctx context.Context, run forge.Run) error {
	rerun := f.api.Actions.RerunWorkflowByID
	if run.State == forge.Failed {
		rerun = f.api.Actions.RerunFailedJobsByID
	}
	return f.steer(ctx, "repeat", run, rerun, func(now *gh.WorkflowRun, attempt int) bool { return now.GetRunAttempt() > attempt })
}

// steer spends no write on what is done already, as it is for the second of a workflow's jobs.
func (f *Forge) steer(ctx context.Context, verb string, run forge.Run,
	write func(context.Context, string, string, int64) (*gh.Response, error), done func(now *gh.WorkflowRun, attempt int) bool,
) error {
	var id int64
	var attempt int
	if _, err := fmt.Sscanf(run.Handle, handleFormat, &id, &attempt); err != nil {
		return forge.ErrUnsupported
	}
	action := verb + " the run of " + run.Name
	now, _, err := f.api.Actions.GetWorkflowRunByID(ctx, f.owner, f.name, id)
	if err != nil || done(now, attempt) {
		return failure(action, err)
	}
	_, err = write(ctx, f.owner, f.name, id)
	if _, accepted := errors.AsType[*gh.AcceptedError](err); accepted {
		return nil
	}
	if err = failure(action, err); forge.IsRefusal(err) {
		if now, _, unread := f.api.Actions.GetWorkflowRunByID(ctx, f.owner, f.name, id); unread == nil && done(now, attempt) {
			return nil
		}
	}
	return err
}
