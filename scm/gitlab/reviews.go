package gitlab

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/interlock-mq/interlock/domain/forge"
)

// What GitLab's own notes say of a verdict, in every language.
const (
	approvedNote         = "approved this merge request"
	requestedChangesNote = "requested changes"
)

// noteLag is how long after an approval its note is allowed to have been written, which a background job does.
const noteLag = 30 * time.Second

// Reviews binds each approval to the revision that GitLab showed when it was given.
func (f *Forge) Reviews(ctx context.Context, pull forge.PullRequest, _ forge.Protection) (forge.Reviews, error) {
	number := int64(pull.Number)
	threads, err := list(ctx, f, fmt.Sprintf("list the threads of !%d", number), func(r request) ([]*sdk.Discussion, *sdk.Response, error) {
		return r.Discussions.ListMergeRequestDiscussions(r.project, number, nil, r.option)
	})
	if err != nil {
		return forge.Reviews{}, err
	}
	reviewers, err := list(ctx, f, fmt.Sprintf("list the reviewers of !%d", number), func(r request) ([]*sdk.MergeRequestReviewer, *sdk.Response, error) {
		return r.MergeRequests.GetMergeRequestReviewers(r.project, number, r.option)
	})
	if err != nil {
		return forge.Reviews{}, err
	}
	approvals, err := ask(ctx, f, fmt.Sprintf("read the approvals of !%d", number), func(r request) (*sdk.MergeRequestApprovals, *sdk.Response, error) {
		return r.MergeRequestApprovals.GetConfiguration(r.project, number, r.option)
	})
	if err != nil {
		return forge.Reviews{}, err
	}
	// These are read after the approvals, so that none is missing which came before one.
	history, err := f.revisions(ctx, pull.Number)
	if err != nil {
		return forge.Reviews{}, err
	}

	reviews := forge.Reviews{Verdicts: verdicts(lastVerdictNotes(threads), reviewers, approvals.ApprovedBy, history)}
	for _, thread := range threads {
		if slices.ContainsFunc(thread.Notes, func(note *sdk.Note) bool { return note.Resolvable && !note.Resolved }) {
			reviews.OpenThreads++
		}
	}
	if reviews.Quorums, err = f.quorums(ctx, number); err != nil {
		return forge.Reviews{}, err
	}
	reviews.Holds, err = f.holds(ctx, number)
	return reviews, err
}

func lastVerdictNotes(threads []*sdk.Discussion) map[string]*sdk.Note {
	last := map[string]*sdk.Note{}
	for _, thread := range threads {
		for _, note := range thread.Notes {
			before := last[note.Author.Username]
			if note.System && (note.Body == approvedNote || note.Body == requestedChangesNote) && (before == nil || before.ID < note.ID) {
				last[note.Author.Username] = note
			}
		}
	}
	return last
}

func verdicts(notes map[string]*sdk.Note, reviewers []*sdk.MergeRequestReviewer, approvals []*sdk.MergeRequestApproverUser, history revisions) []forge.Review {
	standing := map[string]forge.Review{}
	// The note outlasts the reviewer's state, which the author can clear by removing the reviewer or asking again.
	for author, note := range notes {
		if note.Body == requestedChangesNote {
			standing[author] = forge.Review{Author: author, Verdict: forge.ChangesRequested, At: timeOf(note.CreatedAt)}
		}
	}
	for _, reviewer := range reviewers {
		if author := login(reviewer.User); reviewer.State == "requested_changes" && standing[author].Verdict == "" {
			standing[author] = forge.Review{Author: author, Verdict: forge.ChangesRequested}
		}
	}
	// Requesting changes withdraws an approval, so one that is listed is the later verdict.
	for _, approval := range approvals {
		review := forge.Review{Author: login(approval.User), Verdict: forge.Approved}
		if at := approval.ApprovedAt; at != nil {
			review.At, review.Revision = *at, history.during(*at, *at)
		} else if note := notes[review.Author]; note != nil && note.Body == approvedNote && note.CreatedAt != nil {
			// An older GitLab does not date its approvals.
			review.At = note.CreatedAt.Add(-noteLag)
			review.Revision = history.during(review.At, *note.CreatedAt)
		}
		standing[review.Author] = review
	}
	return slices.SortedFunc(maps.Values(standing), func(a, b forge.Review) int {
		return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Author, b.Author))
	})
}
