package git

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/internal/gittest"
)

const keepTime = 14 * 24 * time.Hour

// age makes the mirror as it would be if it had been left alone for longer than anything is kept.
func (f *fixture) age() {
	long, dir := time.Now().Add(-2*keepTime), f.mirrorDir()
	noError(f.t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error { return os.Chtimes(path, long, long) }))
	clear(f.client.mirrors[dir].use.askedAt)
}

func (f *fixture) prune(needs ...Need) Pruned {
	f.t.Helper()
	pruned, err := f.client.Prune(f.t.Context(), needs, keepTime)
	noError(f.t, err)
	return pruned
}

func TestOnlyOldObjectsThatNothingNeedsArePruned(t *testing.T) {
	f := setup(t)
	built := map[string]repo.CommitID{}
	build := func(name string) {
		f.Branch(name, f.Target, files{name + ".txt": name + "\n"})
		built[name] = f.build(f.stepOf(repo.Merge, name)).Steps[0].Commit
	}
	for _, name := range []string{"dead", "needed", "borrowed"} {
		build(name)
	}
	f.age()
	noError(t, f.client.Checkout(t.Context(), f.spec, built["borrowed"], t.TempDir()))
	build("young")

	need := Need{f.spec, []repo.CommitID{f.Head(), built["needed"], nobodysCommit}}
	equal(t, f.prune(need), Pruned{Collected: 1})
	equal(t, f.prune(need), Pruned{})

	for name, commit := range built {
		found := gittest.Git(t, f.mirrorDir(), "rev-list", "--no-walk", "--ignore-missing", string(commit)) != ""
		if found != (name != "dead") {
			t.Errorf("whether the mirror has the %s candidate: %v", name, found)
		}
	}
	gittest.Git(t, f.mirrorDir(), "fsck", "--full", "--no-dangling")
	equal(t, f.build(f.stepOf(repo.Merge, "dead")).Steps[0].Commit, built["dead"])
}

func TestAMirrorGoesOnceNothingNeedsOrUsesIt(t *testing.T) {
	f := setup(t)
	f.Branch("feature", f.Target, files{"a.txt": "a\n"})
	commit, dir := f.build(f.stepOf(repo.Merge, "feature")).Steps[0].Commit, f.mirrorDir()
	equal(t, f.prune(), Pruned{})

	f.age()
	equal(t, f.prune(), Pruned{Removed: 1})
	equal(t, exists(dir), false)
	equal(t, f.build(f.stepOf(repo.Merge, "feature")).Steps[0].Commit, commit)
}

func TestACollectionHoldsUpABuildButNoLanding(t *testing.T) {
	f := setup(t)
	landing := f.candidate()
	_, end := f.client.mirrors[f.mirrorDir()].use.beginCollection(nil)
	defer end()

	push, err := f.client.Land(t.Context(), f.spec, landing)
	noError(t, err)
	equal(t, push.Outcome, repo.PushAccepted)
	equal(t, f.inspect(landing.Commit).Landed, true)
	f.revoke()

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := f.client.Build(ended, f.spec, repo.Recipe{Base: landing.Commit, Onto: landing.Commit}); err == nil || !strings.Contains(err.Error(), "pruned") {
		t.Errorf("a build got %v, want it to have waited", err)
	}
}
