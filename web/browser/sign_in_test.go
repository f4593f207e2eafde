package browser_test

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/internal/browsertest"
	"github.com/interlock-mq/interlock/internal/oidctest"
	"github.com/interlock-mq/interlock/server"
)

func TestSigningInAndOut(t *testing.T) {
	s := newSite(t)
	link := s.config.SignInLink.At(s.url)
	s.Do(chromedp.Navigate(link))
	s.Sees("#viewer", "admin")
	if kept := browsertest.Evaluate[string](s.Browser, "location.hash + document.cookie + Object.keys({...localStorage, ...sessionStorage})"); kept != "" {
		t.Errorf("the page's scripts can read %q", kept)
	}

	// The first queue is made with the form, which says what is wrong with a mistake.
	s.Sees("main", "There are no queues yet", "interlock queue create")
	s.Fill("#create [name=name]", "app")
	s.Fill("#create [name=check]", "true")
	s.Fill("#create [name=target]", "absent")
	s.Fill("#create [name=repo]", s.remote.Path+kb.Enter)
	s.Sees("#create [role=alert]", "absent")
	s.Fill("#create [name=target]", "main"+kb.Enter)
	s.Sees("#train", "The line is clear")
	s.Do(chromedp.Reload())
	s.Sees("#train", "The line is clear")

	s.Click(".top > button:last-child")
	s.Sees("main", "Sign in")
	s.Do(chromedp.Navigate(link))
	s.Sees("#sign-in", "the link has been used")
	s.Fill("#sign-in input", "wrong"+kb.Enter)
	s.Sees("#sign-in", "not one of this server's")

	// A viewer gets to the page that was asked for, without controls, until the token is revoked.
	viewer := must(s.api.CreateToken(t.Context(), client.CreateTokenInput{Name: "visitor", Role: new(client.RoleViewer)}))(t)
	s.signIn("/queues/app/coverage", viewer.Bearer)
	s.Sees("#enablement", "Post-merge disabled")
	s.Lacks("main button[aria-label]")
	must(s.api.RevokeToken(t.Context(), client.RevokeTokenInput{Name: "visitor"}))(t)
	s.Sees("main", "Sign in")
}

func TestSigningInAtTheIdentityProvider(t *testing.T) {
	s, provider := newSite(t), oidctest.Start(t)
	s.config.PublicURL, s.config.OIDC = s.url, server.OIDC{Issuer: provider.URL, ClientID: oidctest.ClientID, ClientSecret: oidctest.ClientSecret}
	s.stop()
	s.start()
	s.createQueue(client.PolicyInput{File: new("allow_break_glass: true"), Checks: []client.CheckInput{outsideCI}})
	s.push("hotfix", "Mend it")
	s.enqueue("hotfix")
	provider.Vouch(oidctest.Claims{"email": "dev@example.com", "email_verified": true, "groups": []string{"on-call"}})

	s.open("/queues/app/items/hotfix")
	s.Click("#provider button")
	s.Sees("#sign-in", "no group of dev@example.com has a role here")

	must(s.api.CreateTenant(t.Context(), client.CreateTenantInput{Name: "other"}))(t)
	must(s.api.SetGroup(t.Context(), client.SetGroupInput{Tenant: new("other"), Name: "on-call", Role: new(client.RoleViewer)}))(t)
	must(s.api.SetGroup(t.Context(), client.SetGroupInput{Name: "on-call", Grants: []client.GrantInput{{Queue: "app", Role: client.RoleResponder}}}))(t)
	s.open("/queues/app/items/hotfix")
	s.Click("#provider button")
	s.Sees("#tenants", "default", "other")
	s.Click("#tenants button")
	s.Sees("#viewer", "dev@example.com")
	s.Sees("#item-title", "Mend it")

	s.begin("Break glass")
	s.Fill("dialog [name=reason]", "an outage")
	s.confirm("by break-glass")
	s.Sees("main", "hotfix landed on main", "went in by break-glass", "break_glass.invoked by oidc:dev@example.com")
}
