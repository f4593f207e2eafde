package privatedb

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
)

const (
	lockName     = "running.lock"
	pidFileName  = dataName + "/postmaster.pid"
	markerPrefix = "cluster_name=interlock-"

	orphanTimeout = time.Minute
)

// runLock is a file lock that every Postgres process inherits, so it is free exactly when the last of them is gone.
// Unlike a process id it cannot be reused or go stale. The file holds the marker of the latest postmaster.
type runLock struct{ file *os.File }

// close leaves the lock with the processes that inherited it.
func (l *runLock) close() { _ = l.file.Close() }

// newMarker records a setting that identifies one postmaster by its command line.
func (l *runLock) newMarker() (string, error) {
	marker := markerPrefix + rand.Text()[:16]
	if _, err := l.file.WriteAt([]byte(marker), 0); err != nil {
		return "", unusableFolder(filepath.Dir(l.file.Name()), err)
	}
	return marker, nil
}

func (l *runLock) marks(pid int) bool {
	marker, err := os.ReadFile(l.file.Name())
	return err == nil && strings.HasPrefix(string(marker), markerPrefix) && strings.Contains(commandLine(pid), string(marker))
}

// takeOver waits out the processes of an earlier run and removes their lock files.
func (c *cluster) takeOver(ctx context.Context) (*runLock, error) {
	file, err := os.OpenFile(filepath.Join(c.Dir, lockName), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, unusableFolder(c.Dir, err)
	}
	lock := &runLock{file}
	if err = c.acquire(ctx, lock); err == nil {
		err = c.removeStaleFiles()
	}
	if err != nil {
		lock.close()
		return nil, err
	}
	return lock, nil
}

func (c *cluster) acquire(ctx context.Context, lock *runLock) error {
	deadline := time.After(orphanTimeout)
	signalled := false
	for {
		err := syscall.Flock(int(lock.file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return nil
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return unusableFolder(c.Dir, err)
		}
		signalled = signalled || c.stopOrphan(lock)
		select {
		case <-ctx.Done():
			return fmt.Errorf("wait for an earlier Postgres to exit: %w", ctx.Err())
		case <-deadline:
			return fault.New(fault.Unavailable, "Postgres processes of an earlier run still use %s", c.Dir).
				Try("list them with `lsof %q`, end them, and start again", lock.file.Name())
		case <-time.After(pollInterval):
		}
	}
}

// stopOrphan signals the process in the pid file only if it bears our marker, and reports whether it did.
func (c *cluster) stopOrphan(lock *runLock) bool {
	pid := c.readPIDFile().pid
	if pid <= 0 {
		return false
	}
	// On Linux the handle pins the process, so the one that is signalled is the one that was examined.
	orphan, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer func() { _ = orphan.Release() }()
	if !lock.marks(pid) {
		return false
	}
	c.Logger.Info("stopping the Postgres that an earlier run left behind", "pid", pid)
	return errors.Join(orphan.Signal(syscall.SIGINT), orphan.Signal(syscall.SIGCONT)) == nil
}

// removeStaleFiles needs the run lock. Postgres would believe these files whenever their process id is in use again.
func (c *cluster) removeStaleFiles() error {
	if pid, found := c.startedByHand(); found {
		return fault.New(fault.FailedPrecondition, "a Postgres that Interlock did not start (process %d) uses %s", pid, c.dataPath()).
			Try("stop it with `kill -INT %d`, then start again", pid)
	}
	for _, name := range []string{pidFileName, socketName + ".lock", socketName} {
		if err := c.root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return unusableFolder(c.Dir, err)
		}
	}
	return nil
}

// startedByHand finds a Postgres that holds the data without the run lock, as during maintenance.
func (c *cluster) startedByHand() (pid int, found bool) {
	pid = c.readPIDFile().pid
	if singleUser := pid < 0; singleUser {
		pid = -pid
	} else if options, err := c.root.ReadFile(dataName + "/postmaster.opts"); err == nil && strings.Contains(string(options), markerPrefix) {
		return 0, false
	}
	command := commandLine(pid)
	return pid, strings.Contains(command, "postgres") || strings.Contains(command, "postmaster")
}

// pidFile is what Postgres says of itself in postmaster.pid. It is zero when the file is absent or torn.
type pidFile struct {
	pid   int
	ready bool
}

func (c *cluster) readPIDFile() pidFile {
	const statusLine = 7
	text, err := c.root.ReadFile(pidFileName)
	if err != nil {
		return pidFile{}
	}
	lines := strings.Split(string(text), "\n")
	pid, err := strconv.Atoi(lines[0])
	if err != nil {
		return pidFile{}
	}
	return pidFile{pid: pid, ready: len(lines) > statusLine && strings.TrimSpace(lines[statusLine]) == "ready"}
}
