package main

import (
	"context"
	"crypto/ed25519"
	"net"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/audit"
	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/server/datadir"
)

const maxKeyFileBytes = 4 << 10

type keyResult struct {
	AuditKey string `json:"auditKey"`
}

func (a *app) auditKeyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "key",
		Short:   "Print the public key that verifies the server's exports",
		Example: "interlock audit key > audit.pub",
	}
	return a.define(cmd, nil, func(ctx context.Context, _ []string) error {
		key, err := serverKey(ctx)
		if err != nil {
			return err
		}
		return printLine(a, keyResult{key}, "%s", key)
	})
}

// serverKey asks the configured server. The data folder answers for one on this machine that is down.
func serverKey(ctx context.Context) (string, error) {
	api, err := connect()
	if err == nil {
		var server client.Server
		if server, err = api.Server(ctx); !isOutage(err) {
			return server.AuditKey, err
		}
	}
	if path, pathErr := datadir.Default(); pathErr == nil && serverIsLocal() {
		if key, readErr := datadir.Dir(path).ReadAuditKey(); readErr == nil {
			return key, nil
		}
	}
	return "", err
}

func serverIsLocal() bool {
	configured := strings.TrimSpace(os.Getenv("INTERLOCK_URL"))
	parsed, err := url.Parse(configured)
	return configured == "" || err == nil && (parsed.Hostname() == "localhost" || net.ParseIP(parsed.Hostname()).IsLoopback())
}

// trustedKey reads --key, which is a key or a file that holds one, and is nil for the server's.
func (a *app) trustedKey(ctx context.Context, given *string) (ed25519.PublicKey, error) {
	switch {
	case given == nil:
		key, err := serverKey(ctx)
		if err != nil {
			return nil, fault.New(fault.Code(problemOf(err).Extensions.Code), "there is no key to verify with: %v", err).
				Try("pass the server's public key, or a file that holds it, with --key")
		}
		return audit.ParseKey(key)
	case *given == "" || strings.HasPrefix(strings.TrimSpace(*given), audit.KeyPrefix):
		return audit.ParseKey(*given)
	}
	saved, err := a.readLimited("the key", *given, maxKeyFileBytes)
	if err != nil {
		return nil, err
	}
	return audit.ParseKey(string(saved))
}
