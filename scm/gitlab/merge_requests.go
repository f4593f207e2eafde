package gitlab

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/repo"
)

func headRef(number int64) string { return fmt.Sprintf("refs/merge-requests/%d/head", number) }

func pullRequestOf(mr *sdk.BasicMergeRequest) forge.PullRequest {
	pull := forge.PullRequest{
		Number: int(mr.IID), URL: mr.WebURL, Title: mr.Title, Body: mr.Description, Author: login(mr.Author), Draft: mr.Draft,
		Target: mr.TargetBranch, Branch: mr.SourceBranch, Fork: mr.SourceProjectID != mr.TargetProjectID,
		Head: repo.CommitID(mr.SHA), Ref: headRef(mr.IID), Labels: append([]string(nil), mr.Labels...), UpdatedAt: timeOf(mr.UpdatedAt),
	}
	switch mr.State {
	// One is locked for the moment in which GitLab merges it.
	case "opened", "locked":
		pull.State = forge.Open
	case "merged":
		// A fast-forward makes no commit.
		pull.State, pull.MergeCommit = forge.Merged, repo.CommitID(cmp.Or(mr.MergeCommitSHA, mr.SquashCommitSHA, mr.SHA))
	default:
		pull.State = forge.Closed
	}
	return pull
}

// OpenPullRequests leaves out a merge request so new that GitLab has yet to work out its head.
func (f *Forge) OpenPullRequests(ctx context.Context) ([]forge.PullRequest, error) {
	open, err := list(ctx, f, "list the open merge requests", func(r request) ([]*sdk.BasicMergeRequest, *sdk.Response, error) {
		return r.MergeRequests.ListProjectMergeRequests(r.project, &sdk.ListProjectMergeRequestsOptions{State: new("opened"), Sort: new("asc")}, r.option)
	})
	var pulls []forge.PullRequest
	for _, mr := range open {
		if mr.SHA != "" {
			pulls = append(pulls, pullRequestOf(mr))
		}
	}
	return slices.CompactFunc(pulls, func(a, b forge.PullRequest) bool { return a.Number == b.Number }), err
}

// PullRequest takes the number that follows the ! in GitLab's references.
func (f *Forge) PullRequest(ctx context.Context, number int) (forge.PullRequest, error) {
	mr, err := f.mergeRequest(ctx, int64(number))
	if err != nil {
		return forge.PullRequest{}, err
	}
	return pullRequestOf(&mr.BasicMergeRequest), nil
}

func (f *Forge) mergeRequest(ctx context.Context, number int64) (*sdk.MergeRequest, error) {
	return ask(ctx, f, fmt.Sprintf("read !%d", number), func(r request) (*sdk.MergeRequest, *sdk.Response, error) {
		return r.MergeRequests.GetMergeRequest(r.project, number, nil, r.option)
	})
}

func (f *Forge) update(ctx context.Context, verb string, number int, change sdk.UpdateMergeRequestOptions) error {
	_, err := ask(ctx, f, fmt.Sprintf("%s !%d", verb, number), func(r request) (*sdk.MergeRequest, *sdk.Response, error) {
		return r.MergeRequests.UpdateMergeRequest(r.project, int64(number), &change, r.option)
	})
	return err
}

// RemoveLabel finds the label's spelling first, since GitLab tells labels apart by letter case and the queue does not.
func (f *Forge) RemoveLabel(ctx context.Context, number int, label string) error {
	pull, err := f.PullRequest(ctx, number)
	spellings := slices.DeleteFunc(pull.Labels, func(has string) bool { return !strings.EqualFold(has, label) })
	if len(spellings) == 0 {
		return err
	}
	return f.update(ctx, "remove a label from", number, sdk.UpdateMergeRequestOptions{RemoveLabels: new(sdk.LabelOptions(spellings))})
}

// Retarget changes the target branch.
func (f *Forge) Retarget(ctx context.Context, number int, target string) error {
	return f.update(ctx, "retarget", number, sdk.UpdateMergeRequestOptions{TargetBranch: &target})
}

