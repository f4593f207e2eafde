package privatedb

import (
	"fmt"
	"os"
	"strings"
	"syscall"

	"github.com/interlock-mq/interlock/domain/fault"
)

// detour reaches the cluster through an open descriptor. That path is short and plain, and skips the folders above,
// so Postgres's user needs neither access to them nor a capability that would open every other file too.
func (c *cluster) detour() (route, error) {
	held := fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), c.folder.Fd())
	if _, err := os.Stat(held); err != nil {
		return route{}, fault.New(fault.FailedPrecondition, "the private Postgres needs /proc to reach %s: %v", c.Dir, err).
			Try("mount /proc, or run as an ordinary user with a short path for --data").Because(err)
	}
	inherited := fmt.Sprintf("/proc/self/fd/%d", inheritedFolder)
	if isPlainSocketDir(c.path()) {
		return route{server: inherited, client: c.path()}, nil
	}
	return route{server: inherited, client: held}, nil
}

func signalWhenOrphaned(attributes *syscall.SysProcAttr, signal syscall.Signal) {
	attributes.Pdeathsig = signal
}

// commandLine is empty when the process is gone.
func commandLine(pid int) string {
	arguments, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	if err != nil {
		return ""
	}
	return strings.ReplaceAll(string(arguments), "\x00", " ")
}
