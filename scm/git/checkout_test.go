package git

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/internal/gittest"
)

const lfsAttributes = "*.bin filter=lfs diff=lfs merge=lfs -text\n"

func (f *fixture) checkout(commit repo.CommitID) (string, error) {
	dir := f.t.TempDir()
	return dir, f.client.Checkout(f.t.Context(), f.spec, commit, dir)
}

func (f *fixture) cleanCheckout(commit repo.CommitID) string {
	f.t.Helper()
	dir, err := f.checkout(commit)
	noError(f.t, err)
	equal(f.t, gittest.Git(f.t, dir, "status", "--porcelain", "--branch"), "## HEAD (no branch)")
	equal(f.t, gittest.Git(f.t, dir, "rev-parse", "HEAD"), string(commit))
	return dir
}

func withSubmodule(path, url string, commit repo.CommitID) files {
	return files{
		".gitmodules": fmt.Sprintf("[submodule \"the.%[1]s\"]\n\tpath = %[1]s\n\turl = %[2]s\n", path, url),
		path:          gittest.Submodule(commit),
	}
}

func relativeURL(t *testing.T, from, to *gittest.Remote) string {
	t.Helper()
	url, err := filepath.Rel(from.Path, to.Path)
	noError(t, err)
	return url
}

func lfsFile(content string) (oid, pointer string) {
	oid = fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
	return oid, fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n", oid, len(content))
}

func TestACheckCannotAlterTheMirror(t *testing.T) {
	f := setup(t)
	f.Commit("trunk", files{"run": gittest.Executable("#!/bin/sh\n")})
	commit := f.unpublished().Commit
	calls := f.recordGit()
	dir := f.cleanCheckout(commit)
	if used := strings.Join(calls(), "\n"); containsAny(used, "lfs", "config", "fetch") {
		t.Errorf("a plain tree cost extra:\n%s", used)
	}
	equal(t, gittest.Git(t, dir, "diff", "--name-only", string(f.Head())), "feature.txt")
	equal(t, gittest.Git(t, dir, "rev-list", "--count", "HEAD"), "4")
	equal(t, gittest.Git(t, dir, "remote"), "")

	state := func() string {
		return gittest.Git(t, f.mirrorDir(), "cat-file", "--batch-all-objects", "--batch-check") +
			gittest.Git(t, f.mirrorDir(), "for-each-ref") + readFile(t, f.mirrorDir(), "config")
	}
	before := state()
	for _, line := range []string{
		"commit --allow-empty -m More", "tag v1", "config core.bare false", "checkout --orphan new", "tag -d v1",
		"reflog expire --expire=now --all", "gc --prune=now",
	} {
		gittest.Git(t, dir, strings.Fields(line)...)
	}
	equal(t, state(), before)
	failsWith(t, f.client.Checkout(t.Context(), f.spec, commit, dir), fault.FailedPrecondition, "not empty")
}

func TestCheckoutFailsWhenAFileCannotBeWritten(t *testing.T) {
	f := setup(t)
	_, err := f.checkout(f.Commit("trunk", files{strings.Repeat("n", 300): "1"}))
	failsWith(t, err, fault.FailedPrecondition, "cannot check out")
}

func TestCheckoutResolvesPinnedSubmodulesRecursively(t *testing.T) {
	f := setup(t)
	lib, inner := gittest.NewRemote(t), gittest.NewRemote(t)
	pinned := lib.Commit("main", withSubmodule("inner", inner.Path, inner.Commit("main", files{"a": "pinned"})))
	inner.Commit("main", files{"a": "later"})
	dir := f.cleanCheckout(f.Commit("trunk", withSubmodule("vendor/my lib", relativeURL(t, f.Remote, lib), pinned)))
	equal(t, readFile(t, dir, "vendor/my lib/inner/a"), "pinned")
	mentions(t, gittest.Git(t, dir, "submodule", "status", "--recursive"), " "+string(pinned)+" vendor/my lib", "vendor/my lib/inner")

	_, err := f.checkout(f.Commit("trunk", files{"vendor/my lib": gittest.Submodule(nobodysCommit)}))
	failsWith(t, err, fault.FailedPrecondition, `submodule "vendor/my lib"`, string(nobodysCommit))
	equal(t, errors.Is(err, repo.ErrMissingCommit), false)
	f.cleanCheckout(f.Commit("trunk", files{".gitmodules": f.File("trunk", ".gitmodules") + "\tupdate = none\n"}))
	_, err = f.checkout(f.Commit("trunk", files{".gitmodules": gittest.Deleted}))
	failsWith(t, err, fault.FailedPrecondition, `submodule "vendor/my lib"`, "no URL")
}

