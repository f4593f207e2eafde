package git

import (
	"context"
	"errors"
	"strings"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
)

// Land moves the target from the expected head to the commit under a lease, and deletes the permit, which must be at
// that commit, in the same atomic push. An error means that nothing was sent. Any doubt is repo.PushUnclear.
func (c *Client) Land(ctx context.Context, remote repo.Remote, landing repo.Landing) (repo.Push, error) {
	updates := []update{{ref: remote.TargetRef(), to: landing.Commit, leased: true, from: landing.Expected}}
	var options []string
	if landing.Permit != "" {
		if err := checkPermit(landing.Permit); err != nil {
			return repo.Push{}, err
		}
		updates = append(updates, update{ref: landing.Permit, leased: true, from: landing.Commit})
		options = []string{"--atomic"}
	}
	m, err := c.openForLanding(ctx, remote, landing.Commit, landing.Expected)
	if err != nil {
		return repo.Push{}, err
	}
	// A lease alone would let the push rewrite the target.
	_, reached, err := m.chain(ctx, landing.Expected, landing.Commit)
	if err != nil {
		return repo.Push{}, err
	}
	if !reached {
		return repo.Push{}, fault.New(fault.FailedPrecondition, "pushing %s would rewrite %s: %s is not on its first-parent chain",
			landing.Commit.Short(), remote.Target, landing.Expected.Short())
	}
	r, err := m.push(ctx, updates, options...)
	switch target := r.refs[remote.TargetRef()]; {
	case err != nil:
		return repo.Push{}, err
	case target.accepted():
		return repo.Push{Outcome: repo.PushAccepted}, nil
	case target.refused() || r.lacksAtomic():
		return repo.Push{Outcome: repo.PushRefused, Detail: r.detail()}, nil
	case r.sentNothing():
		return repo.Push{}, m.diagnose(r.reply)
	}
	return repo.Push{Outcome: repo.PushUnclear, Detail: unclearDetail(r)}, nil
}

func unclearDetail(r pushReply) string {
	cause := "git ended without the remote's answer"
	switch {
	case errors.Is(r.interrupted, errTimedOut) || errors.Is(r.interrupted, context.DeadlineExceeded):
		cause = "the remote did not answer in time"
	case r.interrupted != nil:
		cause = "the push was cancelled"
	}
	return strings.TrimSuffix(cause+": "+r.detail(), ": ")
}

// Inspect reads the target from the remote now, and looks for the commit on its first-parent chain.
func (c *Client) Inspect(ctx context.Context, remote repo.Remote, commit repo.CommitID) (repo.Inspection, error) {
	if err := checkIDs(commit); err != nil {
		return repo.Inspection{}, err
	}
	m, err := c.openForLanding(ctx, remote)
	if err != nil {
		return repo.Inspection{}, err
	}
	listed, err := m.list(ctx, remote.TargetRef())
	if err != nil {
		return repo.Inspection{}, err
	}
	found := repo.Inspection{Head: listed.tips[remote.TargetRef()]}
	if found.Head == "" {
		return found, nil
	}
	if found.Landed, err = m.hasLanded(ctx, commit, found.Head); err == nil && found.Landed {
		found.Tree, err = m.treeOf(ctx, commit)
	}
	if err != nil {
		return repo.Inspection{}, err
	}
	return found, nil
}

func (m *mirror) hasLanded(ctx context.Context, commit, head repo.CommitID) (bool, error) {
	kinds, err := m.obtain(ctx, []repo.CommitID{head})
	switch {
	case err != nil:
		return false, err
	case kinds[head] == "":
		return false, m.movedMeanwhile()
	case commit == head:
		return true, nil
	}
	if kinds, err = m.kindsOf(ctx, []repo.CommitID{commit}); err != nil || kinds[commit] != "commit" {
		return false, err
	}
	_, reached, err := m.chain(ctx, commit, head)
	return reached, err
}
