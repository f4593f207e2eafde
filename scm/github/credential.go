package github

import (
	"context"
	"crypto/rsa"
	"net/http"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/golang-jwt/jwt/v5"
	gh "github.com/google/go-github/v93/github"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/scm"
)

// tokenMargin is the least time that an installation's token has left when it is handed out.
const tokenMargin = 15 * time.Minute

// credential supplies the bearer token for a request.
type credential interface {
	token(ctx context.Context) (string, error)
}

func newCredential(secret, owner, name string, connect func(credential) (*gh.Client, error)) (credential, error) {
	const hint = "store a token, or an App's id on the first line and its private key after it"
	keyAt := strings.Index(secret, "-----BEGIN")
	if keyAt < 0 {
		if secret == "" || strings.ContainsFunc(secret, unicode.IsSpace) {
			return nil, fault.New(fault.InvalidArgument, "the credential for GitHub is neither a token nor an App's key").Try(hint)
		}
		return plainToken(scm.TokenIn(secret)), nil
	}
	before := strings.Fields(secret[:keyAt])
	if len(before) != 1 {
		return nil, fault.New(fault.InvalidArgument, "the credential for GitHub has a private key, but no App's id before it").Try(hint)
	}
	key, err := jwt.ParseRSAPrivateKeyFromPEM([]byte(secret[keyAt:]))
	if err != nil {
		return nil, fault.New(fault.InvalidArgument, "the key in the credential for GitHub is not an App's RSA key in PEM form").Try(hint)
	}
	app, err := connect(appKey{id: before[0], key: key})
	return &installation{app: app, owner: owner, name: name, renewing: make(chan struct{}, 1)}, err
}

type plainToken string

func (t plainToken) token(context.Context) (string, error) { return string(t), nil }

// appKey speaks as the App itself, which is good only for finding an installation and getting its tokens.
type appKey struct {
	id  string
	key *rsa.PrivateKey
}

func (a appKey) token(context.Context) (string, error) {
	// GitHub takes ten minutes at most, by its own clock, so a minute is left on either side.
	now := time.Now()
	return jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.RegisteredClaims{
		Issuer: a.id, IssuedAt: jwt.NewNumericDate(now.Add(-time.Minute)), ExpiresAt: jwt.NewNumericDate(now.Add(9 * time.Minute)),
	}).SignedString(a.key)
}

// installation speaks as an App in one repository.
type installation struct {
	app         *gh.Client
	owner, name string
	// renewing is a lock that a cancelled request need not wait for.
	renewing chan struct{}
	current  atomic.Pointer[gh.InstallationToken]
}

func (i *installation) find(ctx context.Context) (*gh.Installation, error) {
	found, _, err := i.app.Apps.GetRepositoryInstallation(ctx, i.owner, i.name)
	if err = failure("find the App's installation", err); forge.IsMissing(err) {
		// Callers take NotFound to be about what they asked for.
		return nil, forge.Failure(forge.GitHub, "sign in", http.StatusForbidden, "the App is not installed on "+i.owner+"/"+i.name)
	}
	return found, err
}

func (i *installation) token(ctx context.Context) (string, error) {
	select {
	case i.renewing <- struct{}{}:
		defer func() { <-i.renewing }()
	case <-ctx.Done():
		return "", failure("sign in", ctx.Err())
	}
	if current := i.current.Load(); time.Until(current.GetExpiresAt().Time) > tokenMargin {
		return current.GetToken(), nil
	}
	found, err := i.find(ctx)
	if err != nil {
		return "", err
	}
	fresh, _, err := i.app.Apps.CreateInstallationToken(ctx, found.GetID(), &gh.InstallationTokenOptions{Repositories: []string{i.name}})
	if err = failure("get a token for the App", err); forge.IsMissing(err) {
		return "", forge.Failure(forge.GitHub, "sign in", http.StatusForbidden, "the App was just uninstalled")
	} else if err != nil {
		return "", err
	}
	i.current.Store(fresh)
	return fresh.GetToken(), nil
}

// signer adds the credential to requests for the API, and to none that a redirect sends elsewhere.
type signer struct {
	next       http.RoundTripper
	origin     string
	credential credential
}

func (s *signer) RoundTrip(request *http.Request) (*http.Response, error) {
	if origin(request.URL) != s.origin {
		return s.next.RoundTrip(request)
	}
	token, err := s.credential.token(request.Context())
	if err != nil {
		return nil, err
	}
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := s.next.RoundTrip(request)
	if app, isApp := s.credential.(*installation); isApp && err == nil && (response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden) {
		// The token was revoked, or dates from before a permission was granted.
		app.current.Store(nil)
	}
	return response, err
}

// GitCredential implements scm.Forge.
func (f *Forge) GitCredential(ctx context.Context) (forge.GitCredential, error) {
	token, err := f.credential.token(ctx)
	return forge.GitCredential{User: "x-access-token", Password: token}, err
}
