package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/sourcegraph/conc"
	"github.com/sourcegraph/conc/pool"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/internal/gittest"
)

func TestADeletedMirrorIsMadeAgain(t *testing.T) {
	f := setup(t)
	landing := f.candidate()
	for _, lost := range []string{filepath.Join(f.mirrorDir(), "objects"), filepath.Join(f.mirrorDir(), "refs"), f.mirrorDir(), f.client.dir} {
		noError(t, os.RemoveAll(lost))
		equal(t, f.build(f.stepOf(repo.Merge, "feature")).Steps[0].Commit, landing.Commit)
	}
}

func TestACommandWhoseTimeRunsOutBeforeItStartsHasTimedOut(t *testing.T) {
	res, err := setup(t).client.run(t.Context(), command{args: []string{"version"}, limit: -time.Second})
	noError(t, err)
	equal(t, errors.Is(res.interrupted, errTimedOut), true)
}

func TestTenantsDoNotShareAMirror(t *testing.T) {
	f := setup(t)
	commit := f.unpublished().Commit
	f.spec.Tenant = "another"
	if _, err := f.client.ChangedPaths(t.Context(), f.spec, f.Head(), commit); !errors.Is(err, repo.ErrMissingCommit) {
		t.Fatalf("got %v, want a missing commit", err)
	}
}

func TestLeftoversOfAKilledGitDoNotWedgeAMirror(t *testing.T) {
	f := setup(t)
	dir := f.mirrorDir()
	leftovers := []string{
		"HEAD.lock", "config.lock", "packed-refs.lock", "shallow.lock", "gc.pid", "objects/maintenance.lock", "objects/pack/tmp_pack_1",
		"refs/seen/00",
	}
	for slot := range 256 {
		leftovers = append(leftovers, fmt.Sprintf("refs/seen/%02x.lock", slot))
	}
	for _, name := range leftovers {
		writeFile(t, filepath.Join(dir, name), "")
	}
	f.landsEndToEnd()
}

func TestUpkeepLosesNothingAndNeedsNoRemote(t *testing.T) {
	f := setup(t)
	f.Branch("feature", "trunk", files{"a": "1"})
	recipe := f.recipe(f.stepOf(repo.Squash, "feature"))
	build := f.build(recipe.Steps...)
	dir := f.mirrorDir()
	old, fresh := filepath.Join(dir, "objects/pack/tmp_pack_old"), filepath.Join(dir, "objects/pack/tmp_pack_fresh")
	writeFile(t, old, "")
	writeFile(t, fresh, "")
	noError(t, os.Chtimes(old, time.Time{}, time.Unix(1, 0)))

	// No ref leads to the pinned revision or the candidate any more.
	f.DeleteBranch("feature")
	noError(t, os.RemoveAll(filepath.Join(dir, "refs", "seen")))
	for i := range maxPacks {
		f.Commit("trunk", files{"count": fmt.Sprint(i)})
		f.resolve()
	}
	if packs, _ := filepath.Glob(filepath.Join(dir, "objects/pack/*.pack")); len(packs) >= maxPacks {
		t.Errorf("%d packs are left", len(packs))
	}
	equal(t, []bool{exists(old), exists(fresh)}, []bool{false, true})
	gittest.Git(t, dir, "gc", "--quiet")

	noError(t, os.RemoveAll(f.Path))
	paths, err := f.client.ChangedPaths(t.Context(), f.spec, recipe.Base, build.Steps[0].Commit)
	noError(t, err)
	equal(t, paths, []string{"a"})
	rebuilt, err := f.client.Build(t.Context(), f.spec, recipe)
	noError(t, err)
	equal(t, rebuilt, build)
}

func TestAFetchBringsOnlyWhatIsNew(t *testing.T) {
	f := setup(t)
	f.grow("long", 100)
	f.resolve("long")
	f.Commit("long", nil)
	f.resolve("long")
	mentions(t, gittest.Git(t, f.mirrorDir(), "count-objects", "-v"), "in-pack: 104\n")
}

