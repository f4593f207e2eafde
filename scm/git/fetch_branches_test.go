package git

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/domain/fault"
)

func TestACrowdedRemoteIsAskedForSingleBranchesAndAnswersAlike(t *testing.T) {
	f := setup(t)
	var crowd strings.Builder
	head := f.Head()
	for i := range crowdedRefs {
		fmt.Fprintf(&crowd, "%s refs/heads/crowd-%d\n", head, i)
	}
	noError(t, os.WriteFile(filepath.Join(f.Path, "packed-refs"), []byte(crowd.String()), privateFile))
	f.resolve("crowd-0")

	for i, branch := range []string{"fix/é", "it's", "refs/heads/decoy"} {
		f.SetRef("refs/heads/"+branch, string(f.Branch(fmt.Sprint("source-", i), "trunk", files{"a": branch})))
	}
	f.Git("tag", "-a", "-m", "Release", "v1", "it's")
	f.Commit("trunk", files{"b": "1"})
	trace := filepath.Join(t.TempDir(), "trace")
	f.client.env = append(f.client.env, "GIT_TRACE="+trace)
	listed := func() bool {
		written, err := os.ReadFile(trace)
		noError(t, err)
		return strings.Contains(string(written), "git ls-remote")
	}

	branches := []string{"fix/é", "it's", "fix/é"}
	equal(t, f.resolve(branches...), f.replica().resolve(branches...))
	f.Amend("it's", files{"a": "again"})
	equal(t, f.resolve("it's")[0].Revision, f.Ref("it's"))
	equal(t, listed(), false)

	others := []string{"it's", "v1", string(f.Ref("fix/é")[:9])}
	equal(t, f.resolve(others...), f.replica().resolve(others...))
	equal(t, listed(), true)
	f.DeleteBranch("it's")
	for _, missing := range []string{"it's", "decoy"} {
		equal(t, fault.CodeOf(f.resolveError(missing)), fault.NotFound)
	}
}