// Close leaves a merged one as it is.
func (f *Forge) Close(ctx context.Context, number int) error {
	return f.update(ctx, "close", number, sdk.UpdateMergeRequestOptions{StateEvent: new("close")})
}

// MarkMerged cannot be done: GitLab marks a merge request by itself, once a push makes its head reachable.
func (f *Forge) MarkMerged(context.Context, int, repo.CommitID) error {
	return fmt.Errorf("mark a merge request as merged: %w", forge.ErrUnsupported)
}

// Merge needs the project's merge method to fit the strategy, since a request can only choose whether to squash.
func (f *Forge) Merge(ctx context.Context, merge forge.Merge) (repo.CommitID, error) {
	action := fmt.Sprintf("merge !%d", merge.Number)
	settings, err := f.project(ctx)
	if err != nil {
		return "", err
	}
	if misfit := settings.misfit(merge.Strategy); misfit != "" {
		return "", forge.Failure(forge.GitLab, action, http.StatusUnprocessableEntity, fmt.Sprintf("the strategy is %s, but the project %s", merge.Strategy, misfit))
	}
	mr, err := ask(ctx, f, action, func(r request) (*sdk.MergeRequest, *sdk.Response, error) {
		mr, response, err := r.MergeRequests.AcceptMergeRequest(r.project, int64(merge.Number), &sdk.AcceptMergeRequestOptions{
			SHA: new(string(merge.Head)), Squash: new(merge.Strategy == repo.Squash), ShouldRemoveSourceBranch: new(false),
		}, r.option)
		// Here that is the answer to a valid token whose user may not merge.
		if response != nil && response.StatusCode == http.StatusUnauthorized {
			response.StatusCode = http.StatusForbidden
		}
		return mr, response, err
	})
	if fault.Is(err, fault.FailedPrecondition) {
		return "", f.explainRefusal(ctx, action, merge, err)
	}
	if err != nil {
		return "", err
	}
	pull := pullRequestOf(&mr.BasicMergeRequest)
	if pull.State != forge.Merged {
		return "", forge.Failure(forge.GitLab, action, 0, "it took the request, but the merge request is "+mr.State)
	}
	return pull.MergeCommit, nil
}

func (p project) misfit(strategy repo.Strategy) string {
	fastForwards := p.MergeMethod == sdk.FastForwardMerge
	switch {
	case strategy == repo.Squash && p.SquashOption == sdk.SquashOptionNever:
		return "does not allow squashing"
	case strategy != repo.Squash && p.SquashOption == sdk.SquashOptionAlways:
		return "requires squashing"
	case strategy == repo.Merge && fastForwards:
		return "only fast-forwards"
	case strategy == repo.Rebase && !fastForwards:
		return "makes merge commits"
	}
	return ""
}

// explainRefusal looks up the reason, which GitLab's refusal lacks, and tells a no from a not yet.
func (f *Forge) explainRefusal(ctx context.Context, action string, merge forge.Merge, refusal error) error {
	mr, err := f.mergeRequest(ctx, int64(merge.Number))
	switch {
	case err != nil:
		return err
	case mr.SHA != string(merge.Head):
		return refusal
	case mr.State == "locked" || slices.Contains([]string{"unchecked", "checking", "preparing", syncingApprovals}, mr.DetailedMergeStatus):
		return forge.Failure(forge.GitLab, action, 0, "it is still working on the merge request")
	case mr.DetailedMergeStatus == "mergeable":
		return refusal
	}
	return forge.Failure(forge.GitLab, action, http.StatusMethodNotAllowed, "its merge status is "+mr.DetailedMergeStatus)
}

// DeleteBranch deletes a branch of the project itself.
func (f *Forge) DeleteBranch(ctx context.Context, branch string) error {
	return forge.UnlessMissing(tell(ctx, f, "delete the branch "+branch, func(r request) (*sdk.Response, error) {
		return r.Branches.DeleteBranch(r.project, branch, r.option)
	}))
}
