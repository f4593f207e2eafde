package git

import (
	"context"
	"fmt"
	"iter"
	"strconv"
	"strings"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
)

// Tip reads the target's head from the remote now.
func (c *Client) Tip(ctx context.Context, remote repo.Remote) (repo.CommitID, error) {
	tips, err := c.ReadRefs(ctx, remote, []string{remote.TargetRef()})
	if err == nil && tips[remote.TargetRef()] == "" {
		err = fault.New(fault.FailedPrecondition, "the repository has no branch %s", remote.Target).Try("restore the branch").Because(repo.ErrMissingTarget)
	}
	return tips[remote.TargetRef()], err
}

// Links lists head's history, parents first, leaving out most of what known contains. known may be empty or gone.
func (c *Client) Links(ctx context.Context, remote repo.Remote, head, known repo.CommitID) ([]repo.Link, error) {
	m, err := c.open(ctx, remote, head)
	if err != nil {
		return nil, err
	}
	revisions := string(head) + "\n"
	if known != "" {
		if err := checkIDs(known); err != nil {
			return nil, err
		}
		revisions += "^" + string(known) + "\n"
	}
	out, err := m.git(ctx, revisions, "rev-list", "--parents", "--topo-order", "--reverse", "--ignore-missing", "--stdin")
	links := make([]repo.Link, 0, strings.Count(out, "\n"))
	for line := range strings.Lines(out) {
		ids := commitIDs(line)
		links = append(links, repo.Link{Commit: ids[0], Parents: ids[1:]})
	}
	return links, err
}

// commitsPerWalk is how many commits FirstParents reads at once.
const commitsPerWalk = 1000

// FirstParents yields head and its first parents, newest first. An error is the last thing yielded.
func (c *Client) FirstParents(ctx context.Context, remote repo.Remote, head repo.CommitID) iter.Seq2[repo.Commit, error] {
	return func(yield func(repo.Commit, error) bool) {
		m, err := c.open(ctx, remote, head)
		for next := head; err == nil && next != ""; {
			var commits []repo.Commit
			commits, next, err = m.firstParents(ctx, next, commitsPerWalk)
			for _, commit := range commits {
				if !yield(commit, nil) {
					return
				}
			}
		}
		if err != nil {
			yield(repo.Commit{}, err)
		}
	}
}

func (m *mirror) firstParents(ctx context.Context, from repo.CommitID, count int) (commits []repo.Commit, next repo.CommitID, err error) {
	const fields = 6
	out, err := m.git(ctx, "", "rev-list", "--first-parent", "--no-commit-header", "--encoding=UTF-8", "--max-count="+strconv.Itoa(count),
		"--format=%H %P%x00%T%x00%ct%x00%an%x00%ae%x00%s", "--end-of-options", string(from), "--")
	for line := range strings.Lines(out) {
		parts := strings.SplitN(line, "\x00", fields)
		if len(parts) != fields {
			return nil, "", fmt.Errorf("git rev-list: unexpected line %.100q", line)
		}
		ids := append(commitIDs(parts[0]), "")
		// A date that cannot be read is the commit's fault, and counts as the epoch.
		seconds, _ := strconv.ParseInt(parts[2], 10, 64)
		next, commits = ids[1], append(commits, repo.Commit{
			ID: ids[0], Merge: strings.Count(strings.TrimSpace(parts[0]), " ") > 1, Tree: repo.TreeID(parts[1]), CommittedAt: time.Unix(seconds, 0).UTC(), Title: printable(parts[5], repo.MaxTitleBytes),
			Author: cleanPerson(repo.Person{Name: parts[3], Email: parts[4]}, repo.Person{}),
		})
	}
	return commits, next, err
}
