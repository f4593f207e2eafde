package e2e

import (
	"testing"

	"github.com/interlock-mq/interlock/internal/gittest"
	"github.com/interlock-mq/interlock/internal/tlstest"
)

func TestAChangeLandsOverTLSFromAPrivateAuthority(t *testing.T) {
	t.Parallel()
	issued, remote := tlstest.Issue(t, "127.0.0.1"), gittest.NewRemote(t)
	s := start(t, withFlags("--runners", "0", "--tls-cert", issued.CertFile, "--tls-key", issued.KeyFile))
	mentions(t, "the server's address", s.url, "https://")
	s.authority = issued.AuthorityFile
	s.startRunner("farm")
	remote.Branch("feature", "main", gittest.Files{"feature.txt": "new"})
	s.cli("queue", "create", "app", "--repo", remote.Path, "--target", "main", "--check", "unit=test -f feature.txt")
	s.cli("queue", "add", "app", "feature", "--wait")

	// Another machine has no data folder by which to know the server.
	s.env = append(s.env, "INTERLOCK_DATA="+t.TempDir(), "INTERLOCK_URL="+s.url)
	whoami := call{args: []string{"whoami"}, token: s.token}
	for _, unfit := range []string{"", tlstest.Issue(t, "127.0.0.1").AuthorityFile} {
		s.env = append(s.env, "INTERLOCK_CA_CERT="+unfit)
		mentions(t, "the refusal", s.run(whoami).exits(1).stdout, "certificate", "INTERLOCK_CA_CERT")
	}
	s.env = append(s.env, "INTERLOCK_CA_CERT="+issued.AuthorityFile)
	s.run(whoami).exits(0)
}
