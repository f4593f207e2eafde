package git

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock-mq/interlock/domain/fault"
)

const maxPointerBytes = 1024

var (
	lfsPointer = regexp.MustCompile(`^version https://(git-lfs|hawser)\.github\.com/spec/v1\r?\n(?s:.*)oid sha256:`)
	// lfsUnreachable tells a server that may come back from one that lacks an object.
	lfsUnreachable = regexp.MustCompile(`dial tcp|i/o timeout|connection reset|Fatal error: Server error|Rate limit|ssh: connect to host`)
)

// resolveLFS replaces LFS pointers by their content, which is kept beside the mirror for the next checkout.
func (w checkout) resolveLFS(ctx context.Context, attributes []treeEntry) error {
	usesLFS := slices.ContainsFunc(attributes, func(file treeEntry) bool {
		rules, err := os.ReadFile(filepath.Join(w.path, file.path))
		return err != nil || strings.Contains(string(rules), "filter=lfs")
	})
	if !usesLFS {
		return nil
	}
	tracked, err := w.inside(ctx, "ls-files", "-z", "--", ":(attr:filter=lfs)")
	if err != nil {
		return err
	}
	pointers := w.pointersAmong(records(tracked, "\x00"))
	if len(pointers) == 0 {
		return nil
	}
	r, err := w.pullLFS(ctx)
	if err != nil {
		return err
	}
	// Exit status proves little: git-lfs can be told by the tree to skip what it cannot download.
	if pointers = w.pointersAmong(pointers); len(pointers) == 0 && r.interrupted == nil {
		return nil
	}
	switch {
	case r.interrupted != nil:
		return w.diagnose(r)
	case strings.Contains(r.stderr, "'lfs' is not a git command"):
		return fault.New(fault.FailedPrecondition, "git-lfs is not installed, and these files need it: %s", someOf(pointers)).
			Try("install git-lfs on the machine that runs the checks")
	case lfsUnreachable.MatchString(r.stderr):
		return fault.New(fault.Unavailable, "cannot reach the LFS server for %s: %s", someOf(pointers), r.said())
	}
	return fault.New(fault.FailedPrecondition, "cannot get the LFS objects of %s: %s", someOf(pointers), r.said()).
		Try("upload them with `git lfs push --all`, and check that the credential may read them")
}

func (w checkout) pullLFS(ctx context.Context) (reply, error) {
	// With the filter in place, git sees the resolved files as unchanged.
	err := w.configure(ctx,
		setting{"filter.lfs.process", "git-lfs filter-process"},
		setting{"filter.lfs.clean", "git-lfs clean -- %f"},
		setting{"filter.lfs.smudge", "git-lfs smudge -- %f"})
	if err != nil {
		return reply{}, err
	}
	// The empty lists override any that the tree's .lfsconfig has.
	pull := w.command("lfs", "pull", "--include=", "--exclude=", "origin")
	pull.config = []setting{{"remote.origin.url", w.where.String()}, {"lfs.transfer.maxretries", "2"}}
	// A local remote needs no cache, and git-lfs would look for that remote's objects in it.
	if !w.where.isLocal() {
		pull.config = append(pull.config, setting{"lfs.storage", filepath.Join(w.dir, "lfs")})
	}
	return w.talk(ctx, pull)
}

// pointersAmong returns the files that hold a pointer instead of content.
func (w checkout) pointersAmong(paths []string) []string {
	return slices.DeleteFunc(paths, func(path string) bool {
		file := filepath.Join(w.path, path)
		if info, err := os.Lstat(file); err == nil && (!info.Mode().IsRegular() || info.Size() > maxPointerBytes) {
			return true
		}
		content, err := os.ReadFile(file)
		return err == nil && !lfsPointer.Match(content)
	})
}
