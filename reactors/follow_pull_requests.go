package reactors

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/interlock-mq/interlock/commands"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/queue"
)

// followed is what a follower remembers of a pull request.
type followed struct {
	pull forge.PullRequest
	// mark sums up all that should make it be read again, and markedAt is when that last changed.
	mark             string
	markedAt, readAt time.Time
	// loaded is true once comment is known: the queue's own as last read or written, with no id if there is none.
	loaded  bool
	comment forge.Comment
	// quietUntil holds back the next write about a passing stage, and retryAt any write after one has failed.
	quietUntil, retryAt time.Time
	// concluding is the item whose ending it was last tried to conclude.
	concluding queue.ItemID
}

// timeGrain is how long after a change another may leave a pull request's time of update the same.
const timeGrain = 1100 * time.Millisecond

func (f *follower) followed(number int) *followed {
	if f.pulls[number] == nil {
		f.pulls[number] = &followed{}
	}
	return f.pulls[number]
}

func lacks(item *queue.Item, gap forge.Gap) bool {
	return item != nil && item.Assessment != nil && item.Assessment.Lacks(gap)
}

// spreadHint turns a hint that names no pull request, as that of a status does, into those that a check may hold up.
func (f *follower) spreadHint() {
	hinted := f.hinted[0]
	delete(f.hinted, 0)
	for number, known := range f.pulls {
		unasked := f.state.MayAutoEnqueue(known.pull) && time.Since(known.pull.UpdatedAt) < time.Hour
		if hinted && (unasked || lacks(f.state.ItemOf(number), forge.NeedsChecks)) {
			f.hinted[number] = true
		}
	}
}

// needsSweep reports whether something should not wait for the next timed sweep.
func (f *follower) needsSweep() bool {
	for _, ending := range f.state.Unconcluded.All() {
		if f.followed(ending.Number()).concluding != ending.Item {
			return true
		}
	}
	return len(f.hinted) > 0
}

func (f *follower) mark(pull forge.PullRequest, open int) string {
	mark := fmt.Sprint(pull.UpdatedAt.Unix(), pull.Head, pull.State, pull.Target, pull.Draft, pull.Labels, f.state.PolicyVersion, f.state.Protection, f.state.MayAutoEnqueue(pull))
	if item := f.state.ItemOf(pull.Number); item != nil {
		mark += fmt.Sprint(item.ID, item.Requeues, f.state.IsWanted(pull.Number), len(f.state.Overdue(item.ID, time.Now())))
		if lacks(item, forge.NeedsDependency) {
			mark += fmt.Sprint(f.state.ItemCount, f.state.Head, open)
		}
	}
	return mark
}

// sweep lists the open pull requests, and reads those that may have changed. Not every change shows in the list, so a
// timed sweep also reads the one with an item, and the one without, that were read longest ago.
func (f *follower) sweep(ctx context.Context, timed bool) error {
	survey, err := f.Commands.Survey(ctx, f.state)
	if err != nil {
		return err
	}
	if err := f.record(ctx, queue.ObservePullRequests{Open: survey.Open, Since: f.state.Proposals.Version}); err != nil {
		return err
	}
	due := f.hinted
	f.hinted = map[int]bool{}
	// This keeps a hint whose reading fails.
	for number := range due {
		if known := f.pulls[number]; known != nil {
			known.readAt = time.Time{}
		}
	}
	for _, ending := range f.state.Unconcluded.All() {
		if err := f.isolate(ctx, ending.Number(), f.conclude(ctx, survey, ending)); err != nil {
			return err
		}
	}
	listed, oldest := map[int]bool{}, map[bool]*followed{}
	for _, pull := range survey.Open {
		if pull.Target != f.state.Remote.Target && !f.state.IsFor(survey.Outline(pull)) {
			continue
		}
		known, queued := f.followed(pull.Number), f.state.IsWanted(pull.Number)
		if mark := f.mark(pull, len(survey.Open)); mark != known.mark {
			known.mark, known.markedAt = mark, time.Now()
		}
		known.pull, listed[pull.Number] = pull, true
		// A pull request that was last changed long ago needs no second look.
		settledAt := known.markedAt
		if settledAt.Sub(pull.UpdatedAt) < time.Minute {
			settledAt = settledAt.Add(timeGrain)
		}
		due[pull.Number] = due[pull.Number] || known.readAt.Before(settledAt)
		if oldest[queued] == nil || known.readAt.Before(oldest[queued].readAt) {
			oldest[queued] = known
		}
	}
	for _, known := range oldest {
		due[known.pull.Number] = due[known.pull.Number] || timed
	}
	for _, item := range f.state.Items.All() {
		if number, isPull := f.state.PullRequestOf(item); isPull && !listed[number] {
			due[number], listed[number] = true, true
		}
	}
	for _, ending := range f.state.Unconcluded.All() {
		listed[ending.Number()] = true
	}
	maps.DeleteFunc(f.pulls, func(number int, _ *followed) bool { return !listed[number] })
	for _, number := range slices.Sorted(maps.Keys(listed)) {
		if !due[number] {
			continue
		}
		// What the credential may not read, an operator must hear of.
		if err := f.read(ctx, survey, number); f.isolate(ctx, number, err) != nil || err != nil && fault.CodeOf(err) == fault.PermissionDenied {
			return err
		}
	}
	return nil
}

