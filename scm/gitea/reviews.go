package gitea

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/interlock-mq/interlock/domain/forge"
)

// Reviews implements scm.Forge. Gitea's own marks, "official" and "stale", are set late or not at all, and are not read.
func (f *Forge) Reviews(ctx context.Context, pull forge.PullRequest, _ forge.Protection) (forge.Reviews, error) {
	listed, err := everyPage(func(page sdk.ListOptions) ([]*sdk.PullReview, error) {
		reviews, response, err := f.api(ctx).ListPullReviews(f.owner, f.name, int64(pull.Number), sdk.ListPullReviewsOptions{ListOptions: page})
		return reviews, f.failure(fmt.Sprintf("read the reviews of #%d", pull.Number), response, err)
	})
	slices.SortStableFunc(listed, func(a, b *sdk.PullReview) int {
		return cmp.Or(a.Submitted.Compare(b.Submitted), cmp.Compare(a.ID, b.ID))
	})
	var reviews forge.Reviews
	for _, review := range listed {
		reviewer, verdict := login(review.Reviewer), forge.Approved
		if review.ReviewerTeam != nil {
			reviewer = review.ReviewerTeam.Name
		}
		switch review.State {
		case sdk.ReviewStateRequestReview:
			// Gitea deletes a request once it has been answered.
			reviews.Awaited = append(reviews.Awaited, reviewer)
			continue
		case sdk.ReviewStateRequestChanges:
			verdict = forge.ChangesRequested
		case sdk.ReviewStateApproved:
		default:
			continue
		}
		if review.Dismissed {
			verdict = forge.Dismissed
		}
		reviews.Verdicts = append(reviews.Verdicts, forge.Review{Author: reviewer, Verdict: verdict, Revision: commitID(review.CommitID), At: review.Submitted})
	}
	return reviews, err
}
