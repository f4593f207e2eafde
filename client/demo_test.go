package client_test

import (
	"context"
	"log"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/interlock-mq/interlock/internal/gittest"
	"github.com/interlock-mq/interlock/server"
	"github.com/interlock-mq/interlock/server/datadir"
)

// demo is a real server, with its private Postgres, and a repository for the examples.
type demo struct {
	url, token, repo string
	stop             func()
}

const makeRepository = `
git init -q -b main work && cd work
echo Helo >greeting && git add greeting && git commit -qm 'Greet'
git switch -qc fix-typo && echo Hello >greeting && git commit -qam 'Fix a typo'
git clone -q --bare . ../app.git`

func startDemo() demo {
	dir, err := os.MkdirTemp("", "interlock-example")
	must(err)
	script := exec.Command("sh", "-ec", makeRepository)
	script.Dir, script.Env, script.Stderr = dir, gittest.Env(), os.Stderr
	must(script.Run())

	data, ready := filepath.Join(dir, "data"), make(chan string, 1)
	ctx, cancel := context.WithCancel(context.Background())
	var running conc.WaitGroup
	running.Go(func() {
		defer close(ready)
		must(server.Run(ctx, server.Config{
			DataDir: data, Listen: "127.0.0.1:0", Runners: 1, PollInterval: time.Second, Logger: slog.New(slog.DiscardHandler),
			Ready: func(url string) { ready <- url },
		}))
	})
	url, started := <-ready
	if !started {
		running.Wait()
	}
	token, err := datadir.Dir(data).ReadAdminToken()
	must(err)
	return demo{url: url, token: token, repo: filepath.Join(dir, "app.git"), stop: func() {
		cancel()
		running.Wait()
		must(os.RemoveAll(dir))
	}}
}

func must(err error) {
	if err != nil {
		log.Panic(err)
	}
}
