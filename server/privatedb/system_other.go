//go:build !linux

package privatedb

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"

	"github.com/interlock-mq/interlock/domain/fault"
)

// detour reaches the cluster through a link in a private folder of /tmp. TMPDIR may itself be too long for a socket.
func (c *cluster) detour() (route, error) {
	if c.account != nil {
		return route{}, fault.New(fault.FailedPrecondition, "on %s the private Postgres cannot be started by root", runtime.GOOS).
			Try("run Interlock as an ordinary user, or pass --database-url")
	}
	temporary, err := os.MkdirTemp("/tmp", "interlock-")
	if err != nil {
		return route{}, unusableFolder("/tmp", err)
	}
	link := filepath.Join(temporary, clusterName)
	if err := os.Symlink(c.path(), link); err != nil {
		return route{}, unusableFolder(temporary, errors.Join(err, os.Remove(temporary)))
	}
	return route{server: link, client: link, temporary: temporary}, nil
}

// signalWhenOrphaned has no counterpart outside Linux: the next start stops the orphan.
func signalWhenOrphaned(*syscall.SysProcAttr, syscall.Signal) {}

// commandLine is empty when the process is gone.
func commandLine(pid int) string {
	arguments, err := exec.Command("/bin/ps", "-ww", "-o", "args=", "-p", strconv.Itoa(pid)).Output()
	if err != nil {
		return ""
	}
	return string(arguments)
}
