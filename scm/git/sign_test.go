package git

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
)

func TestSignedCommitsVerifyAndAreTheSameOnEveryReplica(t *testing.T) {
	f := setup(t)
	dir := t.TempDir()
	keys := map[string]string{}
	for _, kind := range []string{"ed25519", "ecdsa"} {
		noError(t, exec.Command("ssh-keygen", "-q", "-t", kind, "-N", "", "-f", filepath.Join(dir, kind)).Run())
		private, err := os.ReadFile(filepath.Join(dir, kind))
		noError(t, err)
		keys[kind] = string(private)
	}
	public, err := os.ReadFile(filepath.Join(dir, "ed25519.pub"))
	noError(t, err)
	signers := filepath.Join(dir, "signers")
	noError(t, os.WriteFile(signers, append([]byte("interlock@localhost "), public...), 0o600))
	f.Branch("feature", "trunk", files{"a.txt": "a\n"})
	build := func(on *fixture, strategy repo.Strategy, kind string) (repo.Build, error) {
		on.secrets["key"] = keys[kind]
		return on.client.Build(t.Context(), on.spec, repo.Recipe{Base: f.Head(), Onto: f.Head(), Steps: []repo.StepRecipe{f.stepOf(strategy, "feature")}, SigningKey: "key"})
	}

	replica := f.replica()
	for _, strategy := range []repo.Strategy{repo.Merge, repo.Squash, repo.Rebase} {
		built, err := build(f, strategy, "ed25519")
		noError(t, err)
		again, err := build(replica, strategy, "ed25519")
		noError(t, err)
		if built.Steps[0] != again.Steps[0] {
			t.Errorf("%s: a replica built %v, not %v", strategy, again.Steps[0], built.Steps[0])
		}
		_, err = f.client.Publish(t.Context(), f.spec, repo.Publication{Commit: built.Steps[0].Commit, Branch: "interlock/q/" + string(strategy)})
		noError(t, err)
		f.Git("-c", "gpg.ssh.allowedSignersFile="+signers, "verify-commit", string(built.Steps[0].Commit))
	}
	if _, err := build(f, repo.Merge, "ecdsa"); err == nil || fault.CodeOf(err) != fault.FailedPrecondition {
		t.Errorf("got the error %v for a key whose signatures are random", err)
	}
}

func TestFirstFileSkipsWhatIsMissingOrAFolder(t *testing.T) {
	f := setup(t)
	head := f.Commit("trunk", files{"CODEOWNERS/a": "no\n", "docs/CODEOWNERS": "* @ann\n"})
	content, err := f.client.FirstFile(t.Context(), f.spec, head, []string{".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"})
	if err != nil || content != "* @ann\n" {
		t.Errorf("got %q and the error %v", content, err)
	}
}
