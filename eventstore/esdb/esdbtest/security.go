package esdbtest

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
)

// The users of a secure server, who share a password. Operator may use streams but not read $all.
const (
	Admin    = "admin"
	Operator = "ops"
	Password = "pa@ss/w,ord?" // It needs escaping in a URL.
)

type security struct {
	transport credentials.TransportCredentials
	// pemFile holds one self-signed certificate and its key, which serve as authority, server and user.
	pemFile string
}

func newSecurity(t testing.TB) *security {
	t.Helper()
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: Admin}, IPAddresses: []net.IP{net.ParseIP(loopback)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	check(err)
	encodedKey, err := x509.MarshalPKCS8PrivateKey(key)
	check(err)
	bundle := slices.Concat(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encodedKey}))
	pemFile := filepath.Join(t.TempDir(), "esdb.pem")
	check(os.WriteFile(pemFile, bundle, 0o600))

	authorities := x509.NewCertPool()
	authorities.AppendCertsFromPEM(bundle)
	return &security{pemFile: pemFile, transport: credentials.NewTLS(&tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}},
		ClientAuth:   tls.VerifyClientCertIfGiven, ClientCAs: authorities, MinVersion: tls.VersionTLS12,
	})}
}

// authorize lets everything pass on a server without security.
func (s *security) authorize(ctx context.Context, readsAll bool) error {
	switch {
	case s == nil, hasCertificate(ctx), logsInAs(ctx, Admin):
		return nil
	case !logsInAs(ctx, Operator):
		return status.Error(codes.Unauthenticated, "bad login")
	case readsAll:
		return status.Error(codes.PermissionDenied, "access denied")
	}
	return nil
}

func logsInAs(ctx context.Context, user string) bool {
	header := "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+Password))
	return slices.Contains(metadata.ValueFromIncomingContext(ctx, "authorization"), header)
}

func hasCertificate(ctx context.Context) bool {
	caller, found := peer.FromContext(ctx)
	if !found {
		return false
	}
	session, secured := caller.AuthInfo.(credentials.TLSInfo)
	return secured && len(session.State.VerifiedChains) > 0
}
