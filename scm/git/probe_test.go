package git

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/internal/gittest"
)

func TestEverySpellingOfAURLHasOneIdentity(t *testing.T) {
	t.Parallel()
	for want, urls := range map[string][]string{
		"example.com/org/app": {
			"https://example.com/org/app.git", "HTTPS://me@Example.COM:443/org/app/", "git@example.com:org/app.git",
			"ssh://git@example.com:22/org/app", "git://example.com/org//app.git/", "example.com:/org/app", "http://example.com/org/%61pp",
		},
		"example.com:2222/app": {"ssh://git@example.com:2222/app.git"},
		"[::1]/app":            {"ssh://[::1]/app", "git@[::1]:app", "https://[::1]:443/app"},
	} {
		for _, url := range urls {
			where, err := parseLocation(url)
			noError(t, err)
			equal(t, where.identity(), want)
		}
	}
}

func TestBadURLsAreRefusedWithoutRepeatingThem(t *testing.T) {
	t.Parallel()
	for url, cause := range map[string]string{
		"":                                    "is empty",
		"../hunter2":                          "relative path",
		"~/hunter2":                           "relative path",
		"ext::hunter2":                        "ext:: is not allowed",
		"fd::3":                               "fd:: is not allowed",
		"ftp://example.com/hunter2":           "ftp:// is not allowed",
		"--hunter2":                           "starts with a dash",
		"ssh://-hunter2/app":                  "no valid host",
		"https://*.example.com/hunter2":       "no valid host",
		"git@example.com:-hunter2":            "starts with a dash",
		"https://me:hunter2@example.com/app":  "as a secret",
		"https://me:hunter2/x@example.com/a":  "malformed",
		"me:hunter2@example.com:app":          "as a secret",
		"https://ghp_hunter2@example.com/app": "as a secret",
		"https://example.com/a?token=hunter2": "query",
		"/srv/hunter2\n":                      "control character",
		"file://hunter2/app":                  "absolute path",
	} {
		_, err := parseLocation(url)
		if shown := failsWith(t, err, fault.InvalidArgument, cause); strings.Contains(shown, "hunter2") {
			t.Errorf("%q repeats the URL", shown)
		}
	}
}

func TestProbeIdentifiesALocalRepositoryAndLeavesNothing(t *testing.T) {
	f := setup(t)
	link := filepath.Join(t.TempDir(), "a link")
	noError(t, os.Symlink(f.Path, link))
	bare := strings.TrimSuffix(f.Path, ".git")
	for _, f.spec.URL = range []string{f.Path, f.Path + "/", "file://" + f.Path, bare, link} {
		probe, err := f.client.Probe(t.Context(), f.spec)
		noError(t, err)
		equal(t, probe, repo.Probe{Identity: "localhost" + bare, Head: f.Head()})
	}
	equal(t, len(entriesOf(f.client.dir)), 0)
	equal(t, f.Refs("refs/"), []string{"refs/heads/trunk"})
}

func TestProbeNamesWhatIsWrongWithTheTarget(t *testing.T) {
	f := setup(t)
	f.Branch("release", "trunk", nil)
	f.spec.Target = "master"
	failsWith(t, f.probeError(), fault.NotFound, `no branch "master"`, "release, trunk", "default branch is trunk")
	for _, f.spec.Target = range []string{"", "-x", "a..b", "HEAD", "refs/heads/trunk", "interlock", "interlock/q"} {
		failsWith(t, f.probeError(), fault.InvalidArgument, "target")
	}
	f.spec.Target = "trunk"
	f.Branch("interlock", "trunk", nil)
	failsWith(t, f.probeError(), fault.FailedPrecondition, "branch named interlock")
}

func TestProbeNamesWhatIsWrongWithTheRepository(t *testing.T) {
	f := setup(t)
	f.Commit("trunk", files{"a": "1"})
	dir := t.TempDir()
	gittest.Git(t, dir, "clone", "--bare", "--depth=1", "file://"+f.Path, "shallow")
	gittest.Git(t, dir, "init", "--object-format=sha256", "--initial-branch=trunk", "sha256")
	gittest.Git(t, dir, "-C", "sha256", "commit", "--allow-empty", "-m", "First")
	for _, c := range []struct {
		url   string
		code  fault.Code
		cause string
	}{
		{dir, fault.NotFound, "no git repository"},
		{dir + "/absent", fault.NotFound, "no git repository"},
		{gittest.NewEmptyRemote(t, "trunk").Path, fault.FailedPrecondition, "is empty"},
		{dir + "/shallow", fault.FailedPrecondition, "--unshallow"},
		{dir + "/sha256", fault.FailedPrecondition, "SHA-256"},
	} {
		f.spec.URL = c.url
		failsWith(t, f.probeError(), c.code, c.cause)
	}
	equal(t, len(entriesOf(f.client.dir)), 0)

	// A repository can become shallow later, and must never be half mirrored.
	f.spec.URL = dir + "/shallow"
	for range 2 {
		_, _, err := f.client.Resolve(t.Context(), f.spec, nil)
		failsWith(t, err, fault.FailedPrecondition, "shallow")
	}
}

func TestProbeSaysHowToMendACheckedOutTarget(t *testing.T) {
	f := setup(t)
	f.spec.URL = t.TempDir()
	gittest.Git(t, f.spec.URL, "clone", f.Path, ".")
	failsWith(t, f.probeError(), fault.FailedPrecondition, "trunk is checked out", "receive.denyCurrentBranch updateInstead")

	gittest.Git(t, f.spec.URL, "checkout", "--detach")
	noError(t, f.probeError())

	gittest.Git(t, f.spec.URL, "checkout", "trunk")
	gittest.Git(t, f.spec.URL, "config", "receive.denyCurrentBranch", "updateInstead")
	noError(t, f.probeError())
	f.Branch("feature", "trunk", files{"feature.txt": "new\n"})
	gittest.Git(t, f.spec.URL, "fetch")
	commit := f.build(f.stepOf(repo.Merge, "feature")).Steps[0].Commit
	equal(t, f.land(repo.Landing{Expected: f.Head(), Commit: commit}).Outcome, repo.PushAccepted)
	equal(t, readFile(t, f.spec.URL, "feature.txt"), "new\n")
}

func TestARepositoryOfAnotherUserIsRefusedClearly(t *testing.T) {
	f := setup(t)
	// Only root could give the folder away, so use git's own switch for testing this.
	f.client.env = append(f.client.env, "GIT_TEST_ASSUME_DIFFERENT_OWNER=1")
	failsWith(t, f.probeError(), fault.PermissionDenied, "belongs to another user")
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	noError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func TestARemoteThatNeverAnswersIsUnavailable(t *testing.T) {
	f := setup(t)
	f.client.limits.answer, f.client.limits.silence = 100*time.Millisecond, 100*time.Millisecond
	silent := listen(t)
	for _, scheme := range []string{"http", "git"} {
		f.spec.URL = scheme + "://" + silent.Addr().String() + "/app.git"
		failsWith(t, f.probeError(), fault.Unavailable, "did not answer")
		_, err := f.client.ChangedPaths(t.Context(), f.spec, f.Head(), f.Head())
		failsWith(t, err, fault.Unavailable, "did not answer")
	}
}
