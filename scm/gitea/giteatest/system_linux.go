package giteatest

import "syscall"

// dieWithParent keeps a test binary that is killed from leaving Gitea behind.
func dieWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGKILL }
