//go:build !linux

package e2e

import "syscall"

func endWithTests() *syscall.SysProcAttr { return nil }
