// Package servertest runs a server inside a test's process.
package servertest

import (
	"context"
	"sync"
	"testing"

	"github.com/sourcegraph/conc"

	"github.com/interlock-mq/interlock/server"
)

// Start returns once the server is ready. Stop waits for it to end, and may be called again.
func Start(t *testing.T, config server.Config) (url string, stop func()) {
	ready := make(chan string, 1)
	config.Ready = func(url string) { ready <- url }
	ctx, cancel := context.WithCancel(context.Background())
	var running conc.WaitGroup
	running.Go(func() {
		defer close(ready)
		if err := server.Run(ctx, config); err != nil {
			t.Error(err)
		}
	})
	stop = sync.OnceFunc(func() {
		cancel()
		running.Wait()
	})
	if url = <-ready; url == "" {
		stop()
		t.FailNow()
	}
	return url, stop
}
