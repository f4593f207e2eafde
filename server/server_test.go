package server_test

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/server"
	"github.com/interlock-mq/interlock/server/datadir"
)

func TestASecondServerIsRefused(t *testing.T) {
	t.Parallel()
	first := newConfig(t)
	first.ReplicaLease = time.Hour
	s := startSite(t, first)
	for shared, share := range map[string]func(*server.Config){
		"folder":   func(c *server.Config) { c.DataDir = s.config.DataDir },
		"database": func(c *server.Config) { c.DatabaseURL = s.config.DatabaseURL },
		"address":  func(c *server.Config) { c.Listen = strings.TrimPrefix(s.url, "http://") },
	} {
		config := newConfig(t)
		share(&config)
		ctx, cancel := context.WithCancel(t.Context())
		config.Ready = func(string) { cancel() }
		err := server.Run(ctx, config)
		cancel()
		if err == nil || fault.CodeOf(err) != fault.FailedPrecondition {
			t.Errorf("a second server on the same %s: got %v, want it refused", shared, err)
		}
	}
	announced, err := datadir.Dir(s.config.DataDir).ReadURL()
	check(t, err)
	equal(t, "the address in the first server's folder", announced, s.url)
	s.ask(viewerQuery, nil).ok()
}

func TestARevokedAdminTokenStaysRevokedUntilItsFileIsDeleted(t *testing.T) {
	t.Parallel()
	first := newSite(t)
	first.newToken("successor", access.Admin).mutate("revokeToken", object{"name": "admin"}).ok()
	first.stop()

	second := startSite(t, first.config)
	second.ask(viewerQuery, nil).unauthenticated("after a restart")
	second.stop()

	check(t, os.Remove(datadir.Dir(first.config.DataDir).AdminTokenPath()))
	third := startSite(t, first.config)
	third.ask(viewerQuery, nil).ok()
	third.withToken(first.token).ask(viewerQuery, nil).unauthenticated("the old token")
}
