package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
)

// Checkout makes a detached checkout of the commit, with its history, submodules and LFS files, in a folder that is
// empty or does not exist. It borrows the mirror's objects, and has no remote and no credential. After an error the
// folder is the caller's to remove.
func (c *Client) Checkout(ctx context.Context, remote repo.Remote, commit repo.CommitID, dir string) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return fmt.Errorf("locate the checkout's folder: %w", err)
	}
	if len(entriesOf(dir)) > 0 {
		return fault.New(fault.FailedPrecondition, "cannot check out into %s, which is not empty", dir)
	}
	ctx, cancel := context.WithTimeout(ctx, c.limits.transfer)
	defer cancel()
	m, err := c.open(ctx, remote, commit)
	if err != nil {
		return err
	}
	return checkout{mirror: m, root: m.endpoint, commit: commit, path: dir}.make(ctx)
}

// checkout is a work tree of the queue's repository or of a submodule.
type checkout struct {
	*mirror
	// root is the queue's repository, to whose host the credential belongs.
	root   endpoint
	commit repo.CommitID
	path   string
	depth  int
}

// populate checks out the commit's own files.
func (w checkout) populate(ctx context.Context) error {
	if err := os.MkdirAll(w.path, privateDir); err != nil {
		return fmt.Errorf("make the checkout's folder: %w", err)
	}
	if _, err := w.inside(ctx, "init", "--quiet", "--template=", "--initial-branch=unborn"); err != nil {
		return err
	}
	// Git only ever reads from an alternate.
	if err := replaceFile(w.gitDir(), "objects/info/alternates", filepath.Join(w.dir, "objects")+"\n"); err != nil {
		return fmt.Errorf("lend the mirror's objects: %w", err)
	}
	res, err := w.client.run(ctx, w.command("checkout", "--quiet", "--detach", string(w.commit), "--"))
	switch {
	case err != nil:
		return err
	case res.interrupted != nil:
		return res.failure("checkout")
	// Git reports success even when it could not write some of the files.
	case !res.succeeded() || containsAny("\n"+res.stderr, "\nerror: unable to"):
		return fault.New(fault.FailedPrecondition, "cannot check out %s: %s", w.commit.Short(), lastWords(res.stderr))
	}
	return nil
}

func (w checkout) make(ctx context.Context) error {
	if err := w.populate(ctx); err != nil {
		return err
	}
	special, err := w.entries(ctx, w.commit, func(e treeEntry) bool { return e.isSubmodule() || e.isAttributes() })
	if err != nil {
		return err
	}
	if err := w.resolveLFS(ctx, slices.DeleteFunc(slices.Clone(special), treeEntry.isSubmodule)); err != nil {
		return err
	}
	return w.resolveSubmodules(ctx, slices.DeleteFunc(special, treeEntry.isAttributes))
}

func (w checkout) gitDir() string { return filepath.Join(w.path, ".git") }

func (w checkout) command(args ...string) command {
	return command{workDir: w.path, args: args, limit: w.client.limits.transfer}
}

// inside runs a local command in the work tree.
func (w checkout) inside(ctx context.Context, args ...string) (string, error) {
	return w.client.output(ctx, w.command(args...))
}

// configure stores settings in the checkout, for the git commands of a check.
func (w checkout) configure(ctx context.Context, settings ...setting) error {
	for _, s := range settings {
		if _, err := w.inside(ctx, "config", "--local", "--", s.key, s.value); err != nil {
			return err
		}
	}
	return nil
}
