package gitea

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	sdk "code.gitea.io/sdk/gitea"
	"github.com/cenkalti/backoff/v5"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/repo"
)

func pullRequest(from *sdk.PullRequest) forge.PullRequest {
	pull := forge.PullRequest{
		Number: int(from.Index), URL: from.HTMLURL, Title: from.Title, Body: from.Body, Author: login(from.Poster),
		State: forge.Open, Draft: from.Draft, Ref: fmt.Sprintf("refs/pull/%d/head", from.Index), Fork: true,
	}
	if from.Base != nil && from.Head != nil {
		pull.Target, pull.Branch, pull.Head = from.Base.Ref, from.Head.Name, repo.CommitID(from.Head.Sha)
		// A pull request made by a push to refs/for/ has no branch, and any reader can make one.
		pull.Fork = from.Head.RepoID != from.Base.RepoID || from.Head.Name == ""
	}
	for _, label := range from.Labels {
		if label != nil {
			pull.Labels = append(pull.Labels, label.Name)
		}
	}
	if from.Updated != nil {
		pull.UpdatedAt = *from.Updated
	}
	if from.State == sdk.StateClosed {
		pull.State = forge.Closed
	}
	if from.HasMerged {
		pull.State = forge.Merged
	}
	if from.HasMerged && from.MergedCommitID != nil {
		pull.MergeCommit = repo.CommitID(*from.MergedCommitID)
	}
	return pull
}

// OpenPullRequests implements scm.Forge.
func (f *Forge) OpenPullRequests(ctx context.Context) ([]forge.PullRequest, error) {
	listed, err := everyPage(func(page sdk.ListOptions) ([]*sdk.PullRequest, error) {
		pulls, response, err := f.api(ctx).ListRepoPullRequests(f.owner, f.name, sdk.ListPullRequestsOptions{ListOptions: page, State: sdk.StateOpen, Sort: "oldest"})
		return pulls, f.failure("list the pull requests", response, err)
	})
	var pulls []forge.PullRequest
	for _, pull := range listed {
		pulls = append(pulls, pullRequest(pull))
	}
	return pulls, err
}

// PullRequest implements scm.Forge.
func (f *Forge) PullRequest(ctx context.Context, number int) (forge.PullRequest, error) {
	pull, response, err := f.api(ctx).GetPullRequest(f.owner, f.name, int64(number))
	if err != nil {
		return forge.PullRequest{}, f.failure(fmt.Sprintf("read #%d", number), response, err)
	}
	return pullRequest(pull), nil
}

// WriteComment implements scm.Forge.
func (f *Forge) WriteComment(ctx context.Context, number int, id int64, body string) (int64, error) {
	action := fmt.Sprintf("comment on #%d", number)
	if id != 0 {
		_, response, err := f.api(ctx).EditIssueComment(f.owner, f.name, id, sdk.EditIssueCommentOption{Body: body})
		return id, f.failure(action, response, err)
	}
	comment, response, err := f.api(ctx).CreateIssueComment(f.owner, f.name, int64(number), sdk.CreateIssueCommentOption{Body: body})
	if err != nil {
		return 0, f.failure(action, response, err)
	}
	return comment.ID, nil
}

// RemoveLabel implements scm.Forge.
func (f *Forge) RemoveLabel(ctx context.Context, number int, name string) error {
	labels, response, err := f.api(ctx).GetIssueLabels(f.owner, f.name, int64(number), sdk.ListLabelsOptions{})
	for _, label := range labels {
		if err == nil && strings.EqualFold(label.Name, name) {
			response, err = f.api(ctx).DeleteIssueLabel(f.owner, f.name, int64(number), label.ID)
		}
	}
	return f.failure(fmt.Sprintf("take a label off #%d", number), response, err)
}

// Retarget implements scm.Forge.
func (f *Forge) Retarget(ctx context.Context, number int, target string) error {
	_, response, err := f.api(ctx).EditPullRequest(f.owner, f.name, int64(number), sdk.EditPullRequestOption{Base: target})
	return f.failure(fmt.Sprintf("retarget #%d", number), response, err)
}

// Close implements scm.Forge.
func (f *Forge) Close(ctx context.Context, number int) error {
	_, response, err := f.api(ctx).EditPullRequest(f.owner, f.name, int64(number), sdk.EditPullRequestOption{State: new(sdk.StateClosed)})
	return f.failure(fmt.Sprintf("close #%d", number), response, err)
}

func (f *Forge) merge(ctx context.Context, action string, number int, option sdk.MergePullRequestOption) error {
	option.DeleteBranchAfterMerge = new(false)
	return f.call(ctx, action, http.MethodPost, fmt.Sprintf("/pulls/%d/merge", number), option, nil)
}

// MarkMerged implements scm.Forge. Gitea checks only that the commit is on the target.
func (f *Forge) MarkMerged(ctx context.Context, number int, landed repo.CommitID) error {
	err := f.merge(ctx, fmt.Sprintf("mark #%d as merged", number), number, sdk.MergePullRequestOption{Style: sdk.MergeStyleManuallyMerged, MergeCommitID: string(landed)})
	if err == nil {
		return nil
	}
	if pull, readErr := f.PullRequest(ctx, number); readErr == nil && pull.State == forge.Merged {
		return nil
	}
	return err
}

// Merge implements scm.Forge.
func (f *Forge) Merge(ctx context.Context, merge forge.Merge) (repo.CommitID, error) {
	style, known := map[repo.Strategy]sdk.MergeStyle{repo.Merge: sdk.MergeStyleMerge, repo.Squash: sdk.MergeStyleSquash, repo.Rebase: sdk.MergeStyleRebase}[merge.Strategy]
	if !known {
		return "", fault.New(fault.FailedPrecondition, "Gitea cannot merge by %s", merge.Strategy)
	}
	// After each move of the target, Gitea refuses to merge until it has looked for conflicts again.
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := f.merge(ctx, fmt.Sprintf("merge #%d", merge.Number), merge.Number, sdk.MergePullRequestOption{Style: style, HeadCommitId: string(merge.Head)})
		if err != nil && !strings.Contains(err.Error(), "try again later") {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(500*time.Millisecond)), backoff.WithMaxElapsedTime(30*time.Second))
	if err != nil {
		return "", err
	}
	pull, err := f.PullRequest(ctx, merge.Number)
	if err != nil {
		// Whatever went wrong, it is no refusal to merge.
		return "", fault.New(fault.Unavailable, "%v", err)
	}
	return pull.MergeCommit, nil
}

// DeleteBranch implements scm.Forge.
func (f *Forge) DeleteBranch(ctx context.Context, branch string) error {
	path := "/branches/" + escapeBranch(branch)
	err := f.call(ctx, "delete the branch "+branch, http.MethodDelete, path, nil, nil)
	if err != nil && forge.IsMissing(f.call(ctx, "read the branch "+branch, http.MethodGet, path, nil, nil)) {
		return nil
	}
	return err
}