func TestSubmodulesGetTheCredentialOnlyOnTheRemotesHost(t *testing.T) {
	f := setup(t)
	f.overHTTPS(gitBackend(t))
	lib := gittest.NewRemote(t)
	dir := f.cleanCheckout(f.Commit("trunk", withSubmodule("lib", relativeURL(t, f.Remote, lib), lib.Head())))
	equal(t, readFile(t, dir, "lib/README.md"), lib.File("main", "README.md"))
	holdsNowhere(t, dir, token)

	other, requests, credentials := f.bystander()
	for url, cause := range map[string]string{
		other.URL + lib.Path: "needs a credential",
		lib.Path:             "only a local repository",
		"file://" + lib.Path: "only a local repository",
		"ext::true":          "not allowed",
	} {
		_, err := f.checkout(f.Commit("trunk", withSubmodule("lib", url, lib.Head())))
		failsWith(t, err, fault.FailedPrecondition, `submodule "lib"`, cause)
	}
	equal(t, requests.Load() > 0, true)
	equal(t, credentials.Load(), 0)
}

func TestSubmodulesSignInAsTheirParentDoesOnAForge(t *testing.T) {
	f := setup(t)
	f.overHTTPS(gitBackend(t))
	f.spec.Forge, f.secrets["forge"] = "GITHUB", "an app's id\nand its key"
	f.client.forgeCredential = func(context.Context, repo.Remote) (forge.GitCredential, error) {
		return forge.GitCredential{User: "app", Password: token}, nil
	}
	lib := gittest.NewRemote(t)
	dir := f.cleanCheckout(f.Commit("trunk", withSubmodule("lib", relativeURL(t, f.Remote, lib), lib.Head())))
	equal(t, readFile(t, dir, "lib/README.md"), lib.File("main", "README.md"))
}

func TestCheckoutResolvesLFSFilesOrNamesThem(t *testing.T) {
	f := setup(t)
	oid, pointer := lfsFile("large content")
	writeFile(t, filepath.Join(f.Path, "lfs/objects", oid[:2], oid[2:4], oid), "large content")
	commit := f.Commit("trunk", files{"art/.gitattributes": lfsAttributes, "art/a b.bin": pointer, ".lfsconfig": "[lfs]\nfetchexclude = *\n"})
	equal(t, readFile(t, f.cleanCheckout(commit), "art/a b.bin"), "large content")

	_, lost := lfsFile("never uploaded")
	_, err := f.checkout(f.Commit("trunk", files{"art/lost.bin": lost}))
	failsWith(t, err, fault.FailedPrecondition, "LFS objects of art/lost.bin:")

	f.wrapGit(`[ "$1" != lfs ] || PATH=/nowhere`)
	_, err = f.checkout(commit)
	failsWith(t, err, fault.FailedPrecondition, "git-lfs is not installed", "art/a b.bin")
}

func TestLFSSignsInOverHTTPSAndKeepsWhatItFetched(t *testing.T) {
	f := setup(t)
	const content = "large content"
	oid, pointer := lfsFile(content)
	mux := http.NewServeMux()
	mux.Handle("/", gitBackend(t))
	mux.HandleFunc("/blob", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(content)) })
	mux.HandleFunc(f.Path+"/info/lfs/objects/batch", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/vnd.git-lfs+json")
		_, _ = fmt.Fprintf(w, `{"objects":[{"oid":%q,"size":%d,"actions":{"download":{"href":"https://%s/blob"}}}]}`, oid, len(content), r.Host)
	})
	server := f.overHTTPS(mux)
	commit := f.Commit("trunk", files{".gitattributes": lfsAttributes, "a.bin": pointer})
	dir := f.cleanCheckout(commit)
	equal(t, readFile(t, dir, "a.bin"), content)
	holdsNowhere(t, dir, token)
	holdsNowhere(t, f.client.dir, token)

	other, requests, credentials := f.bystander()
	_, unfetched := lfsFile("other content")
	_, err := f.checkout(f.Branch("diverts", "trunk", files{"b.bin": unfetched, ".lfsconfig": "[lfs]\nurl = " + other.URL + "/lfs\n"}))
	failsWith(t, err, fault.FailedPrecondition, "b.bin")
	equal(t, requests.Load() > 0, true)
	equal(t, credentials.Load(), 0)

	later := f.Commit("trunk", files{"b.bin": unfetched})
	f.resolve()
	server.Close()
	equal(t, readFile(t, f.cleanCheckout(commit), "a.bin"), content)
	_, err = f.checkout(later)
	failsWith(t, err, fault.Unavailable, "b.bin")
}
