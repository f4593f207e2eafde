package git

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/internal/gittest"
)

func (f *fixture) resolveError(names ...string) error {
	_, _, err := f.client.Resolve(f.t.Context(), f.spec, names)
	return err
}

// grow adds empty commits to the target's history under a branch's name, which is quicker in one go.
func (f *fixture) grow(branch string, commits int) {
	commit := "commit refs/heads/" + branch + "\ncommitter A <a@example.com> 1800000000 +0000\ndata 0\n"
	f.GitWithInput(commit+"from "+string(f.Head())+"\n"+strings.Repeat(commit, commits-1), "fast-import", "--quiet")
}

func TestResolveTakesBranchesRefsTagsAndCommits(t *testing.T) {
	f := setup(t)
	first := f.Branch("fix/é", "trunk", files{"a": "1"})
	second := f.Commit("fix/é", files{"a": "2"}, gittest.Message("Fix \x1b[31mit\n\nBody"), gittest.Author("Bo", "bo@example.com"))
	f.Git("tag", "-a", "-m", "Release", "v1", string(first))
	f.Git("tag", "fix/é", string(first))
	pull := f.Branch("pull", "trunk", files{"b": "1"})
	f.SetRef("refs/pull/7/head", "pull")
	f.DeleteBranch("pull")

	changes := f.resolve("fix/é", "refs/heads/fix/é", "v1", "refs/pull/7/head", strings.ToUpper(string(first[:7])), string(second), string(pull[:9]))
	equal(t, changes[0], repo.Change{
		Name: "fix/é", Ref: "refs/heads/fix/é", Revision: second, Commits: []repo.CommitID{second, first},
		Title: "Fix  [31mit", Author: repo.Person{Name: "Bo", Email: "bo@example.com"},
	})
	equal(t, changes[1], changes[0])
	for i, want := range []repo.Change{
		{Name: "refs/tags/v1", Ref: "refs/tags/v1", Revision: first},
		{Name: "refs/pull/7/head", Ref: "refs/pull/7/head", Revision: pull},
		{Name: string(first), Revision: first},
		{Name: string(second), Revision: second},
		{Name: string(pull), Revision: pull},
	} {
		got := changes[i+2]
		equal(t, repo.Change{Name: got.Name, Ref: got.Ref, Revision: got.Revision}, want)
	}

	lookAlike := f.Branch(string(first[:8]), "trunk", files{"c": "1"})
	equal(t, f.resolve(string(first[:8]))[0].Revision, lookAlike)
}

func TestResolveReadsTheRemoteAsItIsNow(t *testing.T) {
	f := setup(t)
	old := f.Branch("feature", "trunk", files{"a": "1"}, gittest.Message(strings.Repeat("é", 150)))
	equal(t, f.resolve("feature")[0].Title, strings.Repeat("é", 100))
	amended := f.Amend("feature", files{"b": "2"})
	equal(t, f.Paths("feature"), []string{"README.md", "a", "b"})
	equal(t, f.resolve("feature")[0].Commits, []repo.CommitID{amended})

	// The mirror has both of these, but the remote offers neither as a change.
	failsWith(t, f.resolveError(string(old)), fault.NotFound, string(old))
	failsWith(t, f.resolveError(f.built(f.stepOf(repo.Merge, "feature"))), fault.NotFound)

	f.SetRef("refs/heads/trunk", "feature")
	equal(t, len(f.resolve("feature")[0].Commits), 0)
	f.DeleteBranch("trunk")
	failsWith(t, f.resolveError("feature"), fault.FailedPrecondition, "no longer has the target")
}

func TestResolveNamesTheChangeAtFault(t *testing.T) {
	f := setup(t)
	f.Branch("feature", "trunk", files{"a": "1"})
	f.Commit("orphan", files{"b": "1"})
	f.Git("tag", "a-tree", "trunk^{tree}")
	f.grow("huge", repo.MaxCommitsPerChange+1)
	f.SetRef("refs/heads/largest", "huge~1")

	for _, name := range []string{
		"trunk~1", "-x", "a..b", "caf\xe9", "", "a b", "HEAD", "feature:x", "f*", "trunk", "refs/heads/trunk", candidateBranch, permitRef,
	} {
		failsWith(t, f.resolveError("feature", name), fault.InvalidArgument, fmt.Sprintf("%q", name))
	}
	for _, name := range []string{"featrue", "origin/feature", "Feature"} {
		failsWith(t, f.resolveError(name), fault.NotFound, name, "did you mean feature?")
	}
	failsWith(t, f.resolveError(string(f.Head()[:6])), fault.NotFound, "at least 7")
	failsWith(t, f.resolveError("a-tree"), fault.InvalidArgument, "a-tree", "not a commit")
	failsWith(t, f.resolveError("feature", "orphan"), fault.FailedPrecondition, `"orphan" has no history in common`)
	failsWith(t, f.resolveError("huge"), fault.ResourceExhausted, `"huge" has 5001 commits`)
	equal(t, len(f.resolve("largest")[0].Commits), repo.MaxCommitsPerChange)
}

