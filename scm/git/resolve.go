package git

import (
	"context"
	"slices"
	"strings"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
)

// Resolve looks up the target's head and each name on the remote as it is now, and fetches them. A name is a branch,
// a full ref, a tag, or a commit id or its prefix, in that order of preference. Changes come in the order of names.
func (c *Client) Resolve(ctx context.Context, remote repo.Remote, names []string) (head repo.CommitID, changes []repo.Change, err error) {
	for _, name := range names {
		if err := checkChangeName(remote, name); err != nil {
			return "", nil, err
		}
	}
	m, err := c.open(ctx, remote)
	if err != nil {
		return "", nil, err
	}
	listed, err := m.listFor(ctx, remote.Target, names)
	if err != nil {
		return "", nil, err
	}
	head, ok := listed.tips[remote.TargetRef()]
	if !ok {
		return "", nil, fault.New(fault.FailedPrecondition, "%s no longer has the target branch %q", m.where, remote.Target).
			Try("restore the branch")
	}
	finder := &changeFinder{mirror: m, listed: listed}
	changes = make([]repo.Change, len(names))
	for i, name := range names {
		if changes[i], err = finder.find(ctx, name); err != nil {
			return "", nil, err
		}
	}
	if err := m.fillChanges(ctx, head, changes); err != nil {
		return "", nil, err
	}
	return head, changes, nil
}

func checkChangeName(remote repo.Remote, name string) error {
	switch {
	case !wellFormed(name):
		return fault.New(fault.InvalidArgument, "%.200q is not the name of a branch, a ref or a commit", name).
			Try("give a plain name or a commit id, not an expression")
	case name == remote.Target || name == remote.TargetRef():
		return fault.New(fault.InvalidArgument, "%q is the queue's target", name).Try("name the branch that should land on it")
	case isOwnRef(name) || isOwnRef(repo.BranchRef(name)):
		return fault.New(fault.InvalidArgument, "%q is one of Interlock's own refs", name).
			Try("name the change itself; branches under interlock/ are kept for candidates")
	}
	return nil
}

func refsToList(names []string) []string {
	wanted := []string{branchPrefix, tagPrefix}
	for _, name := range names {
		if strings.HasPrefix(name, "refs/") || idPrefix.MatchString(name) {
			wanted = append(wanted, name)
		}
	}
	return wanted
}

// fillChanges fetches the revisions and adds what their commits say, in the same few processes for any number of them.
func (m *mirror) fillChanges(ctx context.Context, head repo.CommitID, changes []repo.Change) error {
	revisions := make([]repo.CommitID, len(changes))
	for i, change := range changes {
		revisions[i] = change.Revision
	}
	wanted := append([]repo.CommitID{head}, revisions...)
	kinds, err := m.obtain(ctx, wanted)
	if err != nil {
		return err
	}
	if len(kinds.missing(wanted)) > 0 {
		return m.movedMeanwhile()
	}
	if len(changes) == 0 {
		return nil
	}
	for _, change := range changes {
		if kind := kinds[change.Revision]; kind != "commit" {
			return fault.New(fault.InvalidArgument, "%q names a %s, not a commit", change.Name, kind).Try("name a branch or a commit")
		}
	}
	unlanded, err := m.lacking(ctx, revisions, head)
	if err != nil {
		return err
	}
	described, err := m.describe(ctx, revisions)
	if err != nil {
		return err
	}
	for i := range changes {
		change := &changes[i]
		if change.Commits, err = unlanded.commitsOf(*change); err != nil {
			return err
		}
		change.Title = printable(described[change.Revision].subject, repo.MaxTitleBytes)
		change.Author = described[change.Revision].author
	}
	return nil
}

func (g graph) commitsOf(change repo.Change) ([]repo.CommitID, error) {
	commits, related := g.series(change.Revision)
	if !related {
		return nil, fault.New(fault.FailedPrecondition, "%q has no history in common with the target", change.Name).
			Try("start a branch from the target and cherry-pick the commits onto it")
	}
	if len(commits) > repo.MaxCommitsPerChange {
		return nil, fault.New(fault.ResourceExhausted, "%q has %d commits that the target lacks, and the limit is %d",
			change.Name, len(commits), repo.MaxCommitsPerChange).Try("land it in parts, or squash it first")
	}
	slices.Reverse(commits)
	return idsOf(commits), nil
}
