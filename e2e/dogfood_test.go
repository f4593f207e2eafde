//go:build dogfood

package e2e

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/internal/gittest"
)

// coldVetLimit allows for the first check, which compiles every dependency.
const coldVetLimit = 30 * time.Minute

// cloneOfThisProject has the committed HEAD as its branch main, whatever is checked out here.
func cloneOfThisProject(t *testing.T) *gittest.Remote {
	clone := gittest.NewEmptyRemote(t, "main")
	clone.Git("fetch", "--quiet", "--update-shallow", gittest.Git(t, ".", "rev-parse", "--show-toplevel"), "HEAD:"+mainRef)
	if clone.Git("rev-parse", "--is-shallow-repository") == "true" {
		t.Fatal("Interlock needs a repository's whole history; run: git fetch --unshallow")
	}
	return clone
}

// withGoCaches lets checks use the modules and build results that this machine already has.
func withGoCaches(s *server) {
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOPATH", "GOPROXY", "GOTOOLCHAIN"} {
		value, err := exec.Command("go", "env", name).Output()
		must(s.t, err)
		s.env = append(s.env, name+"="+strings.TrimSpace(string(value)))
		s.flags = append(s.flags, "--pass-env", name)
	}
	// Each checkout has a folder of its own, which without -trimpath would be part of every key in the build cache.
	s.env = append(s.env, "GOFLAGS=-trimpath "+os.Getenv("GOFLAGS"))
	s.flags = append(s.flags, "--pass-env", "GOFLAGS")
}

func TestDogfood(t *testing.T) {
	clone := cloneOfThisProject(t)
	t.Logf("Cloned this repository at %s. The check is: go vet ./...", clone.Head().Short())
	q := start(t, withGoCaches).newQueueOn(clone, "go vet ./...")
	write := func(branch, file, code string) {
		clone.Branch(branch, "main", gittest.Files{"domain/text/" + file: "package text\n\n" + code + "\n"})
	}
	write("good", "greeting.go", `const dogfoodGreeting = "hello"`)
	write("broken", "broken.go", `var dogfoodCount int = "three"`)
	write("conflicting", "greeting.go", `const dogfoodGreeting = "good day"`)
	write("left", "left.go", "func dogfoodHelper() {}")
	write("right", "right.go", "func dogfoodHelper() {}")
	ask := func(q *queue, change, want string) item {
		add := call{args: []string{"queue", "add", q.name, change, "--wait", "--timeout", coldVetLimit.String()}, extraTime: coldVetLimit}
		found := firstAdmission(q.server.run(add)).Item
		t.Logf("%s is %s. %s", change, found.State, found.Detail)
		if found.State == "FAILED" {
			t.Logf("The check printed:\n%s", q.outputOf(change, "FAILED"))
		}
		equal(t, "the state of "+change, found.State, want)
		return found
	}

	t.Log("On a copy of the target, right passes alone.")
	clone.SetRef("refs/heads/rehearsal", "main")
	ask(q.server.newQueueOn(clone, "go vet ./...", "--target", "rehearsal"), "right", "COMPLETED")

	t.Log("On main, a good change lands, a broken one fails, and a conflicting one is blocked.")
	ask(q, "good", "COMPLETED")
	ask(q, "broken", "FAILED")
	mentions(t, "what vet said of broken", q.outputOf("broken", "FAILED"), "broken.go")
	equal(t, "the conflicts", ask(q, "conflicting", "BLOCKED").Conflicts, []string{"domain/text/greeting.go"})

	t.Log("left and right declare the same function in different files, so only the first can land.")
	ask(q, "left", "COMPLETED")
	ask(q, "right", "FAILED")
	mentions(t, "what vet said of right", q.outputOf("right", "FAILED"), "dogfoodHelper redeclared")

	q.wantLanded("good", "left")
	t.Logf("main moved twice, each time to a commit that passed: %s", q.pushedHeads())
}
