package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/repo"
)

const (
	// borrowTime is how long a commit that was asked for counts as in use, by a build or by a check's checkout.
	borrowTime = 24 * time.Hour
	// quietTime is how long a mirror should have been idle before it is made to wait for a collection.
	quietTime = 10 * time.Minute
	// collectedMark is a file in a mirror, as old as its last collection.
	collectedMark = "collected"
	// keptRef holds all that a collection must keep. In that folder, a fetch can drop it if it is ever broken.
	keptRef = "refs/seen/kept"
)

// markUsed dates a mirror by its HEAD, which never changes otherwise.
func markUsed(dir string) { _ = os.Chtimes(filepath.Join(dir, "HEAD"), time.Time{}, time.Now()) } // At worst it is fetched again.

// ageOf is 0 for a file that is missing.
func ageOf(path ...string) time.Duration {
	info, err := os.Stat(filepath.Join(path...))
	if err != nil {
		return 0
	}
	return time.Since(info.ModTime())
}

// Need is the commits of a remote that a queue may still use.
type Need struct {
	Remote  repo.Remote
	Commits []repo.CommitID
}

// Pruned counts the mirrors that Prune has removed, and those whose dead objects it has dropped.
type Pruned struct{ Removed, Collected int }

// Prune removes the mirrors that nothing needs or has used for a time, and from the others the objects of that age
// that nothing needs. No other process may be using the client's folder.
func (c *Client) Prune(ctx context.Context, needs []Need, keep time.Duration) (pruned Pruned, err error) {
	needed := map[string][]repo.CommitID{}
	for _, need := range needs {
		// A remote that may no longer be reached has no use for a mirror.
		if e, refused := c.endpoint(need.Remote); refused == nil {
			needed[e.mirrorDir()] = append(needed[e.mirrorDir()], need.Commits...)
		}
	}
	c.sweepScratch()
	for _, entry := range entriesOf(filepath.Join(c.dir, "mirrors")) {
		dir := filepath.Join(c.dir, "mirrors", entry.Name())
		commits, isNeeded := needed[dir]
		if !isNeeded && ageOf(dir, "HEAD") > max(keep, borrowTime) {
			pruned.Removed++
			err = errors.Join(err, c.removeMirror(dir))
		} else if exists(dir, "HEAD") && isCollectionDue(dir, keep) {
			pruned.Collected++
			err = errors.Join(err, c.collect(ctx, dir, commits, keep))
		}
	}
	return pruned, err
}

// removeMirror moves the folder away first, so that nobody opens half of it.
func (c *Client) removeMirror(dir string) error {
	bin, remove, err := c.scratch()
	if err != nil {
		return err
	}
	defer remove()
	c.mu.Lock()
	defer c.mu.Unlock()
	if ageOf(dir, "HEAD") < borrowTime {
		return nil
	}
	delete(c.mirrors, dir)
	return os.Rename(dir, filepath.Join(bin, "mirror"))
}

// isCollectionDue prefers a quiet moment, but does not wait for one for ever.
func isCollectionDue(dir string, keep time.Duration) bool {
	age := ageOf(dir, "config")
	if exists(dir, collectedMark) {
		age = ageOf(dir, collectedMark)
	}
	return age > keep || age > keep/2 && ageOf(dir, "HEAD") > quietTime
}

// collect drops old objects that are reachable from no needed or borrowed commit, nor from any newer object. So having
// a commit still means having its history.
func (c *Client) collect(ctx context.Context, dir string, needed []repo.CommitID, keep time.Duration) error {
	c.mu.Lock()
	m := &mirror{endpoint: endpoint{client: c}, dir: dir, locks: c.locksOf(dir)}
	c.mu.Unlock()
	// A fetch under way has told the remote what it need not send.
	if err := m.locks.fetching.Acquire(ctx, 1); err != nil {
		return err
	}
	defer m.locks.fetching.Release(1)
	m.locks.repacking.Lock()
	defer m.locks.repacking.Unlock()
	kept, end := m.locks.use.beginCollection(needed)
	defer end()

	// The mark comes first, so that a collection which always fails is not tried every hour.
	err := replaceFile(dir, collectedMark, "")
	if err == nil {
		err = m.anchor(ctx, kept)
	}
	expiry := time.Now().Add(-max(keep, borrowTime)).UTC().Format("2006-01-02 15:04:05 -0700")
	for _, args := range [][]string{
		{"repack", "--cruft", "--cruft-expiration=" + expiry, "-d", "-n", "--quiet", "--no-write-bitmap-index"},
		{"prune", "--expire=" + expiry},
	} {
		if err == nil {
			_, err = c.output(ctx, command{gitDir: dir, args: args, limit: c.limits.transfer})
		}
	}
	if err != nil {
		return fmt.Errorf("prune the mirror %s: %w", dir, err)
	}
	return nil
}

// anchor makes one ref reach all those of the commits that the mirror has.
func (m *mirror) anchor(ctx context.Context, commits []repo.CommitID) error {
	slices.Sort(commits)
	commits = slices.Compact(commits)
	kinds, err := m.kindsOf(ctx, commits)
	if err != nil {
		return err
	}
	anchor, err := merger{mirror: m}.standIn(ctx, emptyTree, slices.DeleteFunc(commits, func(id repo.CommitID) bool { return kinds[id] != "commit" }))
	if err == nil {
		err = os.MkdirAll(filepath.Join(m.dir, filepath.Dir(keptRef)), privateDir)
	}
	if err != nil {
		return err
	}
	return replaceFile(m.dir, keptRef, string(anchor)+"\n")
}
