package privatedb

import (
	"errors"
	"io/fs"
	"os"
	"os/user"
	"strconv"
	"syscall"

	"github.com/interlock-mq/interlock/domain/fault"
)

// chooseAccount picks the user for Postgres, which refuses to run as root. It is nil for anyone but root.
// A cluster stays with the user who owns it, even after a better one has been added to the machine.
func chooseAccount(cluster *os.Root) (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	info, err := cluster.Stat(".")
	if err != nil {
		return nil, unusableFolder(cluster.Name(), err)
	}
	if owner, ok := info.Sys().(*syscall.Stat_t); ok && owner.Uid != 0 {
		return &syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}, nil
	}
	account, err := lookUpAccount("postgres", "nobody")
	if err != nil {
		return nil, err
	}
	if err := handOver(cluster, account); err != nil {
		return nil, unusableFolder(cluster.Name(), err)
	}
	return account, nil
}

// lookUpAccount finds the first of the named users that exists and is not root.
func lookUpAccount(names ...string) (*syscall.Credential, error) {
	for _, name := range names {
		found, err := user.Lookup(name)
		if err != nil {
			continue
		}
		uid, uidErr := strconv.ParseUint(found.Uid, 10, 32)
		gid, gidErr := strconv.ParseUint(found.Gid, 10, 32)
		if errors.Join(uidErr, gidErr) == nil && uid != 0 {
			return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, nil
		}
	}
	return nil, fault.New(fault.FailedPrecondition, "Postgres cannot run as root, and none of the users %q exists", names).
		Try("run Interlock as an ordinary user, or add one with `useradd --system postgres`")
}

// handOver gives away a cluster that is new, or that root restored from a backup.
// The top folder goes last, so that an interrupted hand-over is repeated.
func handOver(cluster *os.Root, account *syscall.Credential) error {
	uid, gid := int(account.Uid), int(account.Gid)
	err := fs.WalkDir(cluster.FS(), ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		return cluster.Lchown(path, uid, gid)
	})
	if err != nil {
		return err
	}
	return cluster.Chown(".", uid, gid)
}
