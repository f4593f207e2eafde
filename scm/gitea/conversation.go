package gitea

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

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

// timelineEntry stands in for the SDK's, which cannot decode a label.
type timelineEntry struct {
	ID      int64      `json:"id"`
	Type    string     `json:"type"`
	User    *sdk.User  `json:"user"`
	Body    string     `json:"body"`
	Label   *sdk.Label `json:"label"`
	Created time.Time  `json:"created_at"`
	Updated time.Time  `json:"updated_at"`
}

func (f *Forge) timeline(ctx context.Context, pull forge.PullRequest) ([]timelineEntry, error) {
	// Gitea drops some entries from a page after it has cut it, so an empty page would not be the end. Unpaged, it sends all.
	var timeline []timelineEntry
	err := f.call(ctx, fmt.Sprintf("read the comments of #%d", pull.Number), http.MethodGet, fmt.Sprintf("/issues/%d/timeline", pull.Number), nil, &timeline)
	slices.SortFunc(timeline, func(a, b timelineEntry) int { return cmp.Compare(a.ID, b.ID) })
	return timeline, err
}

// PushedAt implements scm.Forge.
func (f *Forge) PushedAt(ctx context.Context, pull forge.PullRequest) (time.Time, error) {
	timeline, err := f.timeline(ctx, pull)
	pushes := slices.DeleteFunc(timeline, func(entry timelineEntry) bool { return entry.Type != "pull_push" })
	if err != nil || len(pushes) == 0 || pushes[len(pushes)-1].isOfAnotherHead(pull) {
		return time.Time{}, err
	}
	return pushes[len(pushes)-1].Created, nil
}

// isOfAnotherHead reads the note of a push. That of a forced one lists the old head, and then the new.
func (e timelineEntry) isOfAnotherHead(pull forge.PullRequest) bool {
	var push struct {
		Forced  bool     `json:"is_force_push"`
		Commits []string `json:"commit_ids"`
	}
	if json.Unmarshal([]byte(e.Body), &push) != nil || len(push.Commits) == 0 {
		return false
	}
	if push.Forced {
		push.Commits = push.Commits[len(push.Commits)-1:]
	}
	return !slices.Contains(push.Commits, string(pull.Head))
}

// Conversation implements scm.Forge.
func (f *Forge) Conversation(ctx context.Context, pull forge.PullRequest) (forge.Conversation, error) {
	timeline, err := f.timeline(ctx, pull)
	outdatedUpTo := lastPush(timeline, pull)
	var heard forge.Conversation
	for i, entry := range timeline {
		act := forge.Act{ID: entry.ID, Actor: login(entry.User), At: entry.Created, Outdated: i < outdatedUpTo}
		switch {
		case entry.Type == "comment":
			heard.Comments = append(heard.Comments, forge.Comment{Act: act, Body: entry.Body, Edited: entry.Updated.After(entry.Created)})
		case entry.Type == "change_target_branch":
			heard.Retargetings = append(heard.Retargetings, act)
		case entry.Type == "label" && entry.Label != nil:
			heard.Labelings = append(heard.Labelings, forge.Labeling{Act: act, Label: entry.Label.Name, Removed: entry.Body != "1"})
		}
	}
	return heard, err
}

// lastPush is the index of the first entry that follows the push of the head. Gitea notes a push a little after it has
// happened: until it has, nothing follows it.
func lastPush(timeline []timelineEntry, pull forge.PullRequest) int {
	var pushes []int
	for i, entry := range timeline {
		if entry.Type == "pull_push" {
			pushes = append(pushes, i)
		}
	}
	if len(pushes) == 0 {
		return 0
	}
	last := pushes[len(pushes)-1]
	if timeline[last].isOfAnotherHead(pull) {
		return len(timeline)
	}
	if len(pushes) == 1 && !timeline[last].Created.After(timeline[0].Created.Add(openingTime)) && slices.IndexFunc(timeline[:last], isComment) < 0 {
		// The pull request was opened with it, and perhaps with labels, which are noted first.
		return 0
	}
	return last
}

// openingTime is how long Gitea may take to note all that a pull request was opened with.
const openingTime = 2 * time.Second

func isComment(entry timelineEntry) bool { return entry.Type == "comment" }
