package reactors

import (
	"cmp"
	"context"
	"errors"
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
	ctx, span := r.trace(ctx, "land candidate")
	defer span.End()
	// A mirror that has lost the commit fetches it now, while nothing has been promised.
	if _, err := r.Git.Ancestry(ctx, state.Remote, candidate.Base, candidate.Commit); errors.Is(err, repo.ErrMissingCommit) {
		return r.discard(ctx, landCause, candidate)
	} else if err != nil {
		return remoteError{err}
	}
	if candidate.Misses > 0 {
		if err := r.rehearsePush(ctx, state.Remote); err != nil {
			return remoteError{err}
		}
	}
	if state.OnForge() {
		if err := r.confirm(ctx, state, candidate); err != nil {
			return remoteError{err}
		}
	}
	observation, err := r.observe(ctx, state, itemsOf(state, candidate.Items()))
	if err != nil {
		return err
	}
	submit := queue.Submit{ID: uuid.NewString(), Candidate: candidate.ID, Attempt: candidate.Attempt, PolicyVersion: state.PolicyVersion, Observation: observation}
	if state, err = r.record(ctx, landCause, submit); err != nil || state.Submission == nil || state.Submission.ID != submit.ID {
		r.due(time.Now().Add(r.PollInterval))
		return err
	}
	return r.push(ctx, state)
}

// rehearsePush comes before every repeat. Those are few, and a remote that can be read but takes no push at all must
// not use them up: that is an outage, and no fault of the change.
func (r *reactor) rehearsePush(ctx context.Context, remote repo.Remote) error {
	_, err := r.Git.Probe(ctx, remote)
	return err
}

// sentPush is the remote's answer to one push of a submission.
type sentPush struct {
	submission string
	number     int
	answer     repo.Push
}

// push sends the open submission's push, which has just been recorded as started, and finds out what came of it.
func (r *reactor) push(stopping context.Context, state queue.State) error {
	ctx, cancel := context.WithCancel(context.WithoutCancel(stopping))
	defer cancel()
	defer context.AfterFunc(stopping, func() { time.AfterFunc(shutdownGrace, cancel) })()

	submission := state.Submission
	push, err := r.send(ctx, state)
	if err != nil {
		push = repo.Push{Outcome: repo.PushRefused, Detail: err.Error()}
	}
	r.lastPush = sentPush{submission.ID, submission.Pushes, push}
	return r.conclude(ctx, state)
}

// conclude reports the open submission's latest push, which is unclear unless this process heard the answer.
func (r *reactor) conclude(ctx context.Context, state queue.State) error {
	push := repo.Push{Outcome: repo.PushUnclear, Detail: "the server was interrupted after it had decided on the push"}
	if r.lastPush.submission == state.Submission.ID && r.lastPush.number == state.Submission.Pushes {
		push = r.lastPush.answer
	}
	if push.Outcome == repo.PushRefused {
		return r.resolve(ctx, state, cmp.Or(push.Detail, "it gave no reason"))
	}
	state, err := r.record(ctx, landCause, queue.RecordPush{Submission: state.Submission.ID, Push: push})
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
	report, err := r.inspect(ctx, state)
	if err == nil && !report.Inspection.Landed {
		err = r.restoreBranches(ctx, state)
	}
	if err == nil && state.WouldRepeat(report, time.Now()) {
		err = r.rehearsePush(ctx, state.Remote)
	}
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
func (r *reactor) inspect(ctx context.Context, state queue.State) (report queue.Resolve, err error) {
	remote, submission := state.Remote, state.Submission
	report = queue.Resolve{Submission: submission.ID, IncidentID: uuid.NewString()}
	accepted := submission.State == queue.SubmissionSubmitted
	for look := 1; ; look++ {
		if err = r.look(ctx, state, &report); err != nil || report.Inspection.Landed && report.Inspection.Tree == submission.Tree {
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
	moved, err := r.Commands.Compare(ctx, state, report.Inspection.Head)
	report.Rewritten, report.Fork, report.LastKept, report.Arrived = moved.Rewritten, moved.Fork, moved.LastKept, moved.Arrived
	return report, err
}
