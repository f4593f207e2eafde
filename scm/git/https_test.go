package git

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/internal/gittest"
)

const token = "s3cret-t0ken"

// gitBackend serves every repository on the machine by its path.
func gitBackend(t *testing.T) http.Handler {
	t.Helper()
	program, err := exec.LookPath("git")
	noError(t, err)
	return &cgi.Handler{
		Path: program, Args: []string{"http-backend"}, Stderr: io.Discard, Logger: log.New(io.Discard, "", 0),
		Env: append(gittest.Env(), "GIT_PROJECT_ROOT=/", "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=someone"),
	}
}

// private admits the token, with which the user "reader" may not push.
func private(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch user, password, _ := r.BasicAuth(); {
		case password != token:
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			http.Error(w, "bad password "+password, http.StatusUnauthorized)
		case user == "reader" && strings.Contains(r.URL.String(), "receive-pack"):
			http.Error(w, "no writing with "+password, http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// serve starts an HTTPS server that the client trusts.
func (f *fixture) serve(handler http.Handler) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	f.t.Cleanup(server.Close)
	authority := filepath.Join(f.t.TempDir(), "ca.pem")
	writeFile(f.t, authority, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	f.client.env = append(f.client.env, "GIT_SSL_CAINFO="+authority)
	return server
}

// overHTTPS makes the fixture reach its remote through a private server.
func (f *fixture) overHTTPS(handler http.Handler) *httptest.Server {
	server := f.serve(private(handler))
	f.spec.URL, f.spec.Credential, f.secrets["forge"] = server.URL+f.Path, "forge", token
	return server
}

// bystander is another host, which asks for a credential and counts its requests and those that bring one.
func (f *fixture) bystander() (server *httptest.Server, requests, credentials *atomic.Int64) {
	requests, credentials = new(atomic.Int64), new(atomic.Int64)
	return f.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if r.Header.Get("Authorization") != "" {
			credentials.Add(1)
		}
		private(http.NotFoundHandler()).ServeHTTP(w, r)
	})), requests, credentials
}

func TestLandingOverHTTPSLeavesTheTokenNowhere(t *testing.T) {
	f := setup(t)
	f.overHTTPS(gitBackend(t))
	f.secrets["forge"] = "\uFEFF" + token + "\r\n"
	calls := f.recordGit()
	f.landsEndToEnd()
	if arguments := strings.Join(calls(), "\n"); strings.Contains(arguments, token) {
		t.Errorf("the token is among the arguments:\n%s", arguments)
	}
	holdsNowhere(t, f.client.dir, token)
}

func TestProbeTellsHTTPSFailuresApart(t *testing.T) {
	f := setup(t)
	server := f.overHTTPS(gitBackend(t))
	f.secrets["forge"] = "writer:" + token
	noError(t, f.probeError())
	for _, c := range []struct {
		secret string
		code   fault.Code
		cause  string
	}{
		{"wrong-" + token, fault.PermissionDenied, `did not accept the credential "forge"`},
		{"reader:" + token, fault.PermissionDenied, "can be read but not pushed to"},
		{token + "\nhost=elsewhere", fault.FailedPrecondition, "not one line"},
		{"-----BEGIN OPENSSH PRIVATE KEY-----\n" + token, fault.FailedPrecondition, "is an SSH key"},
	} {
		f.secrets["forge"] = c.secret
		if shown := failsWith(t, f.probeError(), c.code, c.cause); strings.Contains(shown, token) {
			t.Errorf("%q shows the token", shown)
		}
	}
	f.secrets["forge"] = token
	f.spec.Tenant = "another"
	failsWith(t, f.probeError(), fault.NotFound, `no secret "forge"`)
	f.spec.Tenant, f.spec.URL = "default", server.URL+f.Path+"/absent"
	failsWith(t, f.probeError(), fault.NotFound, "no git repository")
	f.spec.Credential = ""
	failsWith(t, f.probeError(), fault.PermissionDenied, "needs a credential")

	distrustful := f.replica()
	distrustful.spec = f.spec
	failsWith(t, distrustful.probeError(), fault.Unavailable, "certificate", "GIT_SSL_CAINFO")
}

func TestProbeSeesAShallowRepositoryOverHTTPS(t *testing.T) {
	f := setup(t)
	f.overHTTPS(gitBackend(t))
	writeFile(t, filepath.Join(f.Path, "shallow"), string(f.Commit("trunk", nil))+"\n")
	failsWith(t, f.probeError(), fault.FailedPrecondition, "shallow")
}

func TestARedirectCarriesTheCredentialToNoOtherHost(t *testing.T) {
	f := setup(t)
	other, requests, credentials := f.bystander()
	backend := private(gitBackend(t))
	redirect := func(prefix, to string) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, to+strings.TrimPrefix(r.URL.String(), prefix), http.StatusMovedPermanently)
		})
	}
	mux := http.NewServeMux()
	mux.Handle("/", backend)
	mux.Handle("/renamed/", redirect("/renamed", ""))
	mux.Handle("/away/", redirect("/away", other.URL))
	mux.Handle("/away-once-signed-in/", private(redirect("/away-once-signed-in", other.URL)))
	server := f.serve(mux)
	f.spec.Credential, f.secrets["forge"] = "forge", token

	f.spec.URL = server.URL + "/renamed" + f.Path
	noError(t, f.probeError())
	for _, prefix := range []string{"/away", "/away-once-signed-in"} {
		f.spec.URL = server.URL + prefix + f.Path
		failsWith(t, f.probeError(), fault.PermissionDenied)
		if requests.Swap(0) == 0 {
			t.Errorf("%s never led to the other host", prefix)
		}
		equal(t, credentials.Load(), 0)
	}
}

func TestALostAnswerIsUnclearAndNoConnectionIsAnError(t *testing.T) {
	f := setup(t)
	backend := gitBackend(t)
	var answer atomic.Int64
	const hangUp = -1
	server := f.overHTTPS(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if answer.Load() == 0 || !strings.HasSuffix(r.URL.Path, "/git-receive-pack") {
			backend.ServeHTTP(w, r)
			return
		}
		backend.ServeHTTP(httptest.NewRecorder(), r)
		if answer.Load() == hangUp {
			panic(http.ErrAbortHandler)
		}
		w.WriteHeader(int(answer.Load()))
	}))
	landing := f.candidate()
	for _, status := range []int64{hangUp, http.StatusBadGateway, http.StatusOK} {
		answer.Store(status)
		f.SetRef("refs/heads/trunk", string(landing.Expected))
		f.SetRef(permitRef, string(landing.Commit))
		equal(t, f.land(landing).Outcome, repo.PushUnclear)
		equal(t, f.Head(), landing.Commit)

		_, err := f.client.Publish(t.Context(), f.spec, repo.Publication{Commit: landing.Commit, Branch: fmt.Sprint("interlock/q/", status)})
		failsWith(t, err, fault.Unavailable)
		_, err = f.client.Revoke(t.Context(), f.spec, permitRef)
		failsWith(t, err, fault.Unavailable)
	}

	server.Close()
	_, err := f.client.Land(t.Context(), f.spec, landing)
	failsWith(t, err, fault.Unavailable, "cannot reach", "connect")
}
