package git

import (
	"archive/tar"
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock-mq/interlock/domain/repo"
)

// These give a commit to a Clone on a machine that has no access to the remote.

// WriteObjects writes a pack of a commit's history, without that of the commits in have.
func (c *Client) WriteObjects(ctx context.Context, remote repo.Remote, commit repo.CommitID, have []repo.CommitID, to io.Writer) error {
	if err := checkIDs(have...); err != nil {
		return err
	}
	m, err := c.open(ctx, remote, commit)
	if err != nil {
		return err
	}
	kinds, err := m.kindsOf(ctx, append(slices.Clip(have), commit))
	if err != nil {
		return err
	}
	revisions := string(commit) + "\n"
	for _, id := range have {
		if kinds[id] == "commit" {
			revisions += "^" + string(id) + "\n"
		}
	}
	_, err = c.output(ctx, command{
		gitDir: m.dir, stdin: revisions, sink: to, limit: c.limits.transfer,
		args: []string{"pack-objects", "--revs", "--stdout", "--delta-base-offset", "--quiet"},
	})
	return err
}

// WriteExtras writes a tar of what a commit's own objects leave out: the files of its submodules, and those in LFS.
func (c *Client) WriteExtras(ctx context.Context, remote repo.Remote, commit repo.CommitID, to io.Writer) error {
	dir, remove, err := c.scratch()
	if err != nil {
		return err
	}
	defer remove()
	if err := c.Checkout(ctx, remote, commit, dir); err != nil {
		return err
	}
	m, err := c.open(ctx, remote, commit)
	if err != nil {
		return err
	}
	extras, err := checkout{mirror: m, commit: commit, path: dir}.extras(ctx)
	if err != nil {
		return err
	}
	archive := tar.NewWriter(to)
	for _, path := range extras {
		if err := addToArchive(archive, dir, path); err != nil {
			return err
		}
	}
	return archive.Close()
}

// extras lists the checkout's submodules and LFS files.
func (w checkout) extras(ctx context.Context) ([]string, error) {
	pins, err := w.entries(ctx, w.commit, treeEntry.isSubmodule)
	if err != nil {
		return nil, err
	}
	tracked, err := w.inside(ctx, "ls-files", "-z", "--", ":(attr:filter=lfs)")
	paths := records(tracked, "\x00")
	for _, pin := range pins {
		paths = append(paths, pin.path)
	}
	return paths, err
}

func addToArchive(archive *tar.Writer, root, path string) error {
	return filepath.WalkDir(filepath.Join(root, path), func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() && entry.Name() != ".git" {
			return err
		} else if entry.IsDir() {
			return fs.SkipDir
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		header := &tar.Header{Name: strings.TrimPrefix(file, root+string(filepath.Separator)), Mode: int64(info.Mode().Perm())}
		if info.Mode()&fs.ModeSymlink != 0 {
			header.Typeflag = tar.TypeSymlink
			if header.Linkname, err = os.Readlink(file); err != nil {
				return err
			}
			return archive.WriteHeader(header)
		}
		content, err := os.Open(file)
		if err != nil {
			return err
		}
		defer content.Close() //nolint:errcheck // It is only read.
		header.Typeflag, header.Size = tar.TypeReg, info.Size()
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		_, err = io.Copy(archive, content)
		return err
	})
}
