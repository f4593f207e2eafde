package git

import (
	"context"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/internal/gittest"
)

// lend replaces the loans of the fixture's tenant.
func (f *fixture) lend(loans ...access.Loan) {
	f.client.tenants = func(_ context.Context, name string) (access.Tenant, error) {
		return access.Tenant{Name: name, Loans: loans}, nil
	}
}

const loopback access.Loan = "network:127.0.0.1/32"

func TestAConfinedTenantsGitGoesToTheJudgedAddressAndNoFurther(t *testing.T) {
	f := setup(t)
	var redirected, proxied atomic.Int32
	proxy := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { proxied.Add(1) }))
	t.Cleanup(proxy.Close)
	mux := http.NewServeMux()
	mux.Handle("/", gitBackend(t))
	mux.Handle("/moved/", http.RedirectHandler("/beyond/info/refs?service=git-upload-pack", http.StatusFound))
	mux.HandleFunc("/beyond/", func(http.ResponseWriter, *http.Request) { redirected.Add(1) })
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	origin := strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
	f.client.env = append(f.client.env, "http_proxy="+proxy.URL, "no_proxy=", "NO_PROXY=")

	f.spec.URL = origin + f.Path
	f.lend()
	if said := failsWith(t, f.probeError(), fault.PermissionDenied, "localhost, which is not at a public address"); strings.Contains(said, "127.0.0.1") {
		t.Errorf("the refusal says what the name resolves to: %s", said)
	}
	f.lend(loopback)
	noError(t, f.probeError())
	e, err := f.client.endpoint(f.spec)
	noError(t, err)
	held, err := e.admit(t.Context(), command{args: []string{"fetch"}})
	noError(t, err)
	equal(t, held.config[1], setting{"http.curloptResolve", strings.TrimPrefix(origin, "http://") + ":127.0.0.1"})

	f.spec.URL = origin + "/moved"
	failsWith(t, f.probeError(), fault.Unavailable, "302")
	equal(t, redirected.Load()+proxied.Load(), 0)
	for url, code := range map[string]fault.Code{
		strings.Replace(origin, "localhost", "0x7f.1", 1): fault.InvalidArgument, strings.Replace(origin, "localhost", "a@localhost@localhost", 1): fault.InvalidArgument,
		strings.Replace(origin, "http", "git", 1): fault.PermissionDenied,
	} {
		f.spec.URL = url + f.Path
		failsWith(t, f.probeError(), code)
	}
}

func TestSSHWithoutAKeyOfItsOwnNeedsALoan(t *testing.T) {
	f := setup(t)
	f.overSSH()
	f.spec.URL = strings.Replace(f.spec.URL, "127.0.0.1", "localhost", 1)
	f.lend()
	failsWith(t, f.probeError(), fault.PermissionDenied, "not at a public address")
	f.lend(loopback)
	noError(t, f.probeError())
	mentions(t, readFile(t, f.client.knownHosts()), "[localhost]:")
	f.spec.Credential = ""
	failsWith(t, f.probeError(), fault.PermissionDenied, "the server's SSH keys", "--lend git-credentials")
}

func TestWhatATreeNamesNeedsLoansToo(t *testing.T) {
	f := setup(t)
	own := access.Loan("folder:" + f.Path)
	f.lend(own)
	pointer := "version https://git-lfs.github.com/spec/v1\noid sha256:" + strings.Repeat("a", 64) + "\nsize 1\n"
	large := f.Branch("large", "trunk", gittest.Files{".gitattributes": "*.bin filter=lfs\n", "a.bin": pointer})
	failsWith(t, f.client.Checkout(t.Context(), f.spec, large, filepath.Join(t.TempDir(), "work")), fault.PermissionDenied, "--lend lfs")

	theirs := gittest.NewRemote(t)
	nested := f.Commit("trunk", withSubmodule("lib", theirs.Path, theirs.Head()))
	_, err := f.checkout(nested)
	failsWith(t, err, fault.FailedPrecondition, `submodule "lib"`, "may not use that path")
	f.lend(own, access.Loan("folder:"+theirs.Path))
	f.cleanCheckout(nested)
}