func TestConcurrentFetchesAndBuildsShareAMirror(t *testing.T) {
	f := setup(t)
	second := f.replica()
	second.client.dir = f.client.dir
	workers := pool.New().WithErrors()
	for i := range 8 {
		name := fmt.Sprint("change-", i)
		f.Branch(name, "trunk", files{name: "1"})
		recipe := f.recipe(f.stepOf(repo.Squash, name))
		for _, client := range []*Client{f.client, second.client} {
			workers.Go(func() error {
				build, err := client.Build(t.Context(), f.spec, recipe)
				if err == nil && fmt.Sprint(build.Paths) != "["+name+"]" {
					return fmt.Errorf("%s built as %+v", name, build)
				}
				return err
			})
		}
	}
	noError(t, workers.Wait())
	gittest.Git(t, f.mirrorDir(), "fsck", "--strict")
}

func TestCancellingEndsEveryProcessThatGitStarted(t *testing.T) {
	f := setup(t)
	publication := f.unpublished()
	pipe := filepath.Join(t.TempDir(), "pipe")
	noError(t, syscall.Mkfifo(pipe, 0o600))
	f.Hook("pre-receive", fmt.Sprintf("trap '' TERM\nexec sleep 600 >'%s'", pipe))
	ctx, cancel := context.WithCancel(t.Context())
	var publisher conc.WaitGroup
	var failure error
	publisher.Go(func() { _, failure = f.client.Publish(ctx, f.spec, publication) })
	// Opening the pipe waits for the hook to start, and reading it for the hook to end.
	hook, err := os.Open(pipe)
	noError(t, err)
	cancel()
	_, err = io.ReadAll(hook)
	noError(t, errors.Join(err, hook.Close()))
	publisher.Wait()
	equal(t, fault.CodeOf(failure), fault.Cancelled)
}

func TestTheUsersEnvironmentHasNoEffect(t *testing.T) {
	plain := newFixture(t, gittest.NewRemoteOn(t, "trunk"))
	want := plain.unpublished().Commit

	home := t.TempDir()
	writeFile(t, filepath.Join(home, ".gitconfig"), "[url \"/nowhere\"]\ninsteadOf = /\n[core]\nhooksPath = /nowhere\n")
	for name, value := range map[string]string{
		"HOME": home, "GIT_CONFIG_GLOBAL": filepath.Join(home, ".gitconfig"), "GIT_DIR": home, "GIT_OBJECT_DIRECTORY": home,
		"GIT_COMMITTER_NAME": "Somebody", "GIT_NAMESPACE": "other", "TZ": "Asia/Tokyo", "DATABASE_PASSWORD": "hunter2", "SSL_CERT_FILE": "/ca.pem",
	} {
		t.Setenv(name, value)
	}
	t.Setenv("GIT_SSL_CAINFO", "")
	f := newFixture(t, gittest.NewRemoteOn(t, "trunk"))
	f.Hook("post-receive", `echo "$DATABASE_PASSWORD|$GIT_SSL_CAINFO" >seen`)
	equal(t, f.candidate().Commit, want)
	equal(t, readFile(t, f.Path, "seen"), "|/ca.pem\n")
}

func TestNewNeedsARecentGit(t *testing.T) {
	f := newFixture(t, gittest.NewRemote(t))
	f.wrapGit("echo 'git version 2.38.5 (Apple Git-1)'; exit")
	t.Setenv("PATH", filepath.Dir(f.client.program))
	_, err := New(Options{Dir: t.TempDir()})
	failsWith(t, err, fault.FailedPrecondition, "2.38 is too old", "2.39")
	t.Setenv("PATH", t.TempDir())
	_, err = New(Options{Dir: t.TempDir()})
	failsWith(t, err, fault.FailedPrecondition, "not installed")
}
