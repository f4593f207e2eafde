package audit_test

import (
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/audit"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/internal/gittest"
	"github.com/interlock-mq/interlock/scm/git"
)

func TestLandingsAreComparedWithGit(t *testing.T) {
	remote := gittest.NewRemote(t)
	root, side := remote.Head(), remote.Branch("side", "main", gittest.Files{"a": "a"})
	head := remote.Commit("main", gittest.Files{"a": "a"}, gittest.Merging("side"))
	mirrors := must(git.New(git.Options{Dir: t.TempDir()}))
	sound := audit.Landing{Repo: remote.Path, Target: "main", Commit: head, Tree: remote.Tree("main"), Over: root}
	merged, otherTree, otherBase, elsewhere := sound, sound, sound, sound
	merged.Commit, otherTree.Tree, otherBase.Over, elsewhere.Repo = side, remote.Tree(string(root)), side, "/elsewhere"
	landings := []audit.Landing{sound, merged, otherTree, otherBase, elsewhere}

	got := must(audit.Confirm(t.Context(), mirrors, remote.Path, landings))
	if got.Confirmed != 1 || got.Elsewhere != 1 || len(got.Discrepancies) != 3 {
		t.Fatalf("got %+v", got)
	}
	for i, want := range []string{"not on the first-parent chain", "its tree is", "does not stand on"} {
		if !strings.Contains(got.Discrepancies[i].Problem, want) {
			t.Errorf("got %q, want %q", got.Discrepancies[i].Problem, want)
		}
	}
	if _, err := audit.Confirm(t.Context(), mirrors, "/a/copy", landings); err == nil || fault.CodeOf(err) != fault.InvalidArgument {
		t.Errorf("a copy of one of several repositories: got %v", err)
	}
}
