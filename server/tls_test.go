package server_test

import (
	"crypto/tls"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/internal/tlstest"
	"github.com/interlock-mq/interlock/server"
)

func TestTLSIsServedAndARenewalIsPickedUp(t *testing.T) {
	t.Parallel()
	config, first, second := newConfig(t), tlstest.Issue(t, "127.0.0.1"), tlstest.Issue(t, "127.0.0.1")
	config.TLSCert, config.TLSKey = first.CertFile, second.KeyFile
	equal(t, "starting with another certificate's key", fault.CodeOf(server.Run(t.Context(), config)), fault.InvalidArgument)
	config.TLSKey = first.KeyFile
	s := startSite(t, config)
	ask := func(url string, trust *tls.Config) error {
		api, err := client.New(url, s.token, client.WithTLS(trust))
		check(t, err)
		_, err = api.Viewer(t.Context())
		return err
	}
	check(t, ask(s.url, first.Trust))
	for what, err := range map[string]error{
		"the system's authorities": ask(s.url, nil), "another authority": ask(s.url, second.Trust), "plain HTTP": ask(strings.Replace(s.url, "https", "http", 1), nil),
	} {
		equal(t, "the code with "+what, client.CodeOf(err), client.CodeUnavailable)
	}
	response, err := (&http.Client{Transport: &http.Transport{TLSClientConfig: first.Trust}}).
		Post(s.url+"/session", "application/json", strings.NewReader(encode(t, object{"token": s.token})))
	check(t, err)
	check(t, response.Body.Close())
	equal(t, "whether the cookie is Secure", response.Cookies()[0].Secure, true)

	renew := func(from, to string) {
		check(t, os.Rename(from, to))
		check(t, os.Chtimes(to, time.Time{}, time.Now().Add(time.Hour)))
	}
	renew(second.CertFile, first.CertFile)
	check(t, ask(s.url, first.Trust))
	renew(second.KeyFile, first.KeyFile)
	check(t, ask(s.url, second.Trust))
}
