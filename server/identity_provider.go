package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
)

// OIDC is the identity provider at which people sign in. The zero value is none.
type OIDC struct {
	Issuer, ClientID string
	// ClientSecret is empty for a public client.
	ClientSecret string
	// GroupsClaim is "groups" unless set. Without a NameClaim a person is known by a verified email, or else their subject.
	GroupsClaim, NameClaim string
	// Scopes are asked for beside openid and email.
	Scopes []string
}

func (o OIDC) validate() error {
	if (o.Issuer == "") != (o.ClientID == "") {
		return fault.New(fault.InvalidArgument, "an identity provider needs both --oidc-issuer and --oidc-client-id")
	}
	issuer, err := url.Parse(o.Issuer)
	if o.Issuer == "" || err == nil && issuer.Host != "" && issuer.User == nil && (issuer.Scheme == "https" || issuer.Scheme == "http" && isLoopback(issuer.Hostname())) {
		return nil
	}
	return fault.New(fault.InvalidArgument, "the OIDC issuer is not an https URL").Try("write it as the provider does, such as https://login.example.com/realms/staff")
}

func isLoopback(host string) bool {
	address, _ := netip.ParseAddr(host)
	return host == "localhost" || address.IsLoopback()
}

// identityProvider is first asked when someone signs in, so that the server starts, and tokens work, while it is down.
type identityProvider struct {
	OIDC
	redirectURL string
	discovered  atomic.Pointer[oidc.Provider]
}

var providerClient = &http.Client{Timeout: 15 * time.Second}

func (p *identityProvider) discover(ctx context.Context) (*oidc.Provider, oauth2.Config, error) {
	provider := p.discovered.Load()
	if provider == nil {
		var err error
		if provider, err = oidc.NewProvider(oidc.ClientContext(ctx, providerClient), p.Issuer); err != nil {
			return nil, oauth2.Config{}, fault.New(fault.Unavailable, "the identity provider cannot be reached, or is not the configured issuer").
				Try("the server's log has the cause; a token still signs in").Because(err)
		}
		p.discovered.Store(provider)
	}
	return provider, oauth2.Config{
		ClientID: p.ClientID, ClientSecret: p.ClientSecret, Endpoint: provider.Endpoint(), RedirectURL: p.redirectURL,
		Scopes: append([]string{oidc.ScopeOpenID, "email"}, p.Scopes...),
	}, nil
}

func (p *identityProvider) authorizationURL(ctx context.Context, attempt signInAttempt) (string, error) {
	_, client, err := p.discover(ctx)
	return client.AuthCodeURL(attempt.State, oidc.Nonce(attempt.Nonce), oauth2.S256ChallengeOption(attempt.Verifier)), err
}

// identify trades the provider's code for the person whom its ID token names.
func (p *identityProvider) identify(ctx context.Context, attempt signInAttempt, code string) (access.Person, error) {
	provider, client, err := p.discover(ctx)
	if err != nil {
		return access.Person{}, err
	}
	refusal := fault.New(fault.Unauthenticated, "the identity provider's answer could not be verified").Try("sign in again; the server's log has the cause")
	ctx = oidc.ClientContext(ctx, providerClient)
	granted, err := client.Exchange(ctx, code, oauth2.VerifierOption(attempt.Verifier))
	if err != nil {
		return access.Person{}, refusal.Because(withoutBody(err))
	}
	signed, _ := granted.Extra("id_token").(string)
	token, err := provider.Verifier(&oidc.Config{ClientID: p.ClientID}).Verify(ctx, signed)
	if err != nil {
		return access.Person{}, refusal.Because(err)
	}
	if token.Nonce != attempt.Nonce {
		return access.Person{}, refusal.Because(errors.New("the ID token is for another sign-in"))
	}
	var claims map[string]json.RawMessage
	if err := token.Claims(&claims); err != nil {
		return access.Person{}, refusal.Because(err)
	}
	name := verifiedEmail(claims)
	if p.NameClaim != "" {
		name = strings.Join(textsOf(claims[p.NameClaim]), " ")
	}
	return access.Person{Name: cmp.Or(name, token.Subject), Groups: textsOf(claims[cmp.Or(p.GroupsClaim, "groups")])}, nil
}

// withoutBody is for a provider that repeats the request, and so the client's secret, in its refusal.
func withoutBody(err error) error {
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return fmt.Errorf("the token endpoint answered %s, with the error %.60q", refused.Response.Status, refused.ErrorCode)
	}
	return err
}

// verifiedEmail is empty unless the provider vouches for the address, since it becomes the person's name in the log.
// Some providers write the truth as a string.
func verifiedEmail(claims map[string]json.RawMessage) (email string) {
	if strings.Trim(string(claims["email_verified"]), `"`) == "true" {
		_ = json.Unmarshal(claims["email"], &email)
	}
	return email
}

// textsOf reads a claim that is a list, or one value by itself.
func textsOf(claim json.RawMessage) (values []string) {
	var only string
	if json.Unmarshal(claim, &values) != nil && json.Unmarshal(claim, &only) == nil {
		return []string{only}
	}
	return values
}
