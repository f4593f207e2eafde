package gitlab

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/repo"
)

// revision is a head of a merge request, from the moment at which GitLab began to show it.
type revision struct {
	head  repo.CommitID
	since time.Time
}

// revisions are oldest first. They date what GitLab records with no commit: approvals, comments and labels.
type revisions []revision

func (f *Forge) revisions(ctx context.Context, number int) (revisions, error) {
	versions, err := list(ctx, f, fmt.Sprintf("list the versions of !%d", number), func(r request) ([]*sdk.MergeRequestDiffVersion, *sdk.Response, error) {
		return r.MergeRequests.GetMergeRequestDiffVersions(r.project, int64(number), nil, r.option)
	})
	slices.SortFunc(versions, func(a, b *sdk.MergeRequestDiffVersion) int { return cmp.Compare(a.ID, b.ID) })
	var history revisions
	for _, version := range versions {
		history = append(history, revision{repo.CommitID(version.HeadCommitSHA), timeOf(version.CreatedAt)})
	}
	// A new target makes a new version of the same head.
	return slices.CompactFunc(history, func(a, b revision) bool { return a.head == b.head }), err
}

// PushedAt is when GitLab began to show the head.
func (f *Forge) PushedAt(ctx context.Context, pull forge.PullRequest) (time.Time, error) {
	history, err := f.revisions(ctx, pull.Number)
	if err != nil || len(history) == 0 || history[len(history)-1].head != pull.Head {
		return time.Time{}, err
	}
	return history[len(history)-1].since, nil
}

// during returns the head that was shown from one moment to another, or nothing if a push fell between them.
// The first revision reaches back to the start, since GitLab records it a little after the merge request.
func (history revisions) during(from, to time.Time) repo.CommitID {
	for i, r := range slices.Backward(history) {
		switch {
		case i == 0 || !r.since.IsZero() && r.since.Before(from):
			return r.head
		case !r.since.After(to):
			return ""
		}
	}
	return ""
}

// pushedSince reports whether the head came only after a moment, or is not known to have come before it.
func (history revisions) pushedSince(head repo.CommitID, at time.Time) bool {
	for i, r := range slices.Backward(history) {
		if r.head == head {
			return i > 0 && (r.since.IsZero() || !r.since.Before(at))
		}
	}
	return true
}
