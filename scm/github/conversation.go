package github

import (
	"context"
	"fmt"
	"strings"
	"time"

	gh "github.com/google/go-github/v93/github"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/repo"
)

// Conversation implements scm.Forge.
func (f *Forge) Conversation(ctx context.Context, pull forge.PullRequest) (forge.Conversation, error) {
	action := fmt.Sprintf("read the comments and labels of #%d", pull.Number)
	comments, err := whole(action, f.api.Issues.ListCommentsIter(ctx, f.owner, f.name, pull.Number, &gh.IssueListCommentsOptions{ListOptions: fullPages}))
	if err != nil {
		return forge.Conversation{}, err
	}
	events, err := whole(action, f.api.Issues.ListIssueEventsIter(ctx, f.owner, f.name, pull.Number, new(fullPages)))
	if err != nil || len(comments)+len(events) == 0 {
		return forge.Conversation{}, err
	}
	pushed, err := f.headPush(ctx, pull)
	if err != nil {
		return forge.Conversation{}, err
	}
	act := func(id int64, actor *gh.User, at gh.Timestamp) forge.Act {
		// Times are in whole seconds, and what shares the push's second may have come before it.
		return forge.Act{ID: id, Actor: actor.GetLogin(), At: at.Time, Outdated: pushed.at.IsZero() || !at.After(pushed.at)}
	}

	var heard forge.Conversation
	for _, comment := range comments {
		heard.Comments = append(heard.Comments, forge.Comment{
			Act:  act(comment.GetID(), comment.User, comment.GetCreatedAt()),
			Body: comment.GetBody(), Edited: comment.GetUpdatedAt().After(comment.GetCreatedAt().Time),
		})
	}
	for _, event := range events {
		switch done := act(event.GetID(), event.Actor, event.GetCreatedAt()); event.GetEvent() {
		case "labeled", "unlabeled":
			heard.Labelings = append(heard.Labelings, forge.Labeling{Act: done, Label: event.GetLabel().GetName(), Removed: event.GetEvent() == "unlabeled"})
		case "base_ref_changed":
			heard.Retargetings = append(heard.Retargetings, done)
		case "automatic_base_change_succeeded":
			heard.UnstackedAt = done.At
		}
	}
	return heard, nil
}

// PushedAt implements scm.Forge.
func (f *Forge) PushedAt(ctx context.Context, pull forge.PullRequest) (time.Time, error) {
	pushed, err := f.headPush(ctx, pull)
	return pushed.at, err
}

// push is how a pull request came by its head. Either field is zero when GitHub does not say.
type push struct {
	by string
	// at may be later than the push, and is never earlier.
	at time.Time
}

// headPush reads the branch's activity. The timeline will not do: it dates a commit by what its author wrote in it.
func (f *Forge) headPush(ctx context.Context, pull forge.PullRequest) (push, error) {
	current, err := f.pull(ctx, pull.Number)
	source := current.GetHead().GetRepo()
	if err != nil || source == nil || current.GetHead().GetSHA() != string(pull.Head) {
		return push{}, err
	}
	// The newest entry may be the branch's deletion.
	activity, _, err := f.api.Repositories.ListRepositoryActivities(ctx, source.GetOwner().GetLogin(), source.GetName(),
		&gh.ListRepositoryActivityOptions{Ref: repo.BranchRef(pull.Branch), PerPage: 2})
	err = failure(fmt.Sprintf("find who pushed to #%d", pull.Number), err)
	if err == nil && len(activity) == 0 || pull.Fork && forge.IsRefusal(err) {
		// The push is older than GitHub's record, or the fork is private. It is no newer than the last one to any branch.
		return push{at: source.GetPushedAt().Time}, nil
	}
	for _, entry := range activity {
		if entry.GetAfter() == string(pull.Head) {
			return push{by: entry.GetActor().GetLogin(), at: entry.GetTimestamp().Time}, nil
		}
		if strings.Trim(entry.GetAfter(), "0") != "" {
			break
		}
	}
	return push{}, err
}
