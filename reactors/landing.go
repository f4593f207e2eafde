package reactors

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
)

const (
	// shutdownGrace is how long a landing under way may hold up a shutdown. Cutting it short is safe, only untidy.
	shutdownGrace = 5 * time.Second
	// A forge may serve reads from a replica that is a little behind, so an accepted push is looked for more than once.
	readBacks       = 5
	readBackSpacing = 400 * time.Millisecond

	landCause = "land_candidate"
)

// land reads the remote once more, records the intent, and pushes.
func (r *reactor) land(ctx context.Context, state queue.State, candidate *queue.Candidate) error {
	observation, err := r.observe(ctx, state, itemsOf(state, candidate.Items()))
	if err != nil {
		return err
	}
	submit := queue.Submit{ID: uuid.NewString(), Candidate: candidate.ID, Attempt: candidate.Attempt, Observation: observation}
	if state, err = r.record(ctx, landCause, submit); err != nil || state.Submission == nil || state.Submission.ID != submit.ID {
		r.due(time.Now().Add(r.PollInterval))
		return err
	}
	return r.push(ctx, state)
}

// push sends the open submission's push, which has just been recorded as started, and finds out what came of it.
func (r *reactor) push(stopping context.Context, state queue.State) error {
	ctx, cancel := context.WithCancel(context.WithoutCancel(stopping))
	defer cancel()
	defer context.AfterFunc(stopping, func() { time.AfterFunc(shutdownGrace, cancel) })()

	submission := state.Submission
	push, err := r.Git.Land(ctx, state.Remote, submission.Landing())
	if err != nil {
		push = repo.Push{Outcome: repo.PushRefused, Detail: err.Error()}
	}
	if push.Outcome == repo.PushRefused {
		return r.resolve(ctx, state, cmp.Or(push.Detail, "it gave no reason"))
	}
	if state, err = r.record(ctx, landCause, queue.RecordPush{Submission: submission.ID, Push: push}); err != nil {
		return err
	}
	return r.resolve(ctx, state, "")
}

// resume deals with a submission that was found open: this process, or an earlier one, lost track of its push.
func (r *reactor) resume(ctx context.Context, state queue.State) error {
	lost := repo.Push{Outcome: repo.PushUnclear, Detail: "the server was interrupted after it had decided on the push"}
	state, err := r.record(ctx, landCause, queue.RecordPush{Submission: state.Submission.ID, Push: lost})
	if err != nil {
		return err
	}
	return r.resolve(ctx, state, "")
}

// resolve reports what the target shows, and repeats the push if the queue so decides.
func (r *reactor) resolve(ctx context.Context, state queue.State, refusal string) error {
	submission := state.Submission
	if submission == nil {
		return nil
	}
	report, err := r.inspect(ctx, state.Remote, submission)
	if err := r.heard(err); err != nil {
		return err
	}
	report.Refusal = refusal
	outcome, err := r.decide(ctx, landCause, report)
	if err != nil || outcome.State.Submission == nil {
		return err
	}
	if slices.ContainsFunc(outcome.Events, isPushStart) {
		return r.push(ctx, outcome.State)
	}
	if r.due(outcome.State.Submission.NextPushAt()) {
		r.due(time.Now().Add(r.PollInterval))
	}
	return nil
}

func isPushStart(payload event.Payload) bool {
	_, started := payload.(queue.SubmissionStarted)
	return started
}

// inspect reads the target back. Unless the push shows or was accepted, it then revokes the permit and reads again:
// only what is seen after that is final.
func (r *reactor) inspect(ctx context.Context, remote repo.Remote, submission *queue.Submission) (report queue.Resolve, err error) {
	report = queue.Resolve{Submission: submission.ID, IncidentID: uuid.NewString()}
	accepted := submission.State == queue.SubmissionSubmitted
	for look := 1; ; look++ {
		if report.Inspection, err = r.Git.Inspect(ctx, remote, submission.Commit); err != nil || report.Inspection.Landed {
			return report, err
		}
		if !accepted || look == readBacks {
			break
		}
		sleep(ctx, nil, time.Now().Add(readBackSpacing))
	}
	if !accepted && submission.Permit != "" {
		if report.Fenced, err = r.Git.Revoke(ctx, remote, submission.Permit); err != nil {
			return report, err
		}
		if report.Inspection, err = r.Git.Inspect(ctx, remote, submission.Commit); err != nil || report.Inspection.Landed {
			return report, err
		}
	}
	report.Rewritten, err = r.rewritten(ctx, remote, submission.Expected, report.Inspection.Head)
	return report, err
}
