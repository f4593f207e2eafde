// Package tlstest issues certificates for tests, each from a private authority of its own.
package tlstest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Issued is a server's certificate and key, and its authority's certificate, as PEM files.
type Issued struct {
	CertFile, KeyFile, AuthorityFile string
	// Trust accepts that authority alone.
	Trust *tls.Config
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Issue makes a certificate for a name or an address.
func Issue(t testing.TB, host string) Issued {
	dir := t.TempDir()
	write := func(name, kind string, der []byte) string {
		path := filepath.Join(dir, name)
		return must(path, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
	}
	authorityKey, key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	from, until := time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	authority := &x509.Certificate{
		Subject: pkix.Name{CommonName: "A private authority"}, NotBefore: from, NotAfter: until, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	authority = must(x509.ParseCertificate(must(x509.CreateCertificate(rand.Reader, authority, authority, authorityKey.Public(), authorityKey))))
	leaf := &x509.Certificate{NotBefore: from, NotAfter: until, DNSNames: []string{host}}
	if address := net.ParseIP(host); address != nil {
		leaf.DNSNames, leaf.IPAddresses = nil, []net.IP{address}
	}
	trusted := x509.NewCertPool()
	trusted.AddCert(authority)
	return Issued{
		CertFile: write("cert.pem", "CERTIFICATE", must(x509.CreateCertificate(rand.Reader, leaf, authority, key.Public(), authorityKey))),
		KeyFile:  write("key.pem", "PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(key))),

		AuthorityFile: write("authority.pem", "CERTIFICATE", authority.Raw), Trust: &tls.Config{RootCAs: trusted},
	}
}
