package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/repo"
)

// OpenPullRequests implements scm.Forge. The oldest come first, so that a new one does not shift the pages.
func (f *Forge) OpenPullRequests(ctx context.Context) ([]forge.PullRequest, error) {
	listed, err := whole("list the pull requests", f.api.PullRequests.ListIter(ctx, f.owner, f.name,
		&gh.PullRequestListOptions{State: "open", Sort: "created", Direction: "asc", ListOptions: fullPages}))
	var pulls []forge.PullRequest
	for _, pull := range listed {
		pulls = append(pulls, pullRequest(pull))
	}
	return pulls, err
}

// PullRequest implements scm.Forge.
func (f *Forge) PullRequest(ctx context.Context, number int) (forge.PullRequest, error) {
	pull, err := f.pull(ctx, number)
	if err != nil {
		return forge.PullRequest{}, err
	}
	return pullRequest(pull), nil
}

func (f *Forge) pull(ctx context.Context, number int) (*gh.PullRequest, error) {
	pull, _, err := f.api.PullRequests.Get(ctx, f.owner, f.name, number)
	return pull, failure(fmt.Sprintf("read #%d", number), err)
}

func pullRequest(from *gh.PullRequest) forge.PullRequest {
	head, base := from.GetHead(), from.GetBase()
	pull := forge.PullRequest{
		Number: from.GetNumber(), URL: from.GetHTMLURL(), Title: from.GetTitle(), Body: from.GetBody(), Author: from.GetUser().GetLogin(),
		State: forge.Closed, Draft: from.GetDraft(), Target: base.GetRef(), Branch: head.GetRef(),
		// A fork that has been deleted is null.
		Fork: head.GetRepo().GetID() != base.GetRepo().GetID(),
		Head: repo.CommitID(head.GetSHA()), Ref: fmt.Sprintf("refs/pull/%d/head", from.GetNumber()), UpdatedAt: from.GetUpdatedAt().Time,
	}
	for _, label := range from.GetLabels() {
		pull.Labels = append(pull.Labels, label.GetName())
	}
	if !from.GetMergedAt().IsZero() {
		// Until then, merge_commit_sha is only a trial.
		pull.State, pull.MergeCommit = forge.Merged, repo.CommitID(from.GetMergeCommitSHA())
	} else if from.GetState() == "open" {
		pull.State = forge.Open
	}
	return pull
}

// WriteComment implements scm.Forge.
func (f *Forge) WriteComment(ctx context.Context, number int, id int64, body string) (int64, error) {
	if id == 0 {
		comment, _, err := f.api.Issues.CreateComment(ctx, f.owner, f.name, number, gh.IssueCommentRequest{Body: body})
		return comment.GetID(), failure(fmt.Sprintf("comment on #%d", number), err)
	}
	comment, _, err := f.api.Issues.UpdateComment(ctx, f.owner, f.name, id, gh.IssueCommentRequest{Body: body})
	return comment.GetID(), failure(fmt.Sprintf("edit the comment on #%d", number), err)
}

// RemoveLabel implements scm.Forge.
func (f *Forge) RemoveLabel(ctx context.Context, number int, label string) error {
	_, err := f.api.Issues.RemoveLabelForIssue(ctx, f.owner, f.name, number, url.PathEscape(label))
	return forge.UnlessMissing(failure(fmt.Sprintf("remove a label from #%d", number), err))
}

// Retarget implements scm.Forge.
func (f *Forge) Retarget(ctx context.Context, number int, target string) error {
	if pull, err := f.PullRequest(ctx, number); err != nil || pull.Target == target {
		return err
	}
	_, _, err := f.api.PullRequests.Edit(ctx, f.owner, f.name, number, &gh.PullRequest{Base: &gh.PullRequestBranch{Ref: &target}})
	return failure(fmt.Sprintf("retarget #%d", number), err)
}

// Close implements scm.Forge.
func (f *Forge) Close(ctx context.Context, number int) error {
	if pull, err := f.PullRequest(ctx, number); err != nil || pull.State != forge.Open {
		return err
	}
	_, _, err := f.api.PullRequests.Edit(ctx, f.owner, f.name, number, &gh.PullRequest{State: new("closed")})
	return failure(fmt.Sprintf("close #%d", number), err)
}

// MarkMerged implements scm.Forge. GitHub shows a pull request as merged once its head is on the target, and only then.
func (f *Forge) MarkMerged(context.Context, int, repo.CommitID) error { return forge.ErrUnsupported }

// Merge implements scm.Forge.
func (f *Forge) Merge(ctx context.Context, merge forge.Merge) (repo.CommitID, error) {
	action := fmt.Sprintf("merge #%d", merge.Number)
	result, _, err := f.api.PullRequests.Merge(ctx, f.owner, f.name, merge.Number, "",
		&gh.PullRequestOptions{SHA: string(merge.Head), MergeMethod: strings.ToLower(string(merge.Strategy))})
	if err == nil && (!result.GetMerged() || result.GetSHA() == "") {
		return "", forge.Failure(forge.GitHub, action, http.StatusOK, "the answer names no commit: "+result.GetMessage())
	}
	return repo.CommitID(result.GetSHA()), failure(action, err)
}

// DeleteBranch implements scm.Forge.
func (f *Forge) DeleteBranch(ctx context.Context, branch string) error {
	_, err := f.api.Git.DeleteRef(ctx, f.owner, f.name, repo.BranchRef(branch))
	if err = failure("delete the branch "+branch, err); says(err, "Reference does not exist") {
		return nil
	}
	return err
}
