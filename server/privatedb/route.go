package privatedb

import (
	"os"
	"regexp"
)

// maxSocketPath is the shortest limit among the supported systems: macOS allows 103 bytes, Linux 107.
const maxSocketPath = 103

// Postgres and its clients both read a comma as a list separator, and they disagree about quoting.
var plainPath = regexp.MustCompile(`^[A-Za-z0-9/._-]+$`)

// route is how Postgres and its clients each spell the cluster's folder.
type route struct {
	server, client string
	// temporary is a folder made for the route, or empty.
	temporary string
}

func (r route) close() error {
	if r.temporary == "" {
		return nil
	}
	return os.RemoveAll(r.temporary)
}

func isPlainSocketDir(path string) bool {
	return len(path+"/"+socketName) <= maxSocketPath && plainPath.MatchString(path)
}
