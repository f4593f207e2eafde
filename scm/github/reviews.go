package github

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/repo"
)

var verdicts = map[string]forge.Verdict{"APPROVED": forge.Approved, "CHANGES_REQUESTED": forge.ChangesRequested, "DISMISSED": forge.Dismissed}

// Reviews implements scm.Forge. GitHub has no rule about requested reviews, so none is ever awaited.
func (f *Forge) Reviews(ctx context.Context, pull forge.PullRequest, rules forge.Protection) (forge.Reviews, error) {
	listed, err := whole(fmt.Sprintf("read the reviews of #%d", pull.Number), f.api.PullRequests.ListReviewsIter(ctx, f.owner, f.name, pull.Number, new(fullPages)))
	var reviews forge.Reviews
	for _, review := range listed {
		if verdict, given := verdicts[review.GetState()]; given {
			reviews.Verdicts = append(reviews.Verdicts, forge.Review{
				Author: review.GetUser().GetLogin(), Verdict: verdict, Revision: repo.CommitID(review.GetCommitID()), At: review.GetSubmittedAt().Time,
			})
		}
	}
	// A review may have been begun before another that was submitted first.
	slices.SortStableFunc(reviews.Verdicts, func(a, b forge.Review) int { return a.At.Compare(b.At) })

	if err == nil && rules.ResolvedThreads {
		reviews.OpenThreads, err = f.openThreads(ctx, pull.Number)
	}
	if err == nil && rules.LastPushApproval {
		var pushed push
		pushed, err = f.headPush(ctx, pull)
		reviews.Pusher = pushed.by
	}
	return reviews, err
}

const threadsQuery = `query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $after) { nodes { isResolved } pageInfo { hasNextPage endCursor } }
    }
  }
}`

type threadsRequest struct {
	Query     string `json:"query"`
	Variables struct {
		Owner  string `json:"owner"`
		Name   string `json:"name"`
		Number int    `json:"number"`
		After  string `json:"after,omitempty"`
	} `json:"variables"`
}

type threadsPage struct {
	Nodes    []struct{ IsResolved bool }
	PageInfo struct {
		HasNextPage bool
		EndCursor   string
	}
}

// openThreads asks GraphQL, since REST does not say whether a thread is resolved.
func (f *Forge) openThreads(ctx context.Context, number int) (int, error) {
	action, ask := fmt.Sprintf("read the threads of #%d", number), threadsRequest{Query: threadsQuery}
	ask.Variables.Owner, ask.Variables.Name, ask.Variables.Number = f.owner, f.name, number
	open := 0
	for range maxListed / pageSize {
		page, err := f.threads(ctx, action, ask)
		if err != nil {
			return 0, err
		}
		for _, thread := range page.Nodes {
			if !thread.IsResolved {
				open++
			}
		}
		if !page.PageInfo.HasNextPage {
			return open, nil
		}
		ask.Variables.After = page.PageInfo.EndCursor
	}
	return 0, forge.Failure(forge.GitHub, action, 0, fmt.Sprintf("there are more than %d", maxListed))
}

func (f *Forge) threads(ctx context.Context, action string, ask threadsRequest) (*threadsPage, error) {
	var answer struct {
		Data struct {
			Repository struct {
				PullRequest struct{ ReviewThreads *threadsPage }
			}
		}
		Errors []struct{ Type, Message string }
	}
	request, err := f.api.NewRequest(ctx, http.MethodPost, f.graphQL, ask)
	if err == nil {
		_, err = f.api.Do(request, &answer)
	}
	switch page := answer.Data.Repository.PullRequest.ReviewThreads; {
	case err != nil:
		return nil, failure(action, err)
	case len(answer.Errors) > 0:
		status := map[string]int{"NOT_FOUND": http.StatusNotFound, "FORBIDDEN": http.StatusForbidden}[answer.Errors[0].Type]
		return nil, forge.Failure(forge.GitHub, action, status, answer.Errors[0].Message)
	case page == nil:
		return nil, forge.Failure(forge.GitHub, action, 0, "the answer is empty")
	default:
		return page, nil
	}
}
