package gittest

import (
	"strings"

	"github.com/interlock-mq/interlock/domain/repo"
)

// Head is the target's tip.
func (r *Remote) Head() repo.CommitID {
	r.t.Helper()
	return r.Ref(repo.BranchRef(r.Target))
}

// Ref is the commit that a branch, ref or other revision names, or empty if there is none.
func (r *Remote) Ref(revision string) repo.CommitID {
	r.t.Helper()
	answer := r.GitWithInput(revision+"^{commit}\n", "cat-file", "--batch-check=%(objectname)")
	if strings.HasSuffix(answer, " missing") {
		return ""
	}
	return repo.CommitID(answer)
}

// Refs lists the full names of the refs in a folder such as "refs/heads/interlock/", sorted.
func (r *Remote) Refs(prefix string) []string {
	r.t.Helper()
	return lines(r.Git("for-each-ref", "--format=%(refname)", prefix))
}

// Tree is a revision's tree.
func (r *Remote) Tree(revision string) repo.TreeID {
	r.t.Helper()
	return repo.TreeID(r.Git("rev-parse", "--verify", revision+"^{tree}"))
}

// File is a file's exact content at a revision. The file must exist.
func (r *Remote) File(revision, path string) string {
	r.t.Helper()
	return run(r.t, r.Path, "", "cat-file", "blob", revision+":"+path)
}

// Paths lists every file at a revision, sorted.
func (r *Remote) Paths(revision string) []string {
	r.t.Helper()
	listing := r.Git("ls-tree", "-r", "-z", "--name-only", revision)
	return strings.FieldsFunc(listing, func(c rune) bool { return c == 0 })
}

// Log lists the subjects on a revision's first-parent chain, newest first.
func (r *Remote) Log(revision string) []string {
	r.t.Helper()
	return lines(r.Git("log", "--first-parent", "--format=%s", revision, "--"))
}

// Show describes one commit in a format of git log, such as "%an <%ae>".
func (r *Remote) Show(revision, format string) string {
	r.t.Helper()
	return r.Git("log", "-1", "--format="+format, revision, "--")
}

func lines(text string) []string {
	return strings.FieldsFunc(text, func(c rune) bool { return c == '\n' })
}
