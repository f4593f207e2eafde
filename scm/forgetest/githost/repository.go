package githost

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/internal/gittest"
)

// Repository is a bare repository, as its forge reaches it: no rule applies, and none hears of a change.
// Its methods may be called from any goroutine.
type Repository struct {
	// Name is its path on the host, Path its folder, and Target its default branch.
	Name, Path, Target string

	t testing.TB
}

// Git returns git's output without the last newline.
func (r *Repository) Git(args ...string) (string, error) {
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = r.Path, gittest.Env()
	output, err := cmd.Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		err = fmt.Errorf("git %s: %w: %s", strings.Join(args, " "), err, exit.Stderr)
	}
	return strings.TrimSuffix(string(output), "\n"), err
}

func (r *Repository) must(args ...string) string {
	output, err := r.Git(args...)
	if err != nil {
		r.t.Error(err)
	}
	return output
}

// Resolve is the commit that a revision names, or empty.
func (r *Repository) Resolve(revision string) repo.CommitID {
	id, _ := r.Git("rev-parse", "--quiet", "--verify", "--end-of-options", revision+"^{commit}")
	return repo.CommitID(id)
}

// Branch is a branch's head, or empty.
func (r *Repository) Branch(name string) repo.CommitID { return r.Resolve(repo.BranchRef(name)) }

// Reaches reports whether commit is head or one of its ancestors.
func (r *Repository) Reaches(head, commit repo.CommitID) bool {
	_, err := r.Git("merge-base", "--is-ancestor", string(commit), string(head))
	return err == nil
}

// Keep points a ref such as refs/pull/7/head at a commit of source, which may be this repository or a fork.
func (r *Repository) Keep(ref string, source *Repository, commit repo.CommitID) {
	if source != r {
		r.must("-c", "protocol.version=2", "fetch", "--quiet", "--no-auto-gc", source.Path, string(commit))
	}
	r.must("update-ref", ref, string(commit))
}

// DeleteBranch removes a branch, if it is there.
func (r *Repository) DeleteBranch(name string) { r.must("update-ref", "-d", repo.BranchRef(name)) }

// Merge lands head on a branch by repo.Merge, repo.Squash or repo.Rebase, and returns the branch's new head.
// It fails on a conflict, or if the branch moves meanwhile.
func (r *Repository) Merge(branch string, head repo.CommitID, strategy repo.Strategy, message string) (repo.CommitID, error) {
	old := string(r.Branch(branch))
	commits := []string{string(head)}
	if strategy == repo.Rebase {
		commits = strings.Fields(r.must("rev-list", "--reverse", "--no-merges", old+".."+string(head)))
	}
	tip := old
	for _, commit := range commits {
		tree, err := r.Git("merge-tree", "--write-tree", old, commit)
		if err != nil {
			return "", err
		}
		if strategy == repo.Rebase {
			message = r.must("log", "-1", "--format=%B", commit)
		}
		args := []string{"commit-tree", tree, "-m", message, "-p", tip}
		if strategy == repo.Merge {
			args = append(args, "-p", commit)
		}
		tip = r.must(args...)
	}
	_, err := r.Git("update-ref", repo.BranchRef(branch), tip, old)
	return repo.CommitID(tip), err
}
