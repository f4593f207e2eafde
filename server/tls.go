package server

import (
	"crypto/tls"
	"encoding/pem"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/server/datadir"
)

// certificate is the server's, read again whenever its files have changed, so that a renewal needs no restart.
type certificate struct {
	certFile, keyFile string
	logger            *slog.Logger

	mu sync.Mutex
	// dir, once set, is told of each certificate, for the clients on this machine.
	dir      datadir.Dir
	loaded   *tls.Certificate
	modified [2]time.Time
}

// loadCertificate returns nil for a server that speaks plain HTTP.
func loadCertificate(config Config) (*certificate, error) {
	if config.TLSCert == "" {
		return nil, nil
	}
	c := &certificate{certFile: config.TLSCert, keyFile: config.TLSKey, logger: config.Logger}
	return c, c.refresh()
}

func (c *certificate) refresh() error {
	var modified [2]time.Time
	for i, path := range []string{c.certFile, c.keyFile} {
		if info, err := os.Stat(path); err == nil {
			modified[i] = info.ModTime()
		}
	}
	if c.loaded != nil && modified == c.modified {
		return nil
	}
	c.modified = modified
	pair, err := tls.LoadX509KeyPair(c.certFile, c.keyFile)
	if err != nil {
		return fault.New(fault.InvalidArgument, "the TLS certificate cannot be used: %v", err).
			Try("give --tls-cert a PEM file with the certificate and its chain, and --tls-key one with its key, without a passphrase")
	}
	c.loaded = &pair
	return c.publish()
}

func (c *certificate) publish() error {
	if c.dir == "" {
		return nil
	}
	return c.dir.WriteCertificate(string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.loaded.Certificate[0]})))
}

// serveFrom must be called before the first connection is accepted. It offers no HTTP/2, under which a client that
// stops reading one stream would not meet writeTimeout.
func (c *certificate) serveFrom(dir datadir.Dir) (*tls.Config, error) {
	c.dir = dir
	return &tls.Config{MinVersion: tls.VersionTLS12, NextProtos: []string{"http/1.1"}, GetCertificate: c.get}, c.publish()
}

func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.refresh(); err != nil {
		c.logger.Warn("the certificate's files have changed, and the earlier certificate is still served", "error", err)
	}
	return c.loaded, nil
}
