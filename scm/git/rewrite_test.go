package git

import (
	"fmt"
	"testing"

	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/internal/gittest"
)

const (
	latin1Author = "author Ren\xe9 Jr. <rene@example.com> 1500000000 -0730\n"
	latin1Body   = "encoding ISO-8859-1\n\n\nCaf\xe9  \n\n\n# no newline [skip ci]"
)

// signedLatin1 makes a branch whose commit has everything that git's porcelain would tidy or drop.
func (f *fixture) signedLatin1(branch string) repo.CommitID {
	f.Branch(branch, "trunk", files{"a": "1"})
	object := fmt.Sprintf("tree %s\nparent %s\n%scommitter C <c@example.com> 1500000001 +0000\n"+
		"gpgsig -----BEGIN PGP SIGNATURE-----\n \n author nobody\n -----END PGP SIGNATURE-----\n%s", f.Tree(branch), f.Head(), latin1Author, latin1Body)
	f.SetRef(repo.BranchRef(branch), f.GitWithInput(object, "hash-object", "-t", "commit", "-w", "--stdin"))
	return f.Ref(branch)
}

func TestRebaseKeepsEachCommitByteForByte(t *testing.T) {
	f := setup(t)
	signed := f.signedLatin1("feature")
	equal(t, f.built(f.stepOf(repo.Rebase, "feature")), string(signed))

	f.Commit("trunk", files{"b": "1"})
	commit := f.built(f.stepOf(repo.Rebase, "feature"))
	equal(t, f.Git("cat-file", "commit", commit), fmt.Sprintf("tree %s\nparent %s\n%scommitter Interlock <interlock@localhost> %d +0000\n%s",
		f.Tree(commit), f.Head(), latin1Author, admitted.Unix(), latin1Body))
	equal(t, f.Paths(commit), []string{"README.md", "a", "b"})
}

func TestOtherEncodingsAreConvertedForTitlesAndSquashes(t *testing.T) {
	f := setup(t)
	f.signedLatin1("feature")
	change := f.resolve("feature")[0]
	equal(t, change.Title+" by "+change.Author.Name, "Café by René Jr.")
	equal(t, f.Show(f.built(f.stepOf(repo.Squash, "feature")), "%an|%ai|%e|%B"), "René Jr.|2017-07-13 19:10:00 -0730||Café  \n\n\n# no newline\n")
}

func TestRebaseDropsOnlyCommitsThatBecameEmpty(t *testing.T) {
	f := setup(t)
	f.Branch("feature", "trunk", files{"a": "picked\n"}, gittest.Message("Picked"))
	f.Commit("feature", nil, gittest.Message("Empty"))
	f.Commit("feature", files{"a": "edited\n"}, gittest.Message("Edit"))
	f.Commit("trunk", files{"a": "picked\n", "b": "1"}, gittest.Message("Direct"))
	commit := f.built(f.stepOf(repo.Rebase, "feature"))
	equal(t, f.Log(commit), []string{"Edit", "Empty", "Direct", "Initial commit"})
	equal(t, f.File(commit, "a"), "edited\n")
}

func TestRebaseFlattensMergesUnlessThatLosesContent(t *testing.T) {
	f := setup(t)
	f.Branch("side", "trunk", files{"side": "1"}, gittest.Message("Side"))
	f.Commit("imported", files{"imported": "1"}, gittest.Message("Imported"))
	f.Branch("start", "trunk", files{"a": "1"}, gittest.Message("Start"))
	f.Branch("clash", "trunk", files{"b": "mine"})
	f.Commit("trunk", files{"b": "1"}, gittest.Message("Direct"))

	f.Branch("clean", "start", files{"side": "1"}, gittest.Merging("side"))
	f.Commit("clean", files{"b": "1"}, gittest.Merging("trunk"))
	f.Commit("clean", files{"imported": "1"}, gittest.Merging("imported"))
	commit := f.built(f.stepOf(repo.Rebase, "clean"))
	equal(t, f.Log(commit), []string{"Imported", "Side", "Start", "Direct", "Initial commit"})
	equal(t, f.Tree(commit), f.Tree("clean"))

	f.Branch("edited", "start", files{"b": "1", "only-in-merge": "1"}, gittest.Merging("trunk"))
	f.Branch("resolved", "clash", files{"b": "both"}, gittest.Merging("trunk"))
	for _, branch := range []string{"edited", "resolved"} {
		mentions(t, f.stopped(repo.Unsuitable, f.stepOf(repo.Rebase, branch)).Detail, "would lose")
		equal(t, f.Tree(f.built(f.stepOf(repo.Squash, branch))), f.Tree(branch))
	}
}

