package git

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/internal/gittest"
)

var rewriting = []repo.Strategy{repo.Merge, repo.Squash, repo.Rebase}

func TestMergeAlwaysMakesAMergeCommit(t *testing.T) {
	f := setup(t)
	revision := f.Branch("feature", "trunk", files{"a": "1"}, gittest.Author("Bo", "bo@example.com"))
	step := f.stepOf(repo.Merge, "feature")
	step.Message = "Merge feature [Skip CI]\n\nWhy\n\nskip-checks: true"
	equal(t, f.Show(f.built(step), "%P|%an <%ae> %at|%cn <%ce> %ct|%B"), fmt.Sprintf(
		"%s %s|Bo <bo@example.com> %[3]d|Interlock <interlock@localhost> %[3]d|Merge feature\n\nWhy\n", f.Head(), revision, admitted.Unix()))
}

func TestEveryReplicaBuildsTheSameCommitsAndPublishesNothing(t *testing.T) {
	f := setup(t)
	var steps []repo.StepRecipe
	for _, strategy := range rewriting {
		name := string(strategy)
		f.Branch(name, "trunk", files{name: "1"})
		f.Commit(name, files{name: "2"})
		steps = append(steps, f.stepOf(strategy, name))
	}
	refs := f.Refs("refs/")
	build := f.build(steps...)
	equal(t, build.Paths, []string{"MERGE", "REBASE", "SQUASH"})
	for i := range steps {
		steps[i].At = admitted.In(time.FixedZone("east", 5*60*60))
	}
	equal(t, f.replica().build(steps...), build)
	equal(t, f.Refs("refs/"), refs)

	onParent, err := f.client.Build(t.Context(), f.spec, repo.Recipe{Base: f.Head(), Onto: build.Steps[1].Commit, Steps: steps[2:]})
	noError(t, err)
	equal(t, onParent, repo.Build{Steps: build.Steps[2:], Paths: build.Paths})
}

func TestChangedPathsCountBothNamesOfARename(t *testing.T) {
	f := setup(t)
	base := f.Commit("trunk", files{"old/a": "content\n", "run": "x"})
	commit := f.Branch("feature", "trunk", files{
		"old/a": gittest.Deleted, "new/a\n\"b": "content\n", "run": gittest.Executable("x"), "lib": gittest.Submodule(nobodysCommit),
	})
	paths, err := f.client.ChangedPaths(t.Context(), f.spec, base, commit)
	noError(t, err)
	equal(t, paths, []string{"lib", "new/a\n\"b", "old/a", "run"})
}

func TestAConflictNamesEveryFile(t *testing.T) {
	f := setup(t)
	const odd, moved = "odd \"\n\xff", "a file that both sides move\n"
	pin := func(digit string) string { return gittest.Submodule(repo.CommitID(strings.Repeat(digit, 40))) }
	f.Commit("trunk", files{"edit": "0", "gone": "0", odd: "0", "moved": moved, "lib": pin("1"), "fine": "1\n2\n3\n4\n5\n"})
	f.Branch("first", "trunk", files{
		"edit": "1", "gone": gittest.Deleted, odd: "1", "moved": gittest.Deleted, "left": moved, "lib": pin("2"), "shape/a": "1",
		"fine": "one\n2\n3\n4\n5\n",
	})
	f.Branch("second", "trunk", files{
		"edit": "2", "gone": "2", odd: "2", "moved": gittest.Deleted, "right": moved, "lib": pin("3"), "shape": "2",
		"fine": "1\n2\n3\n4\nfive\n",
	})
	for _, strategy := range rewriting {
		obstacle := f.stopped(repo.Conflict, f.stepOf(strategy, "first"), f.stepOf(strategy, "second"))
		equal(t, obstacle.Paths, []string{"edit", "gone", "left", "lib", "moved", odd, "right", "shape"})
		mentions(t, obstacle.Detail, "second")
	}
}

func TestOnlyTheBasesAttributesCount(t *testing.T) {
	f := setup(t)
	const lines = "1\n2\n3\n4\n5\n"
	f.Commit("trunk", files{
		".gitattributes": "NEWS merge=union\n*.bin binary\n", "NEWS": "0\n", "a.bin": lines,
		"deep/er/.gitattributes": "/list merge=union\n", "deep/er/list": "0\n", "list": "0\n",
	})
	f.Branch("union", "trunk", files{"NEWS": "0\nb\n", "deep/er/list": "0\nb\n"})
	f.Branch("binary", "trunk", files{"a.bin": strings.Replace(lines, "5", "five", 1)})
	f.Branch("own", "trunk", files{".gitattributes": "* merge=union\n", "list": "0\nb\n"})
	f.Commit("trunk", files{"NEWS": "0\na\n", "deep/er/list": "0\na\n", "list": "0\na\n", "a.bin": strings.Replace(lines, "1", "one", 1)})
	for _, strategy := range rewriting {
		commit := f.built(f.stepOf(strategy, "union"))
		equal(t, f.File(commit, "NEWS"), "0\na\nb\n")
		equal(t, f.File(commit, "deep/er/list"), "0\na\nb\n")
		equal(t, f.stopped(repo.Conflict, f.stepOf(strategy, "binary")).Paths, []string{"a.bin"})
		equal(t, f.stopped(repo.Conflict, f.stepOf(strategy, "own")).Paths, []string{"list"})
	}
}

