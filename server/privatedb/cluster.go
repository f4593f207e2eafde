package privatedb

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/interlock-mq/interlock/domain/fault"
)

const (
	clusterName = "cluster"
	dataName    = "data"
	// scratchName is where initdb works, so that dataName is either whole or absent.
	scratchName = "data.new"

	// noData is the version of a cluster that has not been initialized.
	noData = 0
)

// cluster is the one folder that Postgres may write to. It holds the data and the socket.
type cluster struct {
	Options
	// root keeps a privileged process from following links that Postgres's user could plant.
	root   *os.Root
	folder *os.File
	route  route
	// account is nil when Postgres runs as this process's user.
	account *syscall.Credential
}

func openCluster(options Options) (*cluster, error) {
	dir, err := filepath.Abs(options.Dir)
	if err != nil {
		return nil, unusableFolder(options.Dir, err)
	}
	options.Dir = dir
	c := &cluster{Options: options}
	if err := os.MkdirAll(c.path(), 0o700); err != nil {
		return nil, unusableFolder(dir, err)
	}
	if c.root, err = os.OpenRoot(c.path()); err != nil {
		return nil, unusableFolder(dir, err)
	}
	if err := c.prepare(); err != nil {
		return nil, errors.Join(err, c.close())
	}
	return c, nil
}

func (c *cluster) prepare() (err error) {
	if c.folder, err = c.root.Open("."); err != nil {
		return unusableFolder(c.Dir, err)
	}
	// Whoever reaches the socket is trusted, so this mode is the access control.
	if err := c.folder.Chmod(0o700); err != nil {
		return unusableFolder(c.Dir, err)
	}
	if c.account, err = chooseAccount(c.root); err != nil {
		return err
	}
	if c.account == nil && isPlainSocketDir(c.path()) {
		c.route = route{server: c.path(), client: c.path()}
		return nil
	}
	c.route, err = c.detour()
	return err
}

func (c *cluster) close() error {
	err := errors.Join(c.route.close(), c.root.Close())
	if c.folder != nil {
		err = errors.Join(err, c.folder.Close())
	}
	return err
}

func (c *cluster) path() string { return filepath.Join(c.Dir, clusterName) }

func (c *cluster) dataPath() string { return filepath.Join(c.path(), dataName) }

// dataVersion is the major version of the Postgres that wrote the data, or noData.
func (c *cluster) dataVersion() (int, error) {
	if _, err := c.root.Lstat(dataName); errors.Is(err, fs.ErrNotExist) {
		return noData, nil
	}
	text, err := c.root.ReadFile(dataName + "/PG_VERSION")
	if err != nil {
		return 0, c.damaged(err)
	}
	major, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 16)
	if err != nil || major == noData {
		return 0, c.damaged(fmt.Errorf("PG_VERSION holds %.20q", text))
	}
	return int(major), nil
}

func (c *cluster) damaged(cause error) error {
	return fault.New(fault.FailedPrecondition, "%s is not a whole Postgres data folder: %v", c.dataPath(), cause).
		Try("restore it from a backup, or move it away to start with an empty database").Because(cause)
}

func (c *cluster) initialize(ctx context.Context, binaries installation, lock *runLock) error {
	c.Logger.Info("creating the private Postgres database", "folder", c.Dir, "version", binaries.major)
	if err := c.root.RemoveAll(scratchName); err != nil {
		return unusableFolder(c.Dir, err)
	}
	arguments := []string{
		"--pgdata", c.route.server + "/" + scratchName, "--username", superuser,
		"--encoding", "UTF8", "--locale", "C", "--auth-local", "trust", "--auth-host", "reject",
	}
	if c.Disposable {
		arguments = append(arguments, "--no-sync")
	}
	initdb, err := c.spawn(binaries.initdb(), arguments, lock, syscall.SIGKILL)
	if err != nil {
		return err
	}
	select {
	case <-initdb.done:
	case <-ctx.Done():
		return errors.Join(fmt.Errorf("create the private Postgres database: %w", ctx.Err()), initdb.kill())
	}
	if initdb.err != nil {
		return initdb.failure("initdb failed").Try("correct what it reports about %s, or pass --database-url", c.Dir)
	}
	if err := c.root.Rename(scratchName, dataName); err != nil {
		return unusableFolder(c.Dir, err)
	}
	if c.Disposable {
		return nil
	}
	return syncFolders(c.path(), c.Dir)
}

func syncFolders(paths ...string) error {
	for _, path := range paths {
		folder, err := os.Open(path)
		if err != nil {
			return unusableFolder(path, err)
		}
		if err := errors.Join(folder.Sync(), folder.Close()); err != nil {
			return unusableFolder(path, err)
		}
	}
	return nil
}
