package reactors

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/interlock-mq/interlock/commands"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/scm"
)

// quietPollFactor is how many poll intervals pass between two writes about a pull request's passing stages.
const quietPollFactor = 10

func (f *follower) tellAll(ctx context.Context, adapter scm.Forge) error {
	concluding := map[int]bool{}
	for _, ending := range f.state.Unconcluded.All() {
		concluding[ending.Number()] = true
	}
	// Writes are slow, and requests must not go unread while a long list is worked through.
	yieldAt := time.Now().Add(runsPollFactor * f.PollInterval)
	for number, known := range f.pulls {
		if time.Now().After(yieldAt) {
			f.wakeAt = yieldAt
			break
		}
		if !known.loaded || concluding[number] || !f.due(known.retryAt) {
			continue
		}
		if err := f.isolate(ctx, number, f.tell(ctx, adapter, known, "")); err != nil {
			return err
		}
	}
	return nil
}

// tell brings a pull request's status and comment up to date. The comment goes last, and so vouches for both.
func (f *follower) tell(ctx context.Context, adapter scm.Forge, known *followed, conclusion queue.Conclusion) (err error) {
	number, link := known.pull.Number, ""
	feedback, found := f.state.Feedback(known.pull, conclusion)
	if f.PublicURL != "" {
		link = f.PublicURL + "/queues/" + f.state.Name
	}
	if link != "" && feedback.Headline != "" {
		link += "/items/" + url.PathEscape(forge.Name(number))
	}
	body := feedback.Comment(f.state.Name, link)
	if !found || body == strings.TrimSpace(strings.ReplaceAll(known.comment.Body, "\r\n", "\n")) {
		return nil
	}
	// The first word on a pull request is worth as much as an outcome.
	dispensable := feedback.Transient && (known.comment.ID != 0 || feedback.Headline == "")
	if feedback.Transient && !f.due(known.quietUntil) || conclusion == "" && !f.affordsFeedback(dispensable) {
		return nil
	}
	known.retryAt = time.Now().Add(protectionPollFactor * f.PollInterval)
	if feedback.State != "" && known.pull.Head != "" {
		f.spendWrite()
		if err := adapter.SetStatus(ctx, known.pull, feedback.Status(link)); err != nil && !forge.IsRefusal(err) {
			return err
		}
	}
	f.spendWrite()
	id, err := adapter.WriteComment(ctx, number, known.comment.ID, body)
	if err != nil {
		// A write with no clear answer may have added the comment, and the one to edit may be gone: look before the next.
		known.loaded, known.readAt = false, time.Time{}
		return err
	}
	known.comment.ID, known.comment.Body, known.retryAt = id, body, time.Time{}
	if known.quietUntil = (time.Time{}); feedback.Transient {
		known.quietUntil = time.Now().Add(quietPollFactor * f.PollInterval)
	}
	return nil
}

// conclude tells the forge how an item ended. Every step can be repeated, so a crash leaves nothing half done.
func (f *follower) conclude(ctx context.Context, survey *commands.Survey, ending queue.Ending) error {
	number := ending.Number()
	f.followed(number).concluding = ending.Item
	dossier, err := f.revisit(ctx, survey, number)
	if err != nil {
		return err
	}
	if ending.LandedCommit != "" {
		if err := f.retargetHeirs(ctx, survey, dossier.Pull); err != nil {
			return err
		}
	}
	conclusion := f.state.Conclude(ending, dossier.Pull)
	if conclusion == "" {
		if conclusion, err = f.markMerged(ctx, survey.Forge, ending, dossier.Pull.Head); err != nil || conclusion == "" {
			return err
		}
	}
	if !f.affordsFeedback(false) {
		return nil
	}
	// What the forge refuses for good, such as a comment on a locked pull request, must not keep the ending open.
	if err := f.tell(ctx, survey.Forge, f.followed(number), conclusion); err != nil && !forge.IsRefusal(err) {
		return err
	}
	if conclusion == queue.ShownAsMerged || conclusion == queue.ShownAsClosed {
		survey.Open = slices.DeleteFunc(survey.Open, func(pull forge.PullRequest) bool { return pull.Number == number })
		if err := f.deleteBranch(ctx, survey, ending, dossier.Pull); err != nil && !forge.IsRefusal(err) {
			return err
		}
	} else if f.state.HasStrayLabel(dossier) {
		f.spendWrite()
		if err := survey.Forge.RemoveLabel(ctx, number, f.state.Policy.PullRequests.Label); err != nil && !forge.IsRefusal(err) {
			return err
		}
	}
	return f.record(ctx, queue.RecordConclusion{Item: ending.Item, Conclusion: conclusion})
}

func (f *follower) retargetHeirs(ctx context.Context, survey *commands.Survey, landed forge.PullRequest) error {
	for i, child := range survey.Open {
		if !f.state.IsHeir(child, landed) {
			continue
		}
		f.spendWrite()
		err := survey.Forge.Retarget(ctx, child.Number, f.state.Remote.Target)
		if err == nil {
			// It is judged before the landing is concluded, or the queue would seem to be at rest in between.
			survey.Open[i].Target = f.state.Remote.Target
			err = f.read(ctx, survey, child.Number)
		}
		if err != nil && !forge.IsRefusal(err) {
			return err
		}
	}
	return nil
}

// markMerged returns no conclusion while the forge may yet notice the merge by itself.
func (f *follower) markMerged(ctx context.Context, adapter scm.Forge, ending queue.Ending, head repo.CommitID) (queue.Conclusion, error) {
	err := adapter.MarkMerged(ctx, ending.Number(), ending.LandedCommit)
	switch unsupported := errors.Is(err, forge.ErrUnsupported); {
	case err == nil:
		return queue.ShownAsMerged, nil
	case unsupported && ending.MayYetBeDetected(head, time.Now()):
		return "", nil
	case !unsupported && !forge.IsRefusal(err):
		return "", err
	case !unsupported:
		f.logger.Warn("the forge refused to record a merge", "change", ending.Change, "error", err)
	}
	f.spendWrite()
	if err = adapter.Close(ctx, ending.Number()); forge.IsRefusal(err) {
		return queue.LeftOpen, nil
	}
	return queue.ShownAsClosed, err
}

func (f *follower) deleteBranch(ctx context.Context, survey *commands.Survey, ending queue.Ending, pull forge.PullRequest) error {
	if !f.state.MayDeleteBranch(survey.Outline(pull)) {
		return nil
	}
	ref := repo.BranchRef(pull.Branch)
	tips, err := f.Git.ReadRefs(ctx, f.state.Remote, []string{ref})
	if err != nil || !ending.IsAt(tips[ref]) {
		return err
	}
	f.spendWrite()
	return survey.Forge.DeleteBranch(ctx, pull.Branch)
}