func TestResolveRefusesAnAmbiguousPrefix(t *testing.T) {
	t.Parallel()
	finder := &changeFinder{commits: []repo.CommitID{"abcdef01", "abcdef02", "abcdef12"}}
	_, err := finder.find(t.Context(), "abcdef0")
	failsWith(t, err, fault.InvalidArgument, "start of 2 commit ids")
}

func TestResolveSpendsNoMoreProcessesOnManyNames(t *testing.T) {
	f := setup(t)
	f.grow("line", 250)
	var names []string
	var creations strings.Builder
	for i := range 250 {
		names = append(names, fmt.Sprint("b", i))
		fmt.Fprintf(&creations, "create refs/heads/b%d line~%d\n", i, i)
	}
	f.GitWithInput(creations.String(), "update-ref", "--stdin")
	calls := f.recordGit()
	f.resolve("b249")
	forOne := len(calls())
	for i, change := range f.resolve(names...) {
		equal(t, len(change.Commits), 250-i)
	}
	equal(t, len(calls()), forOne)
}

func TestBackdatedLandingsDoNotMakeTheTargetsCommitsLookNew(t *testing.T) {
	f := setup(t)
	day := func(n int) gittest.Option { return gittest.At(admitted.AddDate(0, 0, n)) }
	f.Branch("side", "trunk", nil, day(2))
	f.Commit("trunk", files{"direct": "1"}, day(5))
	own := f.Branch("feature", "trunk", files{"a": "1"}, day(6))
	for range 10 {
		f.Commit("trunk", nil, day(1))
	}
	f.Commit("trunk", nil, day(1), gittest.Merging("side"))
	equal(t, f.resolve("feature")[0].Commits, []repo.CommitID{own})
}

func TestReadRefsMatchesWholeNamesAmongManyRefs(t *testing.T) {
	f := setup(t)
	head := f.Head()
	f.Branch("x/refs/heads/absent", "trunk", nil)
	f.Git("tag", "-a", "-m", "Release", "v1", "trunk")
	asked := []string{"refs/heads/absent", "trunk", "refs/tags/v1"}
	want := map[string]repo.CommitID{"refs/tags/v1": head}
	var packed strings.Builder
	for i := range 10_000 {
		ref := fmt.Sprintf("refs/pull/%d/head", i)
		asked, want[ref] = append(asked, ref), head
		fmt.Fprintf(&packed, "%s %s\n", head, ref)
	}
	writeFile(t, f.Path+"/packed-refs", packed.String())
	calls := f.recordGit()
	got, err := f.client.ReadRefs(t.Context(), f.spec, asked)
	noError(t, err)
	equal(t, got, want)
	equal(t, len(calls()), 1)
}

func TestAncestry(t *testing.T) {
	f := setup(t)
	root := f.Head()
	side := f.Branch("side", "trunk", nil)
	unmerged := f.Branch("unmerged", "trunk", nil)
	f.Commit("trunk", nil, gittest.At(time.Unix(1, 0)))
	head := f.Commit("trunk", nil, gittest.Merging("side"))
	f.resolve("unmerged")
	for commit, want := range map[repo.CommitID]repo.Ancestry{
		head: repo.FirstParent, root: repo.FirstParent, side: repo.Merged, unmerged: repo.Absent, nobodysCommit: repo.Absent,
	} {
		for _, client := range []*Client{f.client, f.replica().client} {
			got, err := client.Ancestry(t.Context(), f.spec, commit, head)
			noError(t, err)
			equal(t, got, want)
		}
	}
	_, err := f.client.Ancestry(t.Context(), f.spec, "--all", head)
	failsWith(t, err, fault.InvalidArgument, "full commit id")
}