func TestNothingToLandAndUnrelatedHistory(t *testing.T) {
	f := setup(t)
	f.Branch("duplicate", "trunk", files{"a": "1"})
	f.Commit("trunk", files{"a": "1"})
	f.SetRef("refs/heads/landed", "trunk~1")
	f.Commit("orphan", files{"b": "1"})
	for _, strategy := range repo.Strategies() {
		f.stopped(repo.NothingToLand, f.stepOf(strategy, "landed"))
		mentions(t, f.stopped(repo.Unsuitable, f.stepOf(strategy, "orphan")).Detail, "no history in common")
	}
	f.stopped(repo.NothingToLand, f.stepOf(repo.Squash, "duplicate"))
	f.stopped(repo.NothingToLand, f.stepOf(repo.Rebase, "duplicate"))
}

func TestFastForwardNeedsTheHeadAsAFirstParent(t *testing.T) {
	f := setup(t)
	f.Branch("behind", "trunk", files{"a": "1"})
	f.Commit("trunk", files{"b": "1"})
	f.Branch("merged", "behind", files{"b": "1"}, gittest.Merging("trunk"))
	ahead := f.Branch("ahead", "trunk", files{"a": "1"}, gittest.Merging("behind"))
	equal(t, f.built(f.stepOf(repo.FastForward, "ahead")), string(ahead))
	mentions(t, f.stopped(repo.Unsuitable, f.stepOf(repo.FastForward, "behind")).Detail, "is behind")
	mentions(t, f.stopped(repo.Unsuitable, f.stepOf(repo.FastForward, "merged")).Detail, "second parent")
}

func TestAStackedChildAppliesOnlyItsOwnCommits(t *testing.T) {
	f := setup(t)
	f.Branch("parent", "trunk", files{"a": "draft\n"})
	parent := f.Commit("parent", files{"a": "parent\n"})
	child := f.Branch("child", "parent", files{"a": "child\n"}, gittest.Author("Bo", "bo@example.com"))
	f.Commit("trunk", files{"b": "1\n"})
	// The grandchild merged the target, which then changed the same line again.
	f.Branch("grandchild", "child", files{"b": "1\n"}, gittest.Merging("trunk"))
	f.Commit("grandchild", files{"a": "grandchild\n"})
	f.Commit("trunk", files{"b": "2\n"})

	for _, strategy := range rewriting {
		steps := []repo.StepRecipe{f.stepOf(repo.Squash, "parent"), f.stepOf(strategy, "child")}
		f.stopped(repo.Conflict, steps...)
		steps[1] = f.stepOf(strategy, "child", parent)
		commit := f.built(append(steps, f.stepOf(strategy, "grandchild", child, parent))...)
		equal(t, f.File(commit, "a")+f.File(commit, "b"), "grandchild\n2\n")
		equal(t, f.Ref(commit+"~3"), f.Head())
		equal(t, f.Show(commit+"~1", "%an"), "Bo")
	}
	commit := f.built(f.stepOf(repo.Rebase, "parent"), f.stepOf(repo.Squash, "child", parent))
	equal(t, f.Show(commit, "%B"), "Change child\n")
}

func TestAStepThatDisagreesWithASeparateMergeIsCorrupt(t *testing.T) {
	f := setup(t)
	f.Branch("feature", "trunk", files{"a": "1"})
	f.Commit("trunk", files{"b": "1"})
	for flaw, edit := range map[string]string{
		"where a separate merge gives": fmt.Sprintf("s/^tree .*/tree %s/", f.Tree("feature")),
		"does not have the parents":    fmt.Sprintf("s/^parent %s/parent %s/", f.Head(), f.Ref("trunk~1")),
	} {
		faulty := f.replica()
		faulty.wrapGit(fmt.Sprintf(`if [ "$1" = hash-object ]; then
	commit=$(cat)
	case $commit in *Stand-in) edit= ;; *) edit='%s' ;; esac
	printf '%%s\n' "$commit" | sed "$edit" | "$git" "$@"
	exit
fi`, edit))
		for _, strategy := range rewriting {
			mentions(t, faulty.stopped(repo.Corrupt, f.stepOf(strategy, "feature")).Detail, flaw)
		}
	}
}

