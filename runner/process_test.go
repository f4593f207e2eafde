package runner

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/domain/work"
)

// With roleVariable set, the test binary is a process that a test needs instead.
const roleVariable = "RUNNER_TEST_ROLE"

func TestMain(m *testing.M) {
	var err error
	switch os.Getenv(roleVariable) {
	case "runner":
		err = runOneCheck(os.Args[1], os.Args[2])
	case "daemon":
		err = startDaemon()
	default:
		m.Run()
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

// printingServer shows a check's output on standard output.
type printingServer struct{ *server }

func (printingServer) Write(_ context.Context, _ work.Claim, _ int64, output []byte) error {
	_, err := os.Stdout.Write(output)
	return err
}

// runOneCheck gives up root, for whom no file is read-only.
func runOneCheck(dir, command string) error {
	if os.Geteuid() == 0 {
		const ordinaryUser = 54321
		if err := errors.Join(os.Chown(dir, ordinaryUser, -1), syscall.Setuid(ordinaryUser)); err != nil {
			return err
		}
	}
	source := newServer()
	source.jobs <- newJob(command)
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		<-source.results
		cancel()
	}()
	return Run(ctx, Options{Source: printingServer{source}, Slots: 1, Dir: dir})
}

// startDaemon leaves a process outside the check's group that holds its output open.
func startDaemon() error {
	daemon := exec.Command("sleep", "600")
	daemon.Stdout, daemon.SysProcAttr = os.Stdout, &syscall.SysProcAttr{Setsid: true}
	if err := daemon.Start(); err != nil {
		return err
	}
	fmt.Println(daemon.Process.Pid)
	return nil
}

func runnerProcess(dir, command string) *exec.Cmd {
	process := exec.Command(os.Args[0], dir, command)
	process.Env = append(os.Environ(), roleVariable+"=runner")
	return process
}

func TestAKilledRunnerLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	dir, err := os.MkdirTemp("/tmp", "interlock-")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	must(t, os.WriteFile(filepath.Join(dir, "not-ours"), nil, 0o600))
	const makeReadOnly = `mkdir -p cache/a "$TMPDIR/b" && touch cache/a/file "$TMPDIR/b/file" && chmod -R a-w cache && chmod 0 "$TMPDIR/b" && `

	killed := runnerProcess(dir, makeReadOnly+`{ sleep 600 & echo $!; wait; }`)
	output, err := killed.StdoutPipe()
	must(t, err)
	must(t, killed.Start())
	line, err := bufio.NewReader(output).ReadString('\n')
	must(t, errors.Join(err, killed.Process.Kill()))
	_ = killed.Wait()
	wantGone(t, parsePID(t, line))

	printed, err := runnerProcess(dir, makeReadOnly+"echo done").Output()
	must(t, err)
	left, err := os.ReadDir(dir)
	must(t, err)
	if string(printed) != "done\n" || len(left) != 1 || left[0].Name() != "not-ours" {
		t.Errorf("the next run printed %q and left %v, want only the file that was not its own", printed, left)
	}
}

func TestTheTimeLimitKillsTheWholeGroup(t *testing.T) {
	t.Parallel()
	source := newServer()
	serve(t, newRunner(t, source))
	job := newJob(`trap "" TERM; sleep 600 & printf $!; wait`)
	job.Timeout = 8 * time.Second
	result, output := source.check(t, job)
	if result != (work.Result{Verdict: work.TimedOut, Detail: "timed out after 8s"}) || !strings.HasSuffix(output, "\ninterlock: timed out after 8s\n") {
		t.Errorf("got %v and %q", result, output)
	}
	wantGone(t, parsePID(t, output))
}

func TestBackgroundChildrenEndWithTheCommand(t *testing.T) {
	t.Parallel()
	source := newServer()
	serve(t, newRunner(t, source))
	result, output := source.check(t, newJob(`sleep 600 & echo $!`))
	if result.Verdict != work.Passed {
		t.Errorf("got %v, want a pass", result)
	}
	wantGone(t, parsePID(t, output))
}

func TestADaemonThatHoldsTheOutputDoesNotHoldUpTheResult(t *testing.T) {
	t.Parallel()
	self, err := os.Executable()
	must(t, err)
	source := newServer()
	serve(t, newRunner(t, source))
	result, output := source.check(t, newJob(fmt.Sprintf("%s=daemon %q", roleVariable, self)))
	must(t, syscall.Kill(parsePID(t, output), syscall.SIGKILL))
	if result.Verdict != work.Passed {
		t.Errorf("got %v, want a pass", result)
	}
}

func TestOutputThatIsCopiedLateIsNotLost(t *testing.T) {
	t.Parallel()
	for _, printed := range []string{"", "the last lines, which say what failed"} {
		pipe, daemon, err := os.Pipe()
		must(t, err)
		_, err = daemon.WriteString(printed)
		must(t, err)
		must(t, pipe.SetReadDeadline(time.Now().Add(-time.Second)))
		var output strings.Builder
		if copyPrinted(&output, pipe); output.String() != printed {
			t.Errorf("got %q, want %q", output.String(), printed)
		}
		must(t, errors.Join(pipe.Close(), daemon.Close()))
	}
}
