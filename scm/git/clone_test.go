package git

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/internal/gittest"
)

// supply is the server's end, which may lose the end of what it sends.
type supply struct {
	*fixture
	commit       repo.CommitID
	cut          bool
	sent, extras int
}

func (s *supply) Objects(ctx context.Context, have []repo.CommitID) (io.ReadCloser, error) {
	var pack bytes.Buffer
	err := s.client.WriteObjects(ctx, s.spec, s.commit, have, &pack)
	if s.sent = pack.Len(); s.cut {
		pack.Truncate(pack.Len() - 30)
	}
	return io.NopCloser(&pack), err
}

func (s *supply) Extras(ctx context.Context) (io.ReadCloser, error) {
	var archive bytes.Buffer
	s.extras++
	return io.NopCloser(&archive), s.client.WriteExtras(ctx, s.spec, s.commit, &archive)
}

func (s *supply) to(clones *Client, base repo.CommitID) (dir string, paths []string, err error) {
	dir = s.t.TempDir()
	paths, err = clones.CheckoutSupplied(s.t.Context(), Supplied{Repository: "app", Commit: s.commit, Base: base}, s, dir)
	return dir, paths, err
}

func newClones(t *testing.T) *Client {
	clones, err := New(Options{Dir: t.TempDir()})
	noError(t, err)
	return clones
}

func TestAWarmCloneIsSentOnlyWhatItLacks(t *testing.T) {
	f, clones := setup(t), newClones(t)
	incompressible := files{}
	for i := range 200 {
		oid, _ := lfsFile(string(rune(i)))
		incompressible["data/"+oid] = oid
	}
	first := &supply{fixture: f, commit: f.Commit("trunk", incompressible), cut: true}
	if _, _, err := first.to(clones, ""); err == nil {
		t.Fatal("half a pack was taken")
	}
	first.cut = false
	_, _, err := first.to(clones, "")
	noError(t, err)

	second := &supply{fixture: f, commit: f.Commit("trunk", files{"small.txt": "small"})}
	dir, paths, err := second.to(clones, first.commit)
	noError(t, err)
	equal(t, paths, []string{"small.txt"})
	equal(t, gittest.Git(t, dir, "rev-list", "--count", "HEAD"), f.Git("rev-list", "--count", "trunk"))
	equal(t, second.sent < first.sent/10, true)

	again := &supply{fixture: f, commit: second.commit}
	_, _, err = again.to(clones, "")
	noError(t, err)
	equal(t, []int{again.sent, first.extras + second.extras + again.extras}, []int{0, 0})
}

func TestACloneGetsSubmodulesAndLFSFilesWithoutTheirRemotes(t *testing.T) {
	f, lib := setup(t), gittest.NewRemote(t)
	oid, pointer := lfsFile("large content")
	writeFile(t, filepath.Join(f.Path, "lfs/objects", oid[:2], oid[2:4], oid), "large content")
	f.Commit("trunk", files{".gitattributes": lfsAttributes, "art/a b.bin": pointer})
	pinned := lib.Commit("main", files{"bin/run": gittest.Executable("#!/bin/sh\n")})
	source := &supply{fixture: f, commit: f.Commit("trunk", withSubmodule("vendor/lib", lib.Path, pinned))}

	dir, _, err := source.to(newClones(t), "")

	noError(t, err)
	equal(t, readFile(t, dir, "art/a b.bin"), "large content")
	info, err := os.Stat(filepath.Join(dir, "vendor/lib/bin/run"))
	noError(t, err)
	equal(t, info.Mode()&0o100 != 0, true)
	equal(t, exists(dir, "vendor/lib/.git"), false)
}
