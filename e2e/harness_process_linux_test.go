package e2e

import "syscall"

// endWithTests stops a server even when go test is killed or times out, and so runs no cleanup.
func endWithTests() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM} }