func TestTheStepsBeforeACorruptOneStand(t *testing.T) {
	f := setup(t)
	var steps []repo.StepRecipe
	for i := range 2*stepsPerVerification + 1 {
		name := fmt.Sprint("step-", i)
		f.Branch(name, "trunk", files{name: "1"})
		steps = append(steps, f.stepOf(repo.Merge, name))
	}
	sound := f.build(steps...).Steps
	equal(t, len(sound), len(steps))
	for _, corrupt := range []int{1, stepsPerVerification, len(steps) - 1} {
		faulty := f.replica()
		faulty.wrapGit(fmt.Sprintf(`if [ "$1" = hash-object ]; then sed 's/^parent %s/parent %s/' | "$git" "$@"; exit; fi`, sound[corrupt-1].Commit, f.Head()))
		build := faulty.build(steps...)
		equal(t, build.Steps, sound[:corrupt])
		mentions(t, build.Obstacle.Detail, fmt.Sprintf("made for step-%d,", corrupt), "does not have the parents")
	}
}

func TestAnotherStepCostsOnlyItsMergeAndItsCommit(t *testing.T) {
	f := setup(t)
	var names []string
	for i := range 6 {
		names = append(names, fmt.Sprint("b", i))
		f.Branch(names[i], "trunk", files{names[i]: "1"})
	}
	f.resolve(names...)
	calls := f.recordGit()
	for _, strategy := range []repo.Strategy{repo.Merge, repo.Squash} {
		var steps []repo.StepRecipe
		for _, name := range names {
			steps = append(steps, f.stepOf(strategy, name))
		}
		f.build(steps[0])
		forOne := len(calls())
		equal(t, len(f.build(steps...).Steps), 6)
		if forSix := len(calls()); forSix > forOne+2*5 {
			t.Errorf("%s: one step took %d processes, and six took %d", strategy, forOne, forSix)
		}
	}
}

func TestABatchMakesWhatItsStepsMakeOneByOne(t *testing.T) {
	f := setup(t)
	parent := f.Branch("parent", "trunk", files{"a": "1"})
	f.Branch("child", "parent", files{"b": "1"})
	f.Branch("other", "trunk", files{"c": "1"})
	// This one was started from a candidate, whose commit the batch makes again.
	f.Branch("on-candidate", f.built(f.stepOf(repo.Squash, "other")), files{"d": "1"})
	for _, steps := range [][]repo.StepRecipe{
		{f.stepOf(repo.Merge, "parent"), f.stepOf(repo.Squash, "child")},
		{f.stepOf(repo.Rebase, "parent"), f.stepOf(repo.Squash, "child")},
		{f.stepOf(repo.FastForward, "parent"), f.stepOf(repo.Merge, "other"), f.stepOf(repo.Rebase, "child")},
		{f.stepOf(repo.Squash, "parent"), f.stepOf(repo.Squash, "other"), f.stepOf(repo.Squash, "child", parent)},
		{f.stepOf(repo.Squash, "other"), f.stepOf(repo.Squash, "on-candidate")},
	} {
		var singly []repo.Step
		recipe := f.recipe()
		for i := range steps {
			recipe.Steps = steps[i : i+1]
			built, err := f.client.Build(t.Context(), f.spec, recipe)
			noError(t, err)
			singly, recipe.Onto = append(singly, built.Steps...), built.Steps[0].Commit
		}
		equal(t, f.replica().build(steps...).Steps, singly)
	}
	f.stopped(repo.NothingToLand, f.stepOf(repo.Merge, "child"), f.stepOf(repo.Merge, "parent"))
}

func TestBuildNamesACommitThatNobodyHas(t *testing.T) {
	for _, protocol := range []string{"version=0", "version=2"} {
		t.Run(protocol, func(t *testing.T) {
			f := setup(t)
			// The old protocol, which SSH servers often fall back to, sends only the tips of refs.
			f.wrapGit(`set -- -c protocol.` + protocol + ` "$@"`)
			f.Branch("feature", "trunk", files{"a": "1"})
			step := f.stepOf(repo.Merge, "feature")
			f.Commit("feature", files{"a": "2"})
			equal(t, f.File(f.built(step), "a"), "1")

			step.Revision = nobodysCommit
			_, err := f.client.Build(t.Context(), f.spec, f.recipe(step))
			if !errors.Is(err, repo.ErrMissingCommit) {
				t.Fatalf("got %v, want a missing commit", err)
			}
			mentions(t, err.Error(), string(nobodysCommit))
		})
	}
}
