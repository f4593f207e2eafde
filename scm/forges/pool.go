package forges

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/scm"
	"github.com/interlock-mq/interlock/scm/egress"
)

// Secrets holds credentials by name.
type Secrets interface {
	Get(ctx context.Context, tenant, name string) ([]byte, error)
}

// Pool keeps one adapter for each repository and credential, since an adapter may hold a token, a cache and a rate limit.
type Pool struct {
	secrets    Secrets
	transports *egress.Transports

	mu     sync.Mutex
	opened map[repo.Remote]opened
}

type opened struct {
	secret string
	scm.Forge
}

var _ scm.Forges = (*Pool)(nil)

// NewPool makes an empty pool.
func NewPool(secrets Secrets, transports *egress.Transports) *Pool {
	return &Pool{secrets: secrets, transports: transports, opened: map[repo.Remote]opened{}}
}

// Connection is how to reach a remote with a secret, as it was stored or typed.
func Connection(remote repo.Remote, secret string) scm.Options {
	client := &http.Client{Timeout: time.Minute, CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		// A redirect would turn a write into a read that succeeds, or take the token elsewhere.
		if first := earlier[0]; len(earlier) > 5 || next.Method != first.Method || !sameSite(next.URL, first.URL) {
			return errors.New("the repository has moved; a queue needs its present URL")
		}
		return nil
	}}
	secret = strings.TrimSpace(strings.ReplaceAll(strings.TrimPrefix(secret, "\uFEFF"), "\r\n", "\n"))
	return scm.Options{URL: remote.Page(), Secret: secret, HTTP: client}
}

func (p *Pool) options(ctx context.Context, remote repo.Remote) (scm.Options, error) {
	if remote.Page() == "" || remote.Credential == "" {
		return scm.Options{}, fault.New(fault.InvalidArgument, "a queue on a forge needs the repository's HTTPS URL, and a credential").
			Try("store a token with: interlock secret set NAME, and pass --credential NAME")
	}
	secret, err := p.secrets.Get(ctx, remote.Tenant, remote.Credential)
	options := Connection(remote, string(secret))
	options.HTTP.Transport = p.transports.For(remote.Tenant)
	return options, err
}

// Detect implements scm.Forges.
func (p *Pool) Detect(ctx context.Context, remote repo.Remote) (forge.Kind, error) {
	if remote.Page() == "" || remote.Credential == "" {
		return "", nil
	}
	options, err := p.options(ctx, remote)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	watch := &doubtWatch{next: options.HTTP.Transport}
	options.HTTP.Transport = watch
	kind := Detect(ctx, options)
	if kind != "" || watch.doubt == nil && ctx.Err() == nil {
		return kind, nil
	}
	if refusal, known := errors.AsType[*fault.Error](watch.doubt); known {
		return "", refusal
	}
	// Taken for a plain remote, a forge would get a queue that lands what nobody has reviewed.
	return "", fault.New(fault.Unavailable, "%s did not say whether it is on a forge: %v", remote.Page(), cmp.Or(watch.doubt, ctx.Err())).
		Try("check the URL and ask again, or say which with --forge gitea, github, gitlab or none")
}

// doubtWatch notices an answer that says nothing of what the server is.
type doubtWatch struct {
	next  http.RoundTripper
	doubt error
}

func (w *doubtWatch) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := w.next.RoundTrip(request)
	if err != nil {
		w.doubt = err
		return nil, err
	}
	if status := response.StatusCode; status == http.StatusTooManyRequests || status/100 == 5 && status != http.StatusNotImplemented {
		w.doubt = fmt.Errorf("it answered %d", status)
	} else if to, err := response.Location(); err == nil && !sameSite(to, request.URL) {
		w.doubt = fmt.Errorf("it redirects to %s://%s", to.Scheme, to.Host)
	}
	return response, nil
}

func sameSite(a, b *url.URL) bool { return a.Scheme == b.Scheme && a.Host == b.Host }

// Open implements scm.Forges. It reads the secret each time, so that a new value takes effect at once.
func (p *Pool) Open(ctx context.Context, remote repo.Remote) (scm.Forge, error) {
	options, err := p.options(ctx, remote)
	if err != nil {
		return nil, err
	}
	remote.Target = ""
	p.mu.Lock()
	defer p.mu.Unlock()
	if known, found := p.opened[remote]; found && known.secret == options.Secret {
		return known.Forge, nil
	}
	adapter, err := Open(forge.Kind(remote.Forge), options)
	if err != nil {
		return nil, err
	}
	p.opened[remote] = opened{options.Secret, adapter}
	return adapter, nil
}

// GitCredential signs git in to a remote on a forge.
func (p *Pool) GitCredential(ctx context.Context, remote repo.Remote) (forge.GitCredential, error) {
	adapter, err := p.Open(ctx, remote)
	if err != nil {
		return forge.GitCredential{}, err
	}
	return adapter.GitCredential(ctx)
}
