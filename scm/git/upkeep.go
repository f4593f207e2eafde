package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	maxPacks = 30
	// maxLooseSample is for one of the 256 folders of loose objects, so about 1,000 in all. A merge reads every commit
	// since its base, and reads loose ones at half the speed.
	maxLooseSample = 3
)

// scratch makes a private folder for the length of one call.
func (c *Client) scratch() (dir string, remove func(), err error) {
	if err := os.MkdirAll(c.dir, privateDir); err != nil {
		return "", nil, fmt.Errorf("make a temporary folder: %w", err)
	}
	if dir, err = os.MkdirTemp(c.dir, "tmp_"); err != nil {
		return "", nil, fmt.Errorf("make a temporary folder: %w", err)
	}
	return dir, func() { _ = os.RemoveAll(dir) }, nil // A later sweep tries again.
}

func (c *Client) sweepScratch() { c.sweep(c.dir) }

// sweep removes what killed processes left in a folder, once it is too old to belong to a live one.
func (c *Client) sweep(dir string) {
	for _, entry := range entriesOf(dir) {
		name := entry.Name()
		if !strings.HasPrefix(name, "tmp_") && !strings.HasPrefix(name, ".tmp-") && !strings.HasSuffix(name, ".keep") {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > 2*c.limits.transfer {
			_ = os.RemoveAll(filepath.Join(dir, name)) // It only wastes space, and a later sweep tries again.
		}
	}
}

// tidy rolls small packs and loose objects together when there are many. A geometric repack never asks what is
// reachable, so it cannot lose a pinned revision, a candidate, or an object that a checkout borrows.
func (m *mirror) tidy(ctx context.Context) {
	packDir := filepath.Join(m.dir, "objects", "pack")
	packs := strings.Count(m.packs(), ".pack")
	loose := len(entriesOf(filepath.Join(m.dir, "objects", "17")))
	if packs <= maxPacks && loose <= maxLooseSample || !m.locks.repacking.TryLock() {
		return
	}
	defer m.locks.repacking.Unlock()
	m.client.sweepScratch()
	m.client.sweep(m.dir)
	m.client.sweep(packDir)
	// An untidy mirror is only slower, so a failure here must not fail the caller's work.
	_, _ = m.client.run(ctx, command{
		gitDir: m.dir,
		args:   []string{"repack", "--geometric=2", "-d", "-n", "--quiet", "--no-write-bitmap-index"},
		limit:  m.client.limits.transfer,
	})
}

// entriesOf takes a folder that cannot be read for an empty one.
func entriesOf(dir string) []os.DirEntry {
	entries, _ := os.ReadDir(dir)
	return entries
}
