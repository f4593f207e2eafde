package git

import (
	"archive/tar"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/work"
)

// Supplier is where a clone gets one commit from: the other end of WriteObjects and WriteExtras.
type Supplier interface {
	Objects(ctx context.Context, have []repo.CommitID) (io.ReadCloser, error)
	Extras(ctx context.Context) (io.ReadCloser, error)
}

// Supplied is a commit to check out from a Supplier.
type Supplied struct {
	// Repository names the clone that is kept warm for the next commit.
	Repository string
	// Base is an ancestor of Commit, or empty.
	Commit, Base repo.CommitID
}

// tipsFile lists the commits that a clone was last given, newest first.
const tipsFile = "tips"

// CheckoutSupplied is Checkout and ChangedPaths without a remote. Submodules come as plain files.
func (c *Client) CheckoutSupplied(ctx context.Context, wanted Supplied, from Supplier, dir string) (paths []string, err error) {
	if err := checkIDs(wanted.Commit, cmp.Or(wanted.Base, wanted.Commit)); err != nil {
		return nil, err
	}
	digest := sha256.Sum256([]byte(wanted.Repository))
	m := &mirror{endpoint: endpoint{client: c}, dir: filepath.Join(c.dir, "clones", fmt.Sprintf("%x.git", digest[:16]))}
	if m.locks, err = c.prepareMirror(m.dir); err != nil {
		return nil, fmt.Errorf("make a clone of %s: %w", wanted.Repository, err)
	}
	if err := m.receive(ctx, wanted.Commit, from); err != nil {
		return nil, err
	}
	w := checkout{mirror: m, commit: wanted.Commit, path: dir}
	if err := w.populate(ctx); err != nil {
		return nil, err
	}
	if err := w.receiveExtras(ctx, from); err != nil {
		return nil, err
	}
	return m.changedPaths(ctx, cmp.Or(wanted.Base, repo.CommitID(emptyTree)), wanted.Commit)
}

// receive stores a pack whole or not at all, so a commit that the clone has comes with all its history.
func (m *mirror) receive(ctx context.Context, commit repo.CommitID, from Supplier) error {
	if err := m.locks.fetching.Acquire(ctx, 1); err != nil {
		return err
	}
	defer m.locks.fetching.Release(1)
	listed, _ := os.ReadFile(filepath.Join(m.dir, tipsFile)) // Without it, more is sent than is needed.
	var have []repo.CommitID
	for id := range strings.FieldsSeq(string(listed)) {
		if checkIDs(repo.CommitID(id)) == nil && len(have) < work.MaxHaves {
			have = append(have, repo.CommitID(id))
		}
	}
	kinds, err := m.kindsOf(ctx, append(slices.Clip(have), commit))
	if err != nil || kinds[commit] == "commit" {
		return err
	}
	have = slices.DeleteFunc(have, func(id repo.CommitID) bool { return kinds[id] != "commit" })
	pack, err := from.Objects(ctx, have)
	if err != nil {
		return err
	}
	defer pack.Close() //nolint:errcheck // Git has checked the pack's sum by then.
	if _, err := m.client.output(ctx, command{gitDir: m.dir, source: pack, limit: m.client.limits.transfer, args: []string{"index-pack", "--stdin"}}); err != nil {
		return err
	}
	m.tidy(ctx)
	tips := string(commit) + "\n"
	for _, id := range have {
		tips += string(id) + "\n"
	}
	return replaceFile(m.dir, tipsFile, tips)
}

func (w checkout) receiveExtras(ctx context.Context, from Supplier) error {
	if extras, err := w.extras(ctx); err != nil || len(extras) == 0 {
		return err
	}
	stream, err := from.Extras(ctx)
	if err != nil {
		return err
	}
	defer stream.Close() //nolint:errcheck // All of it has been read by then.
	root, err := os.OpenRoot(w.path)
	if err != nil {
		return err
	}
	defer root.Close() //nolint:errcheck // It holds no data.
	for archive := tar.NewReader(stream); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = extract(root, header, archive)
		}
		if err != nil {
			return fmt.Errorf("unpack submodules and LFS files: %w", err)
		}
	}
}

func extract(root *os.Root, header *tar.Header, content io.Reader) error {
	if err := errors.Join(root.MkdirAll(filepath.Dir(header.Name), 0o755), root.RemoveAll(header.Name)); err != nil {
		return err
	}
	if header.Typeflag == tar.TypeSymlink {
		return root.Symlink(header.Linkname, header.Name)
	}
	file, err := root.OpenFile(header.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fs.FileMode(header.Mode).Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
