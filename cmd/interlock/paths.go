package main

import (
	"io"
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"github.com/interlock-mq/interlock/domain/fault"
)

// absolutePath also expands a leading ~, which shells leave alone in --flag=~/path.
func absolutePath(path string) (string, error) {
	if first, rest, _ := strings.Cut(path, "/"); strings.HasPrefix(first, "~") {
		home, err := homeOf(first[1:])
		if err != nil {
			return "", fault.New(fault.InvalidArgument, "%s cannot be expanded: %v", first, err).Try("give the absolute path")
		}
		path = filepath.Join(home, rest)
	}
	return filepath.Abs(path)
}

func homeOf(name string) (string, error) {
	if name == "" {
		return os.UserHomeDir()
	}
	account, err := user.Lookup(name)
	if err != nil {
		return "", err
	}
	return account.HomeDir, nil
}

// repositoryURL makes a local path absolute, since the server has another working directory. All else is the server's
// to judge. As for git, a colon before the first slash makes a URL.
func repositoryURL(typed string) (string, error) {
	first, _, _ := strings.Cut(typed, "/")
	if first == "" || strings.Contains(first, ":") || strings.HasPrefix(first, "-") {
		return typed, nil
	}
	return absolutePath(typed)
}

// openInput opens a file, or standard input for "-". What is, say, "the policy".
func (a *app) openInput(what, path string) (io.ReadCloser, error) {
	if path == "-" {
		return io.NopCloser(a.stdin), nil
	}
	return openFile(what, path, os.O_RDONLY)
}

// openFile makes a new file readable by its owner alone.
func openFile(what, path string, flags int) (*os.File, error) {
	absolute, err := absolutePath(path)
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(absolute, flags, 0o600)
	if err != nil && flags == os.O_RDONLY {
		return nil, fault.New(fault.InvalidArgument, "%s cannot be read: %v", what, err)
	} else if err != nil {
		return nil, fault.New(fault.InvalidArgument, "%s cannot be written: %v", what, err)
	}
	return file, nil
}

// readLimited reads what openInput opens, and stops as soon as it is past limit.
func (a *app) readLimited(what, path string, limit int) ([]byte, error) {
	file, err := a.openInput(what, path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // It is only read.
	content, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	switch {
	case err != nil:
		return nil, fault.New(fault.InvalidArgument, "%s cannot be read: %v", what, err)
	case len(content) > limit:
		return nil, fault.New(fault.InvalidArgument, "%s is larger than the limit of %d KiB", what, limit>>10).Try("check that it is the right file")
	}
	return content, nil
}

// openRegularFile is openFile for what must be read more than once. Opening a named pipe would wait for its other end.
func openRegularFile(what, typed string, flags int) (*os.File, error) {
	path, err := absolutePath(typed)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fault.New(fault.InvalidArgument, "%s is not a regular file", typed)
	}
	return openFile(what, typed, flags)
}
