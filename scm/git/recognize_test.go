package git

import (
	"slices"
	"testing"

	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/internal/gittest"
)

// landNow puts a step on the target, as a server whose records are lost did.
func (f *fixture) landNow(step repo.StepRecipe) repo.CommitID {
	f.t.Helper()
	commit := f.build(step).Steps[0].Commit
	equal(f.t, f.land(repo.Landing{Expected: f.Head(), Commit: commit}).Outcome, repo.PushAccepted)
	return commit
}

// recognize asks from an empty mirror.
func (f *fixture) recognize(since repo.CommitID, revisions ...repo.CommitID) []repo.Trace {
	f.t.Helper()
	traces, err := f.replica().client.Recognize(f.t.Context(), f.spec, repo.Search{Since: since, Head: f.Head(), Revisions: revisions})
	noError(f.t, err)
	return traces
}

func TestALandingIsRecognizedAfterItsFilesWereChangedOrReverted(t *testing.T) {
	for _, strategy := range repo.Strategies() {
		t.Run(string(strategy), func(t *testing.T) {
			f := setup(t)
			since := f.Head()
			waiting := f.Branch("waiting", f.Target, files{"waiting.txt": "waiting\n"})
			first := f.Branch("feature", f.Target, files{"a.txt": "a\n"})
			revision := f.Commit("feature", files{"b.txt": "b\n"})
			if strategy != repo.FastForward {
				f.Commit(f.Target, files{"other.txt": "other\n"})
			}
			want := repo.Trace{Revision: revision, As: f.landNow(f.stepOf(strategy, "feature"))}
			if strategy == repo.Squash || strategy == repo.Rebase {
				want.Rewritten = []repo.CommitID{revision, first}
			}
			f.Commit(f.Target, files{"a.txt": "changed\n"})
			f.Commit(f.Target, files{"a.txt": gittest.Deleted, "b.txt": gittest.Deleted})

			equal(t, f.recognize(since, waiting, revision, nobodysCommit), []repo.Trace{want})
			if strategy == repo.Squash {
				equal(t, f.recognize(nobodysCommit, waiting, revision), []repo.Trace{want})
				equal(t, f.recognize(want.As, waiting, revision), nil)
			}
		})
	}
}

func TestAStackIsRecognizedAsFarAsItLanded(t *testing.T) {
	f := setup(t)
	since := f.Head()
	bottom := f.Branch("bottom", f.Target, files{"a.txt": "one\n"})
	middle := f.Branch("middle", "bottom", files{"a.txt": "two\n"})
	top := f.Branch("top", "middle", files{"a.txt": "three\n"})
	f.Commit(f.Target, files{"other.txt": "other\n"})
	first := f.landNow(f.stepOf(repo.Squash, "bottom"))
	second := f.landNow(f.stepOf(repo.Squash, "middle", bottom))

	equal(t, f.recognize(since, top, middle, bottom), []repo.Trace{
		{Revision: bottom, As: first, Rewritten: []repo.CommitID{bottom}}, {Revision: middle, As: second, Rewritten: []repo.CommitID{middle, bottom}},
	})
}

func TestAnEarlierRevisionOfWhatLandedIsCarriedOrInDoubt(t *testing.T) {
	f := setup(t)
	since := f.Head()
	kept, edited := f.Branch("kept", f.Target, files{"a.txt": "a\n"}), f.Branch("edited", f.Target, files{"c.txt": "draft\n"})
	f.Commit("kept", files{"b.txt": "b\n"})
	final := f.Commit("edited", files{"c.txt": "final\n"})
	first, second := f.landNow(f.stepOf(repo.Squash, "kept")), f.landNow(f.stepOf(repo.Squash, "edited"))

	traces := []repo.Trace{{Revision: kept, As: first, Rewritten: []repo.CommitID{kept}}, {Revision: edited, As: second, Doubtful: true}}
	equal(t, f.recognize(since, kept, edited), traces)
	equal(t, f.recognize(since, kept, edited, final), append(slices.Clip(traces), repo.Trace{Revision: final, As: second, Rewritten: []repo.CommitID{final, edited}}))
}
