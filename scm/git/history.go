package git

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/interlock-mq/interlock/domain/repo"
)

// skewGuard is how many of a head's first parents are excluded by name from a walk. Git ends a walk by commit dates,
// and ours are pinned at admission, so a run of them can be older than the commits beneath. Told only the head,
// git may stop early and list commits that the head has.
const skewGuard = 500

// Ancestry says how commit stands to head. A commit that nobody has is Absent.
func (c *Client) Ancestry(ctx context.Context, remote repo.Remote, commit, head repo.CommitID) (repo.Ancestry, error) {
	if err := checkIDs(commit); err != nil {
		return "", err
	}
	m, err := c.open(ctx, remote, head)
	if err != nil {
		return "", err
	}
	// The mirror has all of head's history, so a commit that it lacks is no part of that.
	kinds, err := m.kindsOf(ctx, []repo.CommitID{commit})
	if err != nil {
		return "", err
	}
	if kinds[commit] != "commit" {
		return repo.Absent, nil
	}
	return m.ancestry(ctx, commit, head)
}

// ChangedPaths lists the paths that differ between two commits, sorted, with both names of a rename.
// With no base, every path does.
func (c *Client) ChangedPaths(ctx context.Context, remote repo.Remote, base, commit repo.CommitID) ([]string, error) {
	m, err := c.open(ctx, remote, cmp.Or(base, commit), commit)
	if err != nil {
		return nil, err
	}
	return m.changedPaths(ctx, cmp.Or(base, repo.CommitID(emptyTree)), commit)
}

func (m *mirror) changedPaths(ctx context.Context, base, commit repo.CommitID) ([]string, error) {
	out, err := m.git(ctx, "", "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none",
		"--end-of-options", string(base), string(commit), "--")
	if err != nil {
		return nil, err
	}
	paths := records(out, "\x00")
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

func (m *mirror) ancestry(ctx context.Context, commit, head repo.CommitID) (repo.Ancestry, error) {
	_, reached, err := m.chain(ctx, commit, head)
	if err != nil {
		return "", err
	}
	if reached {
		return repo.FirstParent, nil
	}
	res, err := m.client.run(ctx, command{gitDir: m.dir, args: []string{"merge-base", "--is-ancestor", "--end-of-options", string(commit), string(head)}})
	switch {
	case err != nil:
		return "", err
	case res.succeeded():
		return repo.Merged, nil
	case res.exit == 1 && res.interrupted == nil:
		return repo.Absent, nil
	}
	return "", res.failure("merge-base")
}

// walk lists commits as git stored them. The input has a revision on each line.
func (m *mirror) walk(ctx context.Context, input string, options ...string) ([]node, error) {
	out, err := m.git(ctx, input, slices.Concat([]string{"rev-list", "--no-commit-header", "--format=%T %H %P"}, options, []string{"--stdin"})...)
	if err != nil {
		return nil, err
	}
	var nodes []node
	for _, line := range records(out, "\n") {
		// What is remembered must not keep the whole output alive.
		ids := commitIDs(strings.Clone(line))
		if len(ids) < 2 {
			return nil, fmt.Errorf("git rev-list: unexpected line %q", line)
		}
		nodes = append(nodes, node{tree: repo.TreeID(ids[0]), id: ids[1], parents: ids[2:]})
	}
	m.rememberNodes(nodes)
	return nodes, nil
}

// chain follows first parents down from head. If it reaches bottom, it returns the commits above that, newest first.
func (m *mirror) chain(ctx context.Context, bottom, head repo.CommitID) (above []node, reached bool, err error) {
	if above, reached = descend(m.recallNode, bottom, head); reached {
		return above, true, nil
	}
	nodes, err := m.walk(ctx, fmt.Sprintf("%s\n^%s\n", head, bottom), "--first-parent")
	above, reached = descend(graphOf(nodes).find, bottom, head)
	return above, reached, err
}

// lacking collects the commits in the history of the revisions that head does not have.
func (m *mirror) lacking(ctx context.Context, revisions []repo.CommitID, head repo.CommitID) (graph, error) {
	recent, err := m.git(ctx, "", "rev-list", "--first-parent", "--max-count="+strconv.Itoa(skewGuard), "--end-of-options", string(head), "--")
	if err != nil {
		return nil, err
	}
	nodes, err := m.walk(ctx, perLine("", revisions)+perLine("^", commitIDs(recent)))
	return graphOf(nodes), err
}

func (m *mirror) treeOf(ctx context.Context, commit repo.CommitID) (repo.TreeID, error) {
	if n, known := m.recallNode(commit); known {
		return n.tree, nil
	}
	out, err := m.git(ctx, "", "rev-parse", "--verify", "--end-of-options", string(commit)+"^{tree}")
	return repo.TreeID(strings.TrimSpace(out)), err
}
