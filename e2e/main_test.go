package e2e

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/interlock-mq/interlock/internal/binarytest"
	"github.com/interlock-mq/interlock/internal/pgtest"
)

// storiesAtOnce is the default of -parallel. Stories mostly wait, and their servers share one Postgres's connections.
const storiesAtOnce = "4"

// binary is the interlock under test.
var binary string

func TestMain(m *testing.M) {
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, "e2e:", err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) (err error) {
	if err := flag.Set("test.parallel", storiesAtOnce); err != nil {
		return err
	}
	if binary, err = binarytest.Path(); err == nil {
		pgtest.Main(m)
	}
	binarytest.Finish()
	return err
}

// dependOnSources lists the module's folders. The cache of go test sees what a running test reads and not what
// TestMain builds, so it would otherwise repeat an old result for a new binary.
var dependOnSources = sync.OnceValue(func() error {
	const root = ".."
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != root && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules") {
			return fs.SkipDir
		}
		return nil
	})
})
