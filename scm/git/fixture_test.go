package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/internal/gittest"
)

type files = gittest.Files

const (
	candidateBranch = "interlock/q/1-1"
	permitRef       = "refs/interlock/permits/q/1-1"
	nobodysCommit   = repo.CommitID("1234567890123456789012345678901234567890")
)

var admitted = time.Date(2025, time.March, 1, 12, 0, 0, 0, time.UTC)

// vault holds the default tenant's secrets.
type vault map[string]string

func (v vault) Get(_ context.Context, tenant, name string) ([]byte, error) {
	if value, ok := v[name]; ok && tenant == "default" {
		return []byte(value), nil
	}
	return nil, fault.New(fault.NotFound, "there is no secret %q", name)
}

// fixture is a client and a remote, which it reaches as spec says.
type fixture struct {
	*gittest.Remote
	t       *testing.T
	client  *Client
	secrets vault
	spec    repo.Remote
}

// setup runs the test in parallel. The target is not called main, so that nothing can assume it is.
func setup(t *testing.T) *fixture {
	t.Helper()
	t.Parallel()
	return newFixture(t, gittest.NewRemoteOn(t, "trunk"))
}

func newFixture(t *testing.T, remote *gittest.Remote) *fixture {
	t.Helper()
	secrets := vault{}
	client, err := New(Options{Dir: filepath.Join(t.TempDir(), "it's 100% git"), Secrets: secrets})
	noError(t, err)
	client.env = append(client.env, "no_proxy=*", "NO_PROXY=*")
	return &fixture{Remote: remote, t: t, client: client, secrets: secrets, spec: remote.Spec()}
}

// replica is another client, with no mirror yet, of the same remote.
func (f *fixture) replica() *fixture { return newFixture(f.t, f.Remote) }

func (f *fixture) stepOf(strategy repo.Strategy, branch string, since ...repo.CommitID) repo.StepRecipe {
	return repo.StepRecipe{
		Change: branch, Revision: f.Ref(branch), Strategy: strategy, Since: since, Message: "Merge " + branch, At: admitted,
	}
}

func (f *fixture) recipe(steps ...repo.StepRecipe) repo.Recipe {
	head := f.Head()
	return repo.Recipe{Base: head, Onto: head, Steps: steps}
}

func (f *fixture) build(steps ...repo.StepRecipe) repo.Build {
	f.t.Helper()
	build, err := f.client.Build(f.t.Context(), f.spec, f.recipe(steps...))
	noError(f.t, err)
	return build
}

// built builds steps that have to succeed, and publishes the last commit so that the test can read it.
func (f *fixture) built(steps ...repo.StepRecipe) string {
	f.t.Helper()
	build := f.build(steps...)
	if build.Obstacle != nil {
		f.t.Fatalf("got obstacle %+v", *build.Obstacle)
	}
	last := build.Steps[len(build.Steps)-1]
	published := f.publish(repo.Publication{Commit: last.Commit, Branch: "interlock/q/" + string(last.Commit)})
	equal(f.t, published, repo.Published{})
	equal(f.t, last.Tree, f.Tree(string(last.Commit)))
	return string(last.Commit)
}

func (f *fixture) stopped(kind repo.ObstacleKind, steps ...repo.StepRecipe) repo.Obstacle {
	f.t.Helper()
	build := f.build(steps...)
	if build.Obstacle == nil || build.Obstacle.Kind != kind {
		f.t.Fatalf("got obstacle %+v, want %s", build.Obstacle, kind)
	}
	equal(f.t, len(build.Steps), len(steps)-1)
	equal(f.t, len(build.Paths), 0)
	return *build.Obstacle
}

func (f *fixture) publish(publication repo.Publication) repo.Published {
	f.t.Helper()
	published, err := f.client.Publish(f.t.Context(), f.spec, publication)
	noError(f.t, err)
	return published
}

// unpublished builds a merge of a new branch.
func (f *fixture) unpublished() repo.Publication {
	f.t.Helper()
	f.Branch("feature", f.Target, files{"feature.txt": "new\n"})
	commit := f.build(f.stepOf(repo.Merge, "feature")).Steps[0].Commit
	return repo.Publication{Commit: commit, Branch: candidateBranch, Permit: permitRef}
}

// candidate is published with its permit, and ready to land.
func (f *fixture) candidate() repo.Landing {
	f.t.Helper()
	publication := f.unpublished()
	equal(f.t, f.publish(publication), repo.Published{Permitted: true})
	return repo.Landing{Expected: f.Head(), Commit: publication.Commit, Permit: permitRef}
}

func (f *fixture) land(landing repo.Landing) repo.Push {
	f.t.Helper()
	push, err := f.client.Land(f.t.Context(), f.spec, landing)
	noError(f.t, err)
	return push
}

func (f *fixture) resolve(names ...string) []repo.Change {
	f.t.Helper()
	head, changes, err := f.client.Resolve(f.t.Context(), f.spec, names)
	noError(f.t, err)
	equal(f.t, head, f.Head())
	return changes
}

func (f *fixture) probeError() error {
	_, err := f.client.Probe(f.t.Context(), f.spec)
	return err
}

func (f *fixture) mirrorDir() string {
	f.t.Helper()
	m, err := f.client.open(f.t.Context(), f.spec)
	noError(f.t, err)
	return m.dir
}

// wrapGit runs a shell script before every git command of the client. The real program is $git.
func (f *fixture) wrapGit(script string) {
	f.t.Helper()
	wrapper := filepath.Join(f.t.TempDir(), "git")
	// A child of another parallel test could inherit our descriptor of the script, which could then not be run.
	blob := f.GitWithInput(fmt.Sprintf("#!/bin/sh\ngit='%s'\n%s\nexec \"$git\" \"$@\"\n", f.client.program, script), "hash-object", "-w", "--stdin")
	noError(f.t, os.Rename(filepath.Join(f.Path, f.Git("unpack-file", blob)), wrapper))
	noError(f.t, os.Chmod(wrapper, 0o700))
	f.client.program = wrapper
}

// recordGit returns a function that lists the arguments of each git command since it was last called.
func (f *fixture) recordGit() func() []string {
	f.t.Helper()
	log := filepath.Join(f.t.TempDir(), "log")
	f.wrapGit(fmt.Sprintf(`printf '%%s\n' "$*" >>'%s'`, log))
	return func() []string {
		calls := records(readFile(f.t, log), "\n")
		noError(f.t, os.Remove(log))
		return calls
	}
}

func readFile(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	noError(t, err)
	return string(content)
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	noError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	noError(t, os.WriteFile(path, []byte(content), 0o600))
}

// holdsNowhere fails if any file under dir has the text.
func holdsNowhere(t *testing.T, dir, text string) {
	t.Helper()
	noError(t, filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.Contains(readFile(t, path), text) {
			t.Errorf("%s holds %q", path, text)
		}
		return err
	}))
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("\n got %#v\nwant %#v", got, want)
	}
}

func mentions(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q does not mention %q", text, phrase)
		}
	}
}

// failsWith checks a fault's code, and what its message and hint say between them, which it returns.
func failsWith(t *testing.T, err error, code fault.Code, phrases ...string) string {
	t.Helper()
	known, ok := errors.AsType[*fault.Error](err)
	if !ok || known.Code != code {
		t.Fatalf("got error %#v (%v), want code %s", err, err, code)
	}
	shown := known.Message + "\n" + known.Hint
	mentions(t, shown, phrases...)
	return shown
}