func TestACherryPickedCommitDoesNotHideAMergesEdit(t *testing.T) {
	f := setup(t)
	f.Branch("feature", "trunk", files{"first": "1"})
	f.Commit("trunk", files{"first": "1"})
	f.Commit("feature", files{"only-in-merge": "1"}, gittest.Merging("trunk"))
	f.Commit("feature", files{"a": "picked"})
	f.Commit("feature", files{"a": "edited"})
	f.Commit("trunk", files{"a": "picked"})
	equal(t, f.stopped(repo.Conflict, f.stepOf(repo.Rebase, "feature")).Paths, []string{"a"})
}

func TestRebaseNeverDiffersSilentlyFromAMerge(t *testing.T) {
	f := setup(t)
	f.Commit("trunk", files{"a": "0"})
	f.Branch("undoes", "trunk", files{"a": "1"})
	f.Commit("undoes", files{"a": "0", "b": "1"})
	detour := f.Branch("detours", "trunk", files{"a": "2"})
	f.Commit("detours", files{"a": "0", "b": "1"})
	f.Commit("trunk", files{"a": "1"})

	mentions(t, f.stopped(repo.Unsuitable, f.stepOf(repo.Rebase, "undoes")).Detail, "other content")
	obstacle := f.stopped(repo.Conflict, f.stepOf(repo.Rebase, "detours"))
	equal(t, obstacle.Paths, []string{"a"})
	mentions(t, obstacle.Detail, detour.Short())
}

func TestSquashKeepsEveryAuthorMessageAndTrailer(t *testing.T) {
	f := setup(t)
	const signOff = "Signed-off-by: Bo <bo@example.com>"
	bo := gittest.Author("Bo", "bo@example.com")
	first := f.Branch("feature", "trunk", files{"a": "1"}, bo, gittest.Message("Add a\n\nBecause.\n\n"+signOff))
	f.Commit("trunk", files{"b": "1"})
	f.Commit("feature", files{"b": "1"}, gittest.Merging("trunk"), gittest.Author("Merger", "merger@example.com"))
	f.Commit("feature", files{"a": "2"}, bo, gittest.Message("Fix a [ci skip]\n\nFixes: a long\n  story\n"+signOff+"\nCo-authored-by: Cy <CY@example.com>"))
	f.Commit("feature", files{"a": "3"}, gittest.Author("cy", "cy@example.com"), gittest.Message("Polish\n\nSee: this\nand that"))
	f.Commit("feature", files{"a": "4"}, gittest.Author("bot", "bot@example.com"), gittest.Message("fmt: run it"))

	commit := f.built(f.stepOf(repo.Squash, "feature"))
	equal(t, f.Show(commit, "%P"), string(f.Head()))
	equal(t, f.Show(commit, "%an <%ae> %ai"), f.Show(string(first), "%an <%ae> %ai"))
	equal(t, f.Show(commit, "%B"), `Add a

Because.

* Fix a

* Polish

See: this
and that

* fmt: run it

Signed-off-by: Bo <bo@example.com>
Fixes: a long
  story
Co-authored-by: Cy <CY@example.com>
Co-authored-by: bot <bot@example.com>
`)
}

func TestSkipMarkersAreStripped(t *testing.T) {
	t.Parallel()
	for message, want := range map[string]string{
		"[skip ci] Fix [no ci] it [ACTIONS SKIP]": "Fix it\n",
		"Fix [skip actions]\n\nskip-checks:true":  "Fix\n",
		"Fix [skip[ci skip] ci]":                  "Fix\n",
		"Fix\n\nskip-checks: true\nAcked-by: Bo":  "Fix\n\nAcked-by: Bo\n",
		"Say skip ci [now]":                       "Say skip ci [now]\n",
		"[skip ci]":                               "Fallback\n",
	} {
		equal(t, finishMessage(message, "Fallback"), want)
	}
}
