package git

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
)

// MoveBranch moves a branch other than the target, under a lease. It returns why the branch stayed where it was,
// or an error when that is not known. It never discards a commit that someone else put there.
func (c *Client) MoveBranch(ctx context.Context, remote repo.Remote, move repo.BranchMove) (refusal string, err error) {
	ref := repo.BranchRef(move.Branch)
	if !wellFormed(move.Branch) || ref == remote.TargetRef() {
		return "", fault.New(fault.InvalidArgument, "%.200q is not a branch that can be moved", move.Branch)
	}
	tips, err := c.ReadRefs(ctx, remote, []string{ref})
	if err != nil || tips[ref] == move.To {
		return "", err
	}
	if from := tips[ref]; from != "" && from != move.Ours {
		if ancestry, err := c.Ancestry(ctx, remote, from, move.To); err != nil {
			return "", err
		} else if ancestry == repo.Absent {
			return fmt.Sprintf("it is at %s, which %s does not contain", from.Short(), move.To.Short()), nil
		}
	}
	m, err := c.openForLanding(ctx, remote, move.To)
	if err != nil {
		return "", err
	}
	return m.moveRef(ctx, ref, tips[ref], move.To)
}

// moveRef pushes one ref under a lease. It returns the remote's refusal, or an error when the outcome is not known.
func (m *mirror) moveRef(ctx context.Context, ref string, from, to repo.CommitID) (refusal string, err error) {
	r, err := m.push(ctx, []update{{ref: ref, to: to, leased: true, from: from}})
	switch status := r.refs[ref]; {
	case err != nil || status.accepted():
		return "", err
	case status.refused():
		return r.detail(), nil
	}
	return "", m.diagnose(r.reply)
}

// Revert makes one commit on head that undoes a landing, in the mirror only.
func (c *Client) Revert(ctx context.Context, remote repo.Remote, head repo.CommitID, reversal repo.Reversal, at time.Time) (repo.Build, error) {
	if ancestry, err := c.Ancestry(ctx, remote, reversal.Landed, head); err != nil || ancestry == repo.Absent {
		return repo.Build{Obstacle: &repo.Obstacle{Kind: repo.NothingToLand}}, err
	}
	m, err := c.open(ctx, remote, reversal.Over)
	if err != nil {
		return repo.Build{}, err
	}
	tree, err := m.treeOf(ctx, reversal.Over)
	if err != nil {
		return repo.Build{}, err
	}
	// Directly on the landing, the revert is simply the tree from before. Rebasing that finds any conflict.
	ours := signature(c.committer, rawDate(at))
	undo, err := m.writeCommit(ctx, draft{tree: tree, parents: []repo.CommitID{reversal.Landed}, author: ours, message: withoutSkipMarkers(reversal.Message)}, ours)
	if err != nil {
		return repo.Build{}, err
	}
	return c.Build(ctx, remote, repo.Recipe{Base: head, Onto: head, Steps: []repo.StepRecipe{{Change: "the revert", Revision: undo, Strategy: repo.Rebase, At: at}}})
}

// Describe reads one commit, fetching it if need be, and returns its first parent too.
func (c *Client) Describe(ctx context.Context, remote repo.Remote, id repo.CommitID) (commit repo.Commit, parent repo.CommitID, err error) {
	m, err := c.open(ctx, remote, id)
	if err != nil {
		return commit, "", err
	}
	commits, parent, err := m.firstParents(ctx, id, 1)
	if err != nil {
		return commit, "", err
	}
	return commits[0], parent, nil
}

// Between lists top's first parents above bottom, oldest first, without either. It reports false when bottom is not one of them.
func (c *Client) Between(ctx context.Context, remote repo.Remote, bottom, top repo.CommitID) ([]repo.CommitID, bool, error) {
	m, err := c.open(ctx, remote, bottom, top)
	if err != nil {
		return nil, false, err
	}
	above, reached, err := m.chain(ctx, bottom, top)
	between := idsOf(above[min(len(above), 1):])
	slices.Reverse(between)
	return between, reached, err
}