func (f *follower) revisit(ctx context.Context, survey *commands.Survey, number int) (forge.Dossier, error) {
	dossier, err := survey.Revisit(ctx, number)
	if known := f.followed(number); err == nil {
		known.pull, known.loaded = dossier.Pull, true
		known.comment, _ = dossier.OwnComment(f.state.Name)
	}
	return dossier, err
}

// read brings the queue up to date with one pull request: first with what it is, and then with what was asked on it.
func (f *follower) read(ctx context.Context, survey *commands.Survey, number int) error {
	began, item := time.Now(), f.state.ItemOf(number)
	dossier, err := f.revisit(ctx, survey, number)
	if err != nil || f.state.IsOwnPush(number, dossier.Pull.Head) {
		return err
	}
	instructions := f.state.Instructions(dossier)
	if item != nil || len(instructions) > 0 || f.state.MayAutoEnqueue(dossier.Pull) || f.state.AwaitsTrust(dossier.Pull) {
		if err := survey.Complete(ctx, f.state, &dossier); err != nil {
			return err
		}
	}
	if f.state.AwaitsTrust(dossier.Pull) {
		if err := f.record(ctx, queue.JudgeTrust{Dossier: dossier}); err != nil {
			return err
		}
	}
	if item != nil {
		if err := f.record(ctx, queue.Assess{Item: item.ID, Requeues: item.Requeues, Dossier: dossier}); err != nil {
			return err
		}
	}
	for _, instruction := range instructions {
		if err := f.adopt(survey.Instruct(ctx, f.state, dossier, instruction)); err != nil {
			return err
		}
		f.followed(number).quietUntil = time.Time{}
		if instruction.Verb == forge.Retry && instruction.Refusal(dossier.Pull, dossier.Roles[instruction.Actor]) == "" {
			f.rerunHeadChecks(ctx, survey, dossier)
		}
	}
	if f.state.MayAutoEnqueue(dossier.Pull) {
		if err := f.adopt(survey.AutoEnqueue(ctx, f.state, dossier)); err != nil {
			return err
		}
	}
	f.followed(number).readAt = began
	if !f.state.HasStrayLabel(dossier) {
		return nil
	}
	f.spendWrite()
	return f.isolate(ctx, number, survey.Forge.RemoveLabel(ctx, number, f.state.Policy.PullRequests.Label))
}

// rerunHeadChecks is a courtesy: where the forge cannot, the comment still says which check failed.
func (f *follower) rerunHeadChecks(ctx context.Context, survey *commands.Survey, dossier forge.Dossier) {
	for _, run := range f.state.FailedHeadRuns(dossier) {
		if err := survey.Forge.Rerun(ctx, run); err != nil && !errors.Is(err, forge.ErrUnsupported) {
			f.logger.Warn("a check of a pull request's head was not rerun", "change", forge.Name(dossier.Pull.Number), "check", run.Name, "error", err)
		}
	}
}
