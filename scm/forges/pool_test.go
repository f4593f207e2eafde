package forges_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/scm/egress"
	"github.com/interlock-mq/interlock/scm/forges"
)

type oneSecret string

func (s oneSecret) Get(context.Context, string, string) ([]byte, error) { return []byte(s), nil }

func lentLoopback(context.Context, string) (access.Tenant, error) {
	return access.Tenant{Loans: []access.Loan{"network:127.0.0.1/32"}}, nil
}

func TestAServerThatDoesNotSayWhatItIsIsNotTakenForAPlainRemote(t *testing.T) {
	for status, plain := range map[int]bool{
		http.StatusNotFound: true, http.StatusUnauthorized: true, http.StatusTooManyRequests: false, http.StatusBadGateway: false,
		http.StatusInternalServerError: false, http.StatusMovedPermanently: false,
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if status == http.StatusMovedPermanently {
				w.Header().Set("Location", "https://"+r.Host+r.URL.Path)
			}
			w.WriteHeader(status)
		}))
		kind, err := forges.NewPool(oneSecret("token"), &egress.Transports{Tenants: lentLoopback}).Detect(t.Context(), repo.Remote{URL: server.URL + "/team/app", Credential: "forge"})
		if kind != "" || (err == nil) != plain {
			t.Errorf("a server that answers %d: got the kind %q and the error %v", status, kind, err)
		}
		server.Close()
	}
}
