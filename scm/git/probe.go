package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
)

// Probe checks that a queue could work on the remote. It changes nothing there and makes no mirror.
func (c *Client) Probe(ctx context.Context, remote repo.Remote) (repo.Probe, error) {
	e, err := c.endpoint(remote)
	if err != nil {
		return repo.Probe{}, err
	}
	listed, err := e.list(ctx)
	if err != nil {
		return repo.Probe{}, err
	}
	head, ok := listed.tips[remote.TargetRef()]
	if !ok {
		return repo.Probe{}, e.unknownTarget(listed, remote.Target)
	}
	if _, taken := listed.tips[strings.TrimSuffix(ownBranchPrefix, "/")]; taken {
		return repo.Probe{}, fault.New(fault.FailedPrecondition,
			"%s has a branch named interlock, so git cannot make candidate branches under interlock/", e.where).
			Try("rename that branch")
	}
	canonical := e.where
	if e.where.isLocal() {
		if canonical.path, err = e.probeLocal(ctx, remote); err != nil {
			return repo.Probe{}, err
		}
	}
	if err := e.probePush(ctx); err != nil {
		return repo.Probe{}, err
	}
	return repo.Probe{Identity: canonical.identity(), Head: head}, nil
}

func (e endpoint) unknownTarget(listed listing, target string) error {
	branches := listed.branches()
	if len(branches) == 0 {
		return fault.New(fault.FailedPrecondition, "%s is empty: it has no branches", e.where).
			Try("push a first commit to %s", target)
	}
	message := fmt.Sprintf("%s has no branch %q; it has %s", e.where, target, someOf(branches))
	if slices.Contains(branches, listed.defaultBranch) {
		name := printable(listed.defaultBranch, maxNameBytes)
		return fault.New(fault.NotFound, "%s, and its default branch is %s", message, name).Try("use %s as the target", name)
	}
	return fault.New(fault.NotFound, "%s", message).Try("use one of those as the target")
}

// probePush rehearses a deletion, the one push that needs no objects.
func (e endpoint) probePush(ctx context.Context) error {
	dir, remove, err := e.client.scratch()
	if err != nil {
		return err
	}
	defer remove()
	if err := initBare(dir); err != nil {
		return fmt.Errorf("make a repository to try a push from: %w", err)
	}
	// A shallow remote says so in its greeting, which only the packet trace shows.
	trace := filepath.Join(dir, "trace")
	r, err := e.talk(ctx, command{
		gitDir: dir,
		args:   []string{"push", "--dry-run", "--porcelain", "--", e.where.String(), ":" + ownBranchPrefix + "probe"},
		env:    []string{"GIT_TRACE_PACKET=" + trace},
		limit:  e.client.limits.answer,
	})
	if err != nil {
		return err
	}
	if !r.succeeded() && !strings.Contains(r.stdout, "[rejected]") {
		failure := e.diagnose(r)
		// It has just let us read, so a repository that is now "not found" is one that we may not write to.
		if code := fault.CodeOf(failure); code == fault.PermissionDenied || code == fault.NotFound {
			return fault.New(fault.PermissionDenied, "%s can be read but not pushed to: %s", e.where, r.said()).
				Try("name a credential that has write access")
		}
		return failure
	}
	if packets, err := os.ReadFile(trace); err == nil && strings.Contains(string(packets), "< shallow ") {
		return e.shallow()
	}
	return nil
}

// probeLocal finds what would stop a push to a local repository, and returns its git folder's real path.
func (e endpoint) probeLocal(ctx context.Context, remote repo.Remote) (string, error) {
	dir := e.where.path
	if !exists(dir, ".git") && !exists(dir, "HEAD") {
		dir = filepath.Clean(dir) + ".git"
	}
	if !exists(dir) {
		return "", fault.New(fault.NotFound, "there is no git repository at %s", e.where).Try("give the path of the repository's folder")
	}
	out, err := e.client.output(ctx, command{workDir: dir, args: []string{"rev-parse", "--path-format=absolute", "--git-common-dir"}})
	if err != nil {
		return "", err
	}
	gitDir, err := filepath.EvalSymlinks(strings.TrimSuffix(out, "\n"))
	if err != nil {
		return "", fmt.Errorf("resolve the repository's path: %w", err)
	}
	const writable = 2
	for _, folder := range []string{"objects", "refs"} {
		if err := syscall.Access(filepath.Join(gitDir, folder), writable); err != nil {
			return "", fault.New(fault.PermissionDenied, "%s can be read but not pushed to: %v", e.where, err).
				Try("let the server's user write to %s", gitDir)
		}
	}
	return gitDir, e.probeCheckedOut(ctx, dir, remote)
}

func (e endpoint) probeCheckedOut(ctx context.Context, dir string, remote repo.Remote) error {
	out, err := e.client.output(ctx, command{workDir: dir, args: []string{"worktree", "list", "--porcelain", "-z"}})
	if err != nil {
		return err
	}
	for _, worktree := range records(out, "\x00\x00") {
		facts := strings.Split(worktree, "\x00")
		if !slices.Contains(facts, "branch "+remote.TargetRef()) {
			continue
		}
		rule, err := e.client.output(ctx, command{workDir: dir, args: []string{"config", "--default=refuse", "receive.denyCurrentBranch"}})
		if err != nil {
			return err
		}
		if slices.Contains([]string{"updateinstead", "ignore", "warn", "false", "no", "off", "0"}, strings.ToLower(strings.TrimSpace(rule))) {
			return nil
		}
		return fault.New(fault.FailedPrecondition, "%s is checked out in %s, so git would refuse every push to it",
			remote.Target, strings.TrimPrefix(facts[0], "worktree ")).
			Try("run `git config receive.denyCurrentBranch updateInstead` there, switch it to another branch, " +
				"or use a bare copy made with `git clone --bare`")
	}
	return nil
}
