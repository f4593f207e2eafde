package privatedb

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/interlock-mq/interlock/domain/fault"
)

const (
	// inheritedFolder is the descriptor under which a child holds the cluster's folder: the first of ExtraFiles.
	inheritedFolder = 3
	// quitTimeout covers the five seconds that the postmaster gives its children in an immediate shutdown.
	quitTimeout = 10 * time.Second
	// drainTimeout bounds the wait for backends that outlive a killed postmaster and hold its standard error.
	drainTimeout = time.Second
)

// process is initdb or the postmaster.
type process struct {
	command *exec.Cmd
	output  *outputLog
	waiter  conc.WaitGroup
	done    chan struct{}
	// err is set before done is closed.
	err error
}

// spawn starts a program as the cluster's user. It gets orphanSignal if this process dies, where the system allows.
func (c *cluster) spawn(program string, arguments []string, lock *runLock, orphanSignal syscall.Signal) (*process, error) {
	p := &process{command: exec.Command(program, arguments...), output: &outputLog{logger: c.Logger}, done: make(chan struct{})}
	p.command.Dir = "/"
	p.command.Env = postgresEnvironment()
	p.command.Stderr = p.output
	p.command.WaitDelay = drainTimeout
	p.command.ExtraFiles = []*os.File{c.folder, lock.file}
	// In a session of its own, Postgres misses the Ctrl-C that the server needs it to survive.
	p.command.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: c.account}
	signalWhenOrphaned(p.command.SysProcAttr, orphanSignal)

	started := make(chan error, 1)
	p.waiter.Go(func() {
		defer close(p.done)
		// Linux sends orphanSignal when the starting thread ends, so that thread is kept for as long as the child.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := p.command.Start()
		started <- err
		if err == nil {
			p.err = p.command.Wait()
		}
	})
	if err := <-started; err != nil {
		return nil, fault.New(fault.FailedPrecondition, "cannot run %s: %v", program, err).
			Try("set %s to Postgres binaries that every user may read and run", binVariable).Because(err)
	}
	return p, nil
}

// postgresEnvironment leaves out the PG variables, which are meant for some other Postgres, and the server's secrets.
func postgresEnvironment() []string {
	environment := []string{"LC_ALL=C", "TZ=UTC"}
	for _, name := range []string{"PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"} {
		if value, ok := os.LookupEnv(name); ok {
			environment = append(environment, name+"="+value)
		}
	}
	return environment
}

func (p *process) pid() int { return p.command.Process.Pid }

func (p *process) exited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// stop asks for a fast shutdown, then for an immediate one once ctx ends, and kills as a last resort.
func (p *process) stop(ctx context.Context) error {
	if err := p.signalAndWait(ctx, syscall.SIGINT); err == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), quitTimeout)
	defer cancel()
	if err := p.signalAndWait(ctx, syscall.SIGQUIT); err == nil {
		return nil
	}
	return p.kill()
}

func (p *process) kill() error {
	ctx, cancel := context.WithTimeout(context.Background(), quitTimeout)
	defer cancel()
	return p.signalAndWait(ctx, syscall.SIGKILL)
}

func (p *process) signalAndWait(ctx context.Context, signal syscall.Signal) error {
	if err := p.command.Process.Signal(signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return fmt.Errorf("stop Postgres process %d: %w", p.pid(), err)
	}
	select {
	case <-p.done:
		p.waiter.Wait()
		return nil
	case <-ctx.Done():
		return fmt.Errorf("wait for Postgres process %d to exit: %w", p.pid(), ctx.Err())
	}
}

// failure describes a process that has exited, in its own last words.
func (p *process) failure(what string) *fault.Error {
	return fault.New(fault.Unavailable, "%s (%s)%s", what, p.command.ProcessState, p.output.lastWords()).Because(p.err)
}
