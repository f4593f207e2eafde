package git

import (
	"errors"
	"fmt"
	"testing"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/internal/gittest"
)

func (f *fixture) moveVerified(to, ours repo.CommitID) (refusal string) {
	f.t.Helper()
	refusal, err := f.client.MoveBranch(f.t.Context(), f.spec, repo.BranchMove{Branch: "verified", To: to, Ours: ours})
	noError(f.t, err)
	equal(f.t, f.Ref("verified") == to, refusal == "")
	return refusal
}

func TestABranchMovesForwardOrFromWhereWePutIt(t *testing.T) {
	f := setup(t)
	first := f.Head()
	second := f.Commit(f.Target, files{"a": "1"})
	equal(t, f.moveVerified(first, ""), "")
	equal(t, f.moveVerified(first, ""), "")
	equal(t, f.moveVerified(second, ""), "")

	amended := f.Amend(f.Target, files{"a": "2"})
	mentions(t, f.moveVerified(amended, first), "it is at "+second.Short())
	equal(t, f.moveVerified(amended, second), "")

	theirs := f.Commit("verified", files{"b": "1"})
	mentions(t, f.moveVerified(f.Commit(f.Target, files{"a": "3"}), amended), "it is at "+theirs.Short())
	equal(t, f.Ref("verified"), theirs)
}

func TestABranchThatCannotBeMoved(t *testing.T) {
	f := setup(t)
	for _, branch := range []string{f.Target, "a..b", ""} {
		_, err := f.client.MoveBranch(t.Context(), f.spec, repo.BranchMove{Branch: branch, To: f.Head()})
		failsWith(t, err, fault.InvalidArgument)
	}
	_, err := f.client.MoveBranch(t.Context(), f.spec, repo.BranchMove{Branch: "verified", To: nobodysCommit})
	equal(t, errors.Is(err, repo.ErrMissingCommit), true)
	f.Refuse("refs/heads/verified", "it is protected")
	mentions(t, f.moveVerified(f.Head(), ""), "it is protected")
}

func TestMovingABranchNeverOverwritesAPushMadeMeanwhile(t *testing.T) {
	f := setup(t)
	first := f.Head()
	equal(t, f.moveVerified(first, ""), "")
	theirs := f.Branch("theirs", f.Target, files{"b": "1"})
	f.wrapGit(fmt.Sprintf(`case " $* " in *" push "*) "$git" --git-dir='%s' update-ref refs/heads/verified %s;; esac`, f.Path, theirs))
	equal(t, f.moveVerified(f.Commit(f.Target, files{"a": "1"}), first) != "", true)
	equal(t, f.Ref("verified"), theirs)
}

func (f *fixture) revert(landed, over repo.CommitID) repo.Build {
	f.t.Helper()
	build, err := f.client.Revert(f.t.Context(), f.spec, f.Head(), repo.Reversal{Landed: landed, Over: over, Message: "Revert it\n"}, admitted)
	noError(f.t, err)
	return build
}

func TestARevertUndoesAWholeLandingAndNothingElse(t *testing.T) {
	for name, land := range map[string]func(*fixture) repo.CommitID{
		"several commits": func(f *fixture) repo.CommitID {
			f.Commit(f.Target, files{"a": "new\n"})
			return f.Commit(f.Target, files{"added": "1\n"})
		},
		"a merge": func(f *fixture) repo.CommitID {
			f.Branch("feature", f.Target, files{"a": "new\n", "added": "1\n"})
			return f.Commit(f.Target, files{"a": "new\n", "added": "1\n"}, gittest.Merging("feature"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := setup(t)
			over := f.Commit(f.Target, files{"a": "old\n"})
			landed := land(f)
			equal(t, f.revert(landed, over).Steps[0].Tree, f.Tree(string(over)))

			head := f.Commit(f.Target, files{"later": "1\n"})
			revert := f.revert(landed, over).Steps[0].Commit
			f.publish(repo.Publication{Commit: revert, Branch: candidateBranch})
			equal(t, f.Paths(candidateBranch), []string{"README.md", "a", "later"})
			equal(t, f.File(candidateBranch, "a"), "old\n")
			equal(t, f.Show(candidateBranch, "%P %s"), string(head)+" Revert it")
			equal(t, f.replica().revert(landed, over).Steps[0].Commit, revert)
		})
	}
}

func TestARevertThatCannotBeMade(t *testing.T) {
	f := setup(t)
	over := f.Commit(f.Target, files{"a": "old\n"})
	landed := f.Commit(f.Target, files{"a": "new\n"})
	f.Commit(f.Target, files{"a": "newer\n"})
	conflict := f.revert(landed, over).Obstacle
	equal(t, conflict.Kind, repo.Conflict)
	equal(t, conflict.Paths, []string{"a"})

	f.Commit(f.Target, files{"a": "old\n"})
	equal(t, f.revert(landed, over).Obstacle.Kind, repo.NothingToLand)
	f.Branch(f.Target, string(over), files{"a": "new\n"}, gittest.Message("Rewritten"))
	equal(t, f.revert(landed, over).Obstacle.Kind, repo.NothingToLand)
}

func TestWalksFollowFirstParents(t *testing.T) {
	f := setup(t)
	root := f.Head()
	side := f.Branch("side", f.Target, files{"side": "1"})
	a := f.Commit(f.Target, files{"a": "1"})
	merge := f.Commit(f.Target, files{"side": "1"}, gittest.Merging("side"), gittest.Message("Merge side\n\nMore."), gittest.At(admitted))
	top := f.Commit(f.Target, files{"a": "2"})
	for span, want := range map[[2]repo.CommitID]string{
		{root, top}: fmt.Sprint([]repo.CommitID{a, merge}, true), {merge, top}: "[] true", {top, top}: "[] true", {side, top}: "[] false", {top, a}: "[] false",
	} {
		between, reached, err := f.client.Between(t.Context(), f.spec, span[0], span[1])
		noError(t, err)
		equal(t, fmt.Sprint(between, reached), want)
	}

	commit, parent, err := f.replica().client.Describe(t.Context(), f.spec, merge)
	noError(t, err)
	equal(t, commit, repo.Commit{ID: merge, Tree: f.Tree(string(merge)), Title: "Merge side", Author: gittest.DefaultAuthor, CommittedAt: admitted, Merge: true})
	equal(t, parent, a)
	_, parent, err = f.client.Describe(t.Context(), f.spec, root)
	noError(t, err)
	equal(t, parent, "")
	_, _, err = f.client.Describe(t.Context(), f.spec, nobodysCommit)
	equal(t, errors.Is(err, repo.ErrMissingCommit), true)
}

func TestLinksLeaveOutWhatIsKnown(t *testing.T) {
	f := setup(t)
	root := f.Head()
	side := f.Branch("side", f.Target, files{"side": "1"})
	merge := f.Commit(f.Target, files{"side": "1"}, gittest.Merging("side"))
	all := []repo.Link{{Commit: root, Parents: []repo.CommitID{}}, {Commit: side, Parents: []repo.CommitID{root}}, {Commit: merge, Parents: []repo.CommitID{root, side}}}
	for known, want := range map[repo.CommitID][]repo.Link{"": all, nobodysCommit: all, root: all[1:], side: all[2:], merge: {}} {
		links, err := f.client.Links(t.Context(), f.spec, merge, known)
		noError(t, err)
		equal(t, links, want)
	}
	f.DeleteBranch(f.Target)
	_, err := f.client.Tip(t.Context(), f.spec)
	failsWith(t, err, fault.FailedPrecondition, "no branch trunk")
	equal(t, errors.Is(err, repo.ErrMissingTarget), true)
}
