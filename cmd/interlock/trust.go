package main

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"os"
	"strings"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/server/datadir"
)

// newClient is client.New with the trust that trustFor gives. The folder may be empty.
func newClient(url, token string, dir datadir.Dir) (*client.Client, error) {
	trust, err := trustFor(url, dir)
	if err != nil {
		return nil, err
	}
	return client.New(url, token, client.WithTLS(trust))
}

// trustFor says how to judge a server's certificate, or with nil leaves that to the system.
func trustFor(url string, dir datadir.Dir) (*tls.Config, error) {
	if !strings.HasPrefix(strings.ToLower(url), "https://") {
		return nil, nil
	}
	if own, err := dir.ReadURL(); dir != "" && err == nil && own == strings.TrimRight(url, "/") {
		return pinnedTo(dir), nil
	}
	path := os.Getenv("INTERLOCK_CA_CERT")
	if path == "" {
		return nil, nil
	}
	saved, err := os.ReadFile(path)
	if err != nil {
		return nil, fault.New(fault.InvalidArgument, "INTERLOCK_CA_CERT cannot be read: %v", err)
	}
	decoded, _ := policy.DecodeFile(saved) // What is not text holds no certificate.
	authorities := x509.NewCertPool()
	if !authorities.AppendCertsFromPEM([]byte(decoded)) {
		return nil, fault.New(fault.InvalidArgument, "INTERLOCK_CA_CERT names a file with no PEM certificate in it").Try("give the certificate of the server's authority")
	}
	return &tls.Config{RootCAs: authorities}, nil
}

// pinnedTo knows a data folder's server by the very certificate that it has put there, since that seldom names the
// loopback address at which it is reached. The file is read each time, because a runner outlives a renewal.
func pinnedTo(dir datadir.Dir) *tls.Config {
	return &tls.Config{InsecureSkipVerify: true, VerifyConnection: func(connection tls.ConnectionState) error {
		written, err := dir.ReadCertificate()
		if block, _ := pem.Decode([]byte(written)); err == nil && (block == nil || !bytes.Equal(block.Bytes, connection.PeerCertificates[0].Raw)) {
			err = errors.New("its certificate is not the one that the data folder's server uses")
		}
		return err
	}}
}
