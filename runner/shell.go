package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/interlock-mq/interlock/domain/work"
)

const (
	shell = "/bin/sh"

	// launchScript tells the watchdog its process group, then becomes the command. It holds the watchdog's pipe open
	// until it has done so, which leaves no moment at which a dying runner could leave the command behind.
	launchScript = `echo $$ >&3 && exec ` + shell + ` -c -- "$1" 3>&-`
	// watchdogScript kills the group when its pipe closes, as happens however the runner dies.
	watchdogScript = `read -r group && { read -r _; kill -s KILL -- "-$group"; }`

	// drainTimeout bounds the wait for a daemon that left the process group and still holds the output pipe.
	drainTimeout = 2 * time.Second
	// maxPipeBytes is the most that Linux lets a user's pipe hold.
	maxPipeBytes = 1 << 20
)

var errKilled = errors.New("killed")

// runShell runs a command in a session of its own, so without a terminal, and leaves nothing of its group running.
// If ctx ends first, the error wraps errKilled and ctx's cause.
func runShell(ctx context.Context, command, dir string, env []string, output io.Writer) (*os.ProcessState, error) {
	guard, err := startWatchdog()
	if err != nil {
		return nil, err
	}
	defer guard.dismiss()
	printed, printing, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = printed.Close() }()

	process := exec.Command(shell, "-c", launchScript, "sh", command)
	process.Dir, process.Env = dir, env
	process.Stdout, process.Stderr = printing, printing
	process.ExtraFiles = []*os.File{guard.lifeline}
	process.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err = process.Start()
	_ = printing.Close()
	if err != nil {
		return nil, err
	}

	var copying conc.WaitGroup
	copying.Go(func() { copyPrinted(output, printed) })
	defer copying.Wait()
	defer func() { _ = printed.SetReadDeadline(time.Now().Add(drainTimeout)) }()
	return awaitGroup(ctx, process)
}

// copyPrinted ends at the pipe's end or its deadline, and neither is a failure of the check. What the pipe holds by
// the deadline is kept, since it may be the copy that was slow.
func copyPrinted(output io.Writer, pipe *os.File) {
	if _, err := io.Copy(output, pipe); !errors.Is(err, os.ErrDeadlineExceeded) {
		return
	}
	raw, err := pipe.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(descriptor uintptr) {
		held := make([]byte, maxPipeBytes)
		// The pipe does not block.
		if n, _ := syscall.Read(int(descriptor), held); n > 0 {
			_, _ = output.Write(held[:n])
		}
	})
}

func awaitGroup(ctx context.Context, leader *exec.Cmd) (*os.ProcessState, error) {
	// The only failure to expect is that the group is already gone.
	killGroup := func() { _ = syscall.Kill(-leader.Process.Pid, syscall.SIGKILL) }
	defer killGroup()
	spare := context.AfterFunc(ctx, killGroup)
	err := leader.Wait()
	spared := spare()
	switch {
	case leader.ProcessState == nil:
		return nil, err
	case !spared && !leader.ProcessState.Exited():
		return nil, fmt.Errorf("%w: %w", errKilled, context.Cause(ctx))
	}
	return leader.ProcessState, nil
}

// watchdog is a shell that waits outside both the runner's process group and the check's, where no signal
// meant for either reaches it.
type watchdog struct {
	process  *exec.Cmd
	lifeline *os.File
}

func startWatchdog() (*watchdog, error) {
	listening, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = listening.Close() }()
	process := exec.Command(shell, "-c", watchdogScript)
	process.Dir, process.Env, process.Stdin = "/", []string{}, listening
	process.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := process.Start(); err != nil {
		return nil, errors.Join(err, lifeline.Close())
	}
	return &watchdog{process: process, lifeline: lifeline}, nil
}

// dismiss ends the watchdog before its pipe, so that it never signals a group whose id may have been reused.
func (w *watchdog) dismiss() {
	_ = w.process.Process.Kill()
	_ = w.process.Wait()
	_ = w.lifeline.Close()
}

func resultOf(state *os.ProcessState) work.Result {
	if state.Success() {
		return work.Result{Verdict: work.Passed}
	}
	detail := state.String()
	switch state.ExitCode() {
	case 126:
		detail += " (command not executable)"
	case 127:
		detail += " (command not found)"
	}
	return work.Result{Verdict: work.Failed, Detail: detail}
}
