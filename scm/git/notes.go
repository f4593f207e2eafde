package git

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock-mq/interlock/domain/repo"
)

// noteAttempts bounds the races that one call may lose to other writers.
const noteAttempts = 5

// WriteNotes puts lines in the notes of commits, on the remote, and keeps every other line and note. It pushes under
// a lease, and starts again from what another writer left. It returns the remote's refusal, or an error when the
// outcome is not known. Repeating it changes nothing.
func (c *Client) WriteNotes(ctx context.Context, remote repo.Remote, lines []repo.NoteLine) (refusal string, err error) {
	var refusedAt *repo.CommitID
	for range noteAttempts {
		tips, err := c.ReadRefs(ctx, remote, []string{repo.NotesRef})
		from := tips[repo.NotesRef]
		if err != nil {
			return "", err
		}
		// Remotes word a lost race in many ways. A refusal was one exactly when the ref has moved.
		if refusedAt != nil && *refusedAt == from {
			return refusal, nil
		}
		if refusal, err = c.pushNotes(ctx, remote, from, lines); err != nil || refusal == "" {
			return "", err
		}
		if refusedAt = &from; containsAny(refusal, "cannot lock ref", "failed to lock") {
			// The winner may not have let go of the ref yet.
			refusedAt = nil
		}
	}
	return "", fmt.Errorf("push %s: %s", repo.NotesRef, refusal)
}

func (c *Client) pushNotes(ctx context.Context, remote repo.Remote, from repo.CommitID, lines []repo.NoteLine) (refusal string, err error) {
	m, err := c.open(ctx, remote)
	if err == nil && from != "" {
		err = m.require(ctx, from)
	}
	if err != nil {
		return "", err
	}
	to, err := m.annotate(ctx, from, lines)
	if err != nil || to == from {
		return "", err
	}
	return m.moveRef(ctx, repo.NotesRef, from, to)
}

// annotate returns the notes' commit after the lines. git notes moves a ref, so it gets a repository of its own, which
// has the mirror's objects.
func (m *mirror) annotate(ctx context.Context, from repo.CommitID, lines []repo.NoteLine) (repo.CommitID, error) {
	dir, remove, err := m.client.scratch()
	if err != nil {
		return "", err
	}
	defer remove()
	us := m.client.committer
	git := func(stdin string, args ...string) (string, error) {
		return m.client.output(ctx, command{
			gitDir: dir, stdin: stdin, args: args, env: []string{"GIT_OBJECT_DIRECTORY=" + filepath.Join(m.dir, "objects")},
			config: []setting{{"user.name", us.Name}, {"user.email", us.Email}, {"core.notesRef", repo.NotesRef}},
		})
	}
	if err = initBare(dir); err == nil && from != "" {
		_, err = git("", "update-ref", repo.NotesRef, string(from))
	}
	for i := 0; err == nil && i < len(lines); i++ {
		err = putLine(git, lines[i])
	}
	if err != nil {
		return "", err
	}
	out, err := git("", "rev-parse", "--verify", repo.NotesRef)
	return repo.CommitID(strings.TrimSpace(out)), err
}

func putLine(git func(stdin string, args ...string) (string, error), line repo.NoteLine) error {
	if err := checkIDs(line.Commit); err != nil {
		return err
	}
	before, err := git("", "notes", "show", string(line.Commit))
	if err != nil && !strings.Contains(err.Error(), "no note found") {
		return err
	}
	prefix, wanted := line.Key+": ", line.Key+": "+line.Text
	kept := records(strings.TrimRight(before, "\n"), "\n")
	if slices.Contains(kept, wanted) {
		return nil
	}
	kept = slices.DeleteFunc(kept, func(old string) bool { return strings.HasPrefix(old, prefix) })
	_, err = git(strings.Join(append(kept, wanted), "\n")+"\n", "notes", "add", "--force", "--file=-", string(line.Commit))
	return err
}
