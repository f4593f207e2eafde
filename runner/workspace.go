package runner

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/work"
)

const workspacePrefix = "job-"

// workspace is the folder of one run. The checkout is only a part of it, and so stays clean.
type workspace string

// newWorkspace keeps the name short, since checks make unix sockets under TMPDIR.
func newWorkspace(workDir string) workspace {
	return workspace(filepath.Join(workDir, workspacePrefix+strings.ToLower(rand.Text()[:8])))
}

func (w workspace) checkout() string    { return filepath.Join(string(w), "src") }
func (w workspace) temporary() string   { return filepath.Join(string(w), "tmp") }
func (w workspace) changesFile() string { return filepath.Join(string(w), "changes") }
func (w workspace) pathsFile() string   { return filepath.Join(string(w), "paths") }
func (w workspace) eventFile() string   { return filepath.Join(string(w), "event.json") }

func (w workspace) create() error {
	if err := os.MkdirAll(string(w), 0o700); err != nil {
		return err
	}
	return errors.Join(os.Mkdir(w.checkout(), 0o755), os.Mkdir(w.temporary(), 0o700))
}

// clear undoes create, so that the folder can be used again.
func (w workspace) clear() {
	for _, path := range []string{w.checkout(), w.temporary(), w.changesFile(), w.pathsFile()} {
		_ = os.RemoveAll(path) // What stays makes the next try say that the folder is not empty.
	}
	_ = os.Remove(string(w))
}

func (w workspace) describe(job work.Job, paths []string) error {
	if job.Run != nil {
		if err := os.WriteFile(w.eventFile(), []byte(cmp.Or(string(job.Run.Envelope), "{}")+"\n"), 0o600); err != nil {
			return err
		}
	}
	var changeLines, pathLines []byte
	for _, change := range job.Changes {
		changeLines = fmt.Appendln(changeLines, change.Revision, change.Name)
	}
	for _, path := range paths {
		pathLines = fmt.Appendln(pathLines, quotePath(path))
	}
	return errors.Join(os.WriteFile(w.changesFile(), changeLines, 0o600), os.WriteFile(w.pathsFile(), pathLines, 0o600))
}

// quotePath writes a path as git does with core.quotePath off.
func quotePath(path string) string {
	const special, escapes = "\a\b\t\n\v\f\r\"\\", `abtnvfr"\`
	var quoted []byte
	for _, b := range []byte(path) {
		switch index := strings.IndexByte(special, b); {
		case index >= 0:
			quoted = append(quoted, '\\', escapes[index])
		case b < ' ' || b == 0x7f:
			quoted = fmt.Appendf(quoted, `\%03o`, b)
		default:
			quoted = append(quoted, b)
		}
	}
	if len(quoted) == len(path) {
		return path
	}
	return `"` + string(quoted) + `"`
}

// LockDir keeps a second runner out of a folder, where it would remove the first one's checkouts.
func LockDir(dir string) (unlock func(), err error) {
	var file *os.File
	if err = os.MkdirAll(dir, 0o700); err == nil {
		file, err = os.OpenFile(filepath.Join(dir, "lock"), os.O_RDWR|os.O_CREATE, 0o600)
	}
	if err != nil {
		return nil, unusable(dir, err)
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		if _ = file.Close(); !errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, unusable(dir, err)
		}
		return nil, fault.New(fault.FailedPrecondition, "another runner is using %s", dir).Try("give this one another --name or --dir, or that one more --slots")
	}
	return func() {
		// A child that is being started shares the file for a moment, and would keep the lock.
		_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN)
		_ = file.Close()
	}, nil
}

func unusable(dir string, err error) error {
	return fault.New(fault.FailedPrecondition, "cannot use %q for checkouts: %v", dir, err).Try("choose a folder that this user may write to").Because(err)
}

// prepareWorkDir removes the workspaces that a killed runner left, and returns the folder's absolute path.
func prepareWorkDir(dir string, logger *slog.Logger) (string, error) {
	err := os.MkdirAll(dir, 0o700)
	var entries []fs.DirEntry
	if err == nil {
		entries, err = os.ReadDir(dir)
	}
	if err != nil {
		return "", unusable(dir, err)
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), workspacePrefix) {
			removeFolder(filepath.Join(dir, entry.Name()), logger)
		}
	}
	return filepath.Abs(dir)
}

// removeFolder also removes read-only folders, such as those of Go's module cache.
func removeFolder(dir string, logger *slog.Logger) {
	if os.RemoveAll(dir) == nil {
		return
	}
	// Whatever the walk cannot open up, the second removal reports.
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	if err := os.RemoveAll(dir); err != nil {
		logger.Warn("could not remove a checkout", "error", err)
	}
}
