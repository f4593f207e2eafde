package git

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/interlock-mq/interlock/domain/repo"
)

const (
	privateDir  = 0o700
	privateFile = 0o600
)

// mirror is the local store of a remote's objects. No git command that we run in it takes a lock file, so none can
// be left behind to wedge it.
type mirror struct {
	endpoint
	dir   string
	locks *mirrorLocks
}

// mirrorLocks avoid doing the same work twice. Two processes can share a mirror without them, unless one prunes it or
// both resolve changes, which reads FETCH_HEAD.
type mirrorLocks struct {
	fetching  *semaphore.Weighted
	repacking sync.Mutex
	// crowded is whether the latest listing had many refs.
	crowded atomic.Bool
	use     usage
}

// open returns the remote's mirror, holding the given commits.
func (c *Client) open(ctx context.Context, remote repo.Remote, commits ...repo.CommitID) (*mirror, error) {
	e, err := c.endpoint(remote)
	if err != nil {
		return nil, err
	}
	return e.open(ctx, commits...)
}

// openForLanding is open for what follows a landing's intent, which writes no object and must not wait long.
func (c *Client) openForLanding(ctx context.Context, remote repo.Remote, commits ...repo.CommitID) (*mirror, error) {
	e, err := c.endpoint(remote)
	if err != nil {
		return nil, err
	}
	e.forLanding = true
	return e.open(ctx, commits...)
}

func (e endpoint) open(ctx context.Context, commits ...repo.CommitID) (*mirror, error) {
	if err := checkIDs(commits...); err != nil {
		return nil, err
	}
	m := &mirror{endpoint: e, dir: e.mirrorDir()}
	var err error
	if m.locks, err = e.client.prepareMirror(m.dir); err != nil {
		return nil, fmt.Errorf("make a mirror of %s: %w", e.where, err)
	}
	if err := m.require(ctx, commits...); err != nil {
		return nil, err
	}
	return m, nil
}

func (e endpoint) mirrorDir() string {
	digest := sha256.Sum256([]byte(e.tenant + "\x00" + e.where.String()))
	return filepath.Join(e.client.dir, "mirrors", fmt.Sprintf("%x.git", digest[:16]))
}

func (c *Client) prepareMirror(dir string) (*mirrorLocks, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	locks := c.locksOf(dir)
	if exists(dir, "HEAD") && exists(dir, "objects") && exists(dir, "refs") {
		markUsed(dir)
		return locks, nil
	}
	// Refs that outlived their objects would tell the remote that we have what we lack. Each part is looked for before
	// the one that initBare makes earlier, so that a mirror which is being made never looks damaged.
	if exists(dir, "HEAD") && !exists(dir, "refs") || exists(dir, "refs") && !exists(dir, "objects") {
		if err := os.RemoveAll(dir); err != nil {
			return nil, err
		}
	}
	return locks, initBare(dir)
}

// locksOf needs c.mu.
func (c *Client) locksOf(dir string) *mirrorLocks {
	if c.mirrors[dir] == nil {
		c.mirrors[dir] = &mirrorLocks{fetching: semaphore.NewWeighted(1)}
	}
	return c.mirrors[dir]
}

// initBare lays out an empty bare repository. Unlike git init it takes no lock, and can be repeated after a crash.
func initBare(dir string) error {
	for _, folder := range []string{"objects/pack", "refs/seen"} {
		if err := os.MkdirAll(filepath.Join(dir, folder), privateDir); err != nil {
			return err
		}
	}
	const config = "[core]\n\trepositoryformatversion = 0\n\tbare = true\n" +
		"[gc]\n\tauto = 0\n\tpruneExpire = never\n[maintenance]\n\tauto = false\n"
	if err := replaceFile(dir, "config", config); err != nil {
		return err
	}
	// HEAD comes last, as it marks the repository complete. It stays unborn, or a newer git might read attributes from it.
	return replaceFile(dir, "HEAD", "ref: refs/heads/unborn\n")
}

// replaceFile writes a file of a repository atomically.
func replaceFile(gitDir, name, content string) error {
	draft, err := os.CreateTemp(gitDir, "tmp_")
	if err != nil {
		return err
	}
	if err := draft.Close(); err != nil {
		return err
	}
	if err := os.WriteFile(draft.Name(), []byte(content), privateFile); err != nil {
		return err
	}
	return os.Rename(draft.Name(), filepath.Join(gitDir, name))
}

func exists(path ...string) bool {
	_, err := os.Stat(filepath.Join(path...))
	return err == nil
}

// git runs a local command in the mirror.
func (m *mirror) git(ctx context.Context, stdin string, args ...string) (string, error) {
	return m.client.output(ctx, command{gitDir: m.dir, stdin: stdin, args: args})
}
