package runner

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/work"
)

func TestVerdicts(t *testing.T) {
	t.Parallel()
	source := newServer()
	serve(t, newRunner(t, source))
	for _, c := range []struct {
		command string
		verdict work.Verdict
		detail  string
		output  string
	}{
		{"echo out; echo err >&2; printf out", work.Passed, "", "out\nerr\nout"},
		{"ls -A; touch left-over", work.Passed, "", "README\n"},
		{"ls -A", work.Passed, "", "README\n"},
		{"cat; echo no input $#", work.Passed, "", "no input 0\n"},
		{"exit 2", work.Failed, "exit status 2", ""},
		{"no-such-command 2>/dev/null", work.Failed, "exit status 127 (command not found)", ""},
		{"-x 2>/dev/null", work.Failed, "exit status 127 (command not found)", ""},
		{"kill -s KILL 0", work.Failed, "signal: killed", ""},
	} {
		result, output := source.check(t, newJob(c.command))
		if want := (work.Result{Verdict: c.verdict, Detail: c.detail}); result != want || output != c.output {
			t.Errorf("%s: got %v and %q, want %v and %q", c.command, result, output, want, c.output)
		}
	}
}

func TestEnvironmentIsScrubbedAndDescribesTheJob(t *testing.T) {
	for _, name := range []string{"INTERLOCK_TOKEN", "AWS_SECRET_ACCESS_KEY", "GOFLAGS", "LC_PAPER", "HOME", "CI"} {
		t.Setenv(name, "inherited")
	}
	source := newServer()
	r := newRunner(t, source)
	r.PassEnv = []string{"GOFLAGS", "CI"}
	serve(t, r)

	job := newJob(`env; test -d "$TMPDIR"`)
	job.Candidate, job.Attempt, job.Branch, job.Target, job.Commit, job.Base = "c1", 2, "interlock/main/c1-2", "trunk", "aaa", "bbb"
	job.Check = "$(exit); 'x'"
	result, output := source.check(t, job)
	lines := strings.Split(output, "\n")
	for _, want := range []string{
		"GOFLAGS=inherited", "LC_PAPER=inherited", "HOME=inherited", "PATH=" + os.Getenv("PATH"), "CI=true",
		"INTERLOCK_QUEUE=main", "INTERLOCK_CHECK=$(exit); 'x'", "INTERLOCK_CANDIDATE=c1", "INTERLOCK_ATTEMPT=2",
		"INTERLOCK_BRANCH=interlock/main/c1-2", "INTERLOCK_TARGET=trunk", "INTERLOCK_COMMIT=aaa", "INTERLOCK_BASE=bbb",
	} {
		if !slices.Contains(lines, want) {
			t.Errorf("%s is missing", want)
		}
	}
	if got := strings.Count(output, "=inherited"); got != 3 {
		t.Errorf("%d variables were inherited, want 3:\n%s", got, output)
	}
	if result.Verdict != work.Passed || !strings.Contains(output, "TMPDIR="+r.Dir) {
		t.Errorf("got %v, want a TMPDIR that exists in the runner's folder:\n%s", result, output)
	}
}

func TestFilesListChangesAndPaths(t *testing.T) {
	t.Parallel()
	source := newServer()
	source.paths = []string{"a b/ü.go", "line\nbreak", `q"\`, "\x01\x7f\xff"}
	serve(t, newRunner(t, source))
	job := newJob(`cat "$INTERLOCK_CHANGES_FILE" "$INTERLOCK_PATHS_FILE"`)
	job.Changes = []work.Change{{Name: "feature/x", Revision: "aaa"}, {Name: "#12", Revision: "bbb"}}

	want := "aaa feature/x\n" + "bbb #12\n" + "a b/ü.go\n" + `"line\nbreak"` + "\n" + `"q\"\\"` + "\n" + `"\001\177` + "\xff\"\n"
	if _, got := source.check(t, job); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLongOutputKeepsItsStartAndEnd(t *testing.T) {
	t.Parallel()
	source := newServer()
	serve(t, newRunner(t, source))
	printing := func(size int) string {
		_, output := source.check(t, newJob(fmt.Sprintf(`printf START; head -c %d /dev/zero; printf END`, size-len("STARTEND"))))
		if len(output) > work.MaxOutputBytes || !strings.HasPrefix(output, "START") || !strings.HasSuffix(output, "END") {
			t.Errorf("of %d bytes, %d were stored: %.10q…", size, len(output), output)
		}
		return output
	}

	const kept = headBytes + tailBytes
	if got := len(printing(kept)); got != kept {
		t.Errorf("%d bytes were stored, want all %d", got, kept)
	}
	if !strings.Contains(printing(kept+20_000_000), "\n[interlock: 20000000 bytes of output were left out here]\n") {
		t.Error("no marker counts what was left out")
	}
}

func TestAFailedCheckoutIsAnErrorWithItsCause(t *testing.T) {
	t.Parallel()
	source := newServer()
	source.answer = func(_ context.Context, method string) error {
		if method == "Checkout" {
			return fault.New(fault.NotFound, "submodule lib has no commit abc").Try("push it")
		}
		return nil
	}
	serve(t, newRunner(t, source))
	result, output := source.check(t, newJob("echo ran"))
	const detail = "could not check out the candidate: submodule lib has no commit abc"
	if result != (work.Result{Verdict: work.Errored, Detail: detail}) || output != "interlock: "+detail+"\ninterlock: try: push it\n" {
		t.Errorf("got %v and %q", result, output)
	}
}

func TestACheckoutHasItsOwnTimeLimit(t *testing.T) {
	t.Parallel()
	source := newServer()
	source.answer = func(ctx context.Context, method string) error {
		if method == "Checkout" {
			<-ctx.Done()
		}
		return ctx.Err()
	}
	r := newRunner(t, source)
	r.limits.checkout = time.Millisecond
	serve(t, r)
	if result, _ := source.check(t, newJob("true")); result.Verdict != work.Errored || !strings.Contains(result.Detail, "longer than 1ms") {
		t.Errorf("got %v, want an error that names the limit", result)
	}
}

func TestSlotsRunAtTheSameTime(t *testing.T) {
	t.Parallel()
	source := newServer()
	r := newRunner(t, source)
	r.Slots = 2
	serve(t, r)
	pipe := filepath.Join(t.TempDir(), "pipe")
	source.check(t, newJob("mkfifo "+pipe))

	source.jobs <- newJob("cat " + pipe)
	source.jobs <- newJob("echo met > " + pipe)
	for range 2 {
		if result := receive(t, source.results); result.Verdict != work.Passed {
			t.Errorf("got %v, want both to pass", result)
		}
	}
}

func BenchmarkInstantCheck(b *testing.B) {
	source := newServer()
	ended := make(chan error, 1)
	options := Options{Source: source, Slots: 1, Dir: b.TempDir()}
	b.Cleanup(func() { <-ended })
	go func() { ended <- Run(b.Context(), options) }()
	for b.Loop() {
		source.jobs <- newJob("true")
		if result := <-source.results; result.Verdict != work.Passed {
			b.Fatal(result)
		}
	}
}
