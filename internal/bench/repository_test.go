package bench

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/internal/gittest"
)

const (
	largeFiles     = 20_000
	filesPerFolder = 100
)

func changeName(i int) string { return fmt.Sprintf("change-%04d", i) }

// newRepository has files on main, and branches that each edit another of them.
func newRepository(b *testing.B, files, branches int) *gittest.Remote {
	var stream strings.Builder
	commit := func(ref, from string) {
		fmt.Fprintf(&stream, "commit refs/heads/%s\ncommitter Author <author@example.com> 1700000000 +0000\ndata %d\n%s\n%s", ref, len(ref), ref, from)
	}
	write := func(file int, content string) {
		fmt.Fprintf(&stream, "M 100644 inline folder-%d/file-%d.txt\ndata %d\n%s\n", file/filesPerFolder, file, len(content), content)
	}
	commit("main", "")
	for file := range files {
		write(file, fmt.Sprintln("file", file))
	}
	for i := range branches {
		commit(changeName(i), "from refs/heads/main\n")
		write(i*(files/branches), fmt.Sprintln("edited by", changeName(i)))
	}
	remote := gittest.NewEmptyRemote(b, "main")
	remote.GitWithInput(stream.String(), "fast-import", "--quiet")
	return remote
}

// bareGit does a queue's git work by hand, in a mirror of a remote.
type bareGit struct {
	b           *testing.B
	remote, dir string
}

func newBareGit(b *testing.B, remote *gittest.Remote) bareGit {
	g := bareGit{b, remote.Path, filepath.Join(b.TempDir(), "mirror.git")}
	gittest.Git(b, remote.Path, "clone", "--quiet", "--bare", "--no-local", "--template=", remote.Path, g.dir)
	return g
}

func (g bareGit) run(args ...string) string { return gittest.Git(g.b, g.dir, args...) }

func (g bareGit) merge(onto, branch string) (commit string) {
	tree := g.run("merge-tree", "--write-tree", onto, branch)
	return g.run("commit-tree", "-p", onto, "-p", branch, "-m", "Merge "+branch, tree)
}

func elapsed(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}
