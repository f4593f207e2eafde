// Package egress keeps the connections that the server makes for a tenant to the addresses that the tenant may reach.
package egress

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"syscall"
	"time"

	"github.com/interlock-mq/interlock/domain/access"
)

// Tenants says what a tenant has been lent now.
type Tenants func(ctx context.Context, name string) (access.Tenant, error)

// Transports keeps a transport for each tenant and set of loans. So no tenant is handed a connection that was opened
// for another, or under a loan that has been taken back.
type Transports struct {
	Tenants Tenants
	// Open makes a tenant's transport. It is Direct unless set.
	Open func(access.Tenant) *http.Transport

	mu     sync.Mutex
	opened map[string]opened
}

type opened struct {
	loans string
	*http.Transport
}

// Direct uses the environment's proxy only for a tenant that may reach any address, since a proxy connects unjudged.
func Direct(tenant access.Tenant) *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if !tenant.Has(access.AnyNetwork) {
		transport.Proxy, transport.DialContext = nil, DialFor(tenant, nil)
	}
	return transport
}

// DialFor connects only to what the tenant may reach, and what judge, unless nil, has no objection to either. Each
// address is judged as it is about to be connected to, so a name cannot resolve one way when checked and another when used.
func DialFor(tenant access.Tenant, judge func(netip.Addr) error) func(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := &net.Dialer{Timeout: 30 * time.Second, Control: func(_, address string, _ syscall.RawConn) error {
		switch target, err := netip.ParseAddrPort(address); {
		case err != nil:
			return err
		case !tenant.MayReach(target.Addr()):
			return errNotLent
		case judge != nil:
			return judge(target.Addr())
		}
		return nil
	}}
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		connection, err := dialer.DialContext(ctx, network, address)
		// The dialer's own error would say what the name resolves to.
		if errors.Is(err, errNotLent) {
			return nil, tenant.Unreachable(address)
		}
		return connection, err
	}
}

var errNotLent = errors.New("the address is not lent")

// For sends a tenant's requests, each under the loans that it has at that moment.
func (t *Transports) For(tenant string) http.RoundTripper { return tenantTransport{t, tenant} }

type tenantTransport struct {
	*Transports
	name string
}

func (t tenantTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	tenant, err := t.Tenants(request.Context(), t.name)
	if err == nil {
		return t.of(tenant).RoundTrip(request)
	}
	if request.Body != nil {
		_ = request.Body.Close()
	}
	return nil, err
}

func (t *Transports) of(tenant access.Tenant) *http.Transport {
	t.mu.Lock()
	defer t.mu.Unlock()
	loans := fmt.Sprintf("%q", tenant.Loans)
	known, found := t.opened[tenant.Name]
	if found && known.loans == loans {
		return known.Transport
	} else if found {
		known.CloseIdleConnections()
	}
	open := t.Open
	if open == nil {
		open = Direct
	}
	if t.opened == nil {
		t.opened = map[string]opened{}
	}
	t.opened[tenant.Name] = opened{loans, open(tenant)}
	return t.opened[tenant.Name].Transport
}

// CloseIdleConnections closes those of every tenant.
func (t *Transports) CloseIdleConnections() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, known := range t.opened {
		known.CloseIdleConnections()
	}
}
