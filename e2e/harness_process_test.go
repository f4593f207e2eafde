package e2e

import (
	"io"
	"os"
	"os/exec"
	"testing"
	"time"
)

// lifelineDescriptor lies above those that the server hands to its children, so that none takes its place.
const lifelineDescriptor = 9

// process is one run of the server, with all that it starts.
type process struct {
	t       *testing.T
	command *exec.Cmd
	// exited is closed when the server has ended, and gone when its last descendant has.
	exited, gone chan struct{}
}

// launch gives the command a pipe that every descendant inherits, and that therefore closes with the last of them.
func launch(t *testing.T, command *exec.Cmd) *process {
	t.Helper()
	listening, lifeline, err := os.Pipe()
	must(t, err)
	command.ExtraFiles = append(make([]*os.File, lifelineDescriptor-3), lifeline)
	command.SysProcAttr = endWithTests()
	must(t, command.Start())
	must(t, lifeline.Close())
	p := &process{t: t, command: command, exited: make(chan struct{}), gone: make(chan struct{})}
	go func() {
		defer close(p.exited)
		_ = command.Wait()
	}()
	go func() {
		defer close(p.gone)
		_, _ = io.Copy(io.Discard, listening)
		_ = listening.Close()
	}()
	return p
}

func (p *process) isRunning() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// end sends a signal, and returns the exit status.
func (p *process) end(signal os.Signal) int {
	p.t.Helper()
	must(p.t, p.command.Process.Signal(signal))
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.t.Errorf("the server was still running %s after the signal %q", patience, signal)
		_ = p.command.Process.Kill()
		<-p.exited
	}
	return p.command.ProcessState.ExitCode()
}

// awaitGone returns once the server and all that it started have ended.
func (p *process) awaitGone() {
	p.t.Helper()
	select {
	case <-p.gone:
	case <-time.After(patience):
		p.t.Fatalf("a process that the server started was still running after %s", patience)
	}
}
