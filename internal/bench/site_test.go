package bench

import (
	"encoding/json"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/internal/binarytest"
	"github.com/interlock-mq/interlock/scm/gitea/giteatest"
	"github.com/interlock-mq/interlock/server/datadir"
)

// builtBinary is INTERLOCK_BENCH_BINARY, or else is built from this checkout.
func builtBinary() (string, error) {
	if path := os.Getenv("INTERLOCK_BENCH_BINARY"); path != "" {
		return path, nil
	}
	return binarytest.Path()
}

func TestMain(m *testing.M) {
	m.Run()
	giteatest.Stop()
	binarytest.Finish()
}

// installation is the real binary, serving with its shipped defaults. Those include a private Postgres that flushes to disk.
type installation struct {
	api        *client.Client
	url, token string
	dataDir    string
	pid        int
}

// install serves until the benchmark ends. The flags are added to those of interlock serve.
func install(b *testing.B, flags ...string) *installation {
	program, err := builtBinary()
	must(b, err)
	// Postgres, which does not run as root, could not enter the folders of b.TempDir.
	dir, err := os.MkdirTemp("", "interlock-bench-")
	must(b, err)
	b.Cleanup(func() { must(b, os.RemoveAll(dir)) })
	serve := exec.Command(program, append([]string{"serve", "--json", "--data", dir, "--listen", "127.0.0.1:0", "--log-level", "warn"}, flags...)...)
	serve.Stderr = os.Stderr
	announcement, err := serve.StdoutPipe()
	must(b, err)
	must(b, serve.Start())
	b.Cleanup(func() {
		must(b, serve.Process.Signal(os.Interrupt))
		must(b, serve.Wait())
	})
	var ready struct{ URL string }
	must(b, json.NewDecoder(announcement).Decode(&ready))
	in := &installation{url: ready.URL, dataDir: dir, pid: serve.Process.Pid}
	in.token, err = datadir.Dir(dir).ReadAdminToken()
	must(b, err)
	in.api, err = client.New(in.url, in.token)
	must(b, err)
	return in
}

// size is the number in an environment variable, or else the full size.
func size(b *testing.B, variable string, full int) int {
	written := os.Getenv(variable)
	if written == "" {
		return full
	}
	n, err := strconv.Atoi(written)
	must(b, err)
	return n
}
