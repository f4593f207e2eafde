// Package oidctest is a stand-in for an OpenID Connect provider, on loopback. It signs in whoever it is told to, and
// holds its client to the secret, the redirect URL and PKCE.
package oidctest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
	"time"

	discovery "github.com/coreos/go-oidc/v3/oidc/oidctest"
	"github.com/golang-jwt/jwt/v5"
	"golang.org/x/oauth2"
)

// The only client that a Provider knows.
const (
	ClientID     = "interlock"
	ClientSecret = "client-secret-5d1e"
)

// Claims are those of an ID token.
type Claims = jwt.MapClaims

// Provider is a running stand-in.
type Provider struct {
	URL string

	mu     sync.Mutex
	key    *ecdsa.PrivateKey
	claims Claims
	// asked has the request behind each code that has not been redeemed.
	asked map[string]url.Values
}

func newKey() *ecdsa.PrivateKey {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		panic(err)
	}
	return key
}

// Start serves until the test ends.
func Start(t *testing.T) *Provider {
	p := &Provider{key: newKey(), asked: map[string]url.Values{}}
	keys := &discovery.Server{PublicKeys: []discovery.PublicKey{{PublicKey: p.key.Public(), KeyID: "key", Algorithm: "ES256"}}, Algorithms: []string{"ES256"}}
	mux := http.NewServeMux()
	mux.Handle("/", keys)
	mux.HandleFunc("GET /auth", p.authorize)
	mux.HandleFunc("POST /token", p.redeem)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	p.URL = server.URL
	keys.SetIssuer(p.URL)
	return p
}

// Vouch sets the claims of the next ID tokens, over sound ones for the issuer, audience, times and nonce. With nil the
// provider refuses the person.
func (p *Provider) Vouch(claims Claims) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.claims = claims
}

// SignWithAnotherKey makes it sign with a key that it does not publish.
func (p *Provider) SignWithAnotherKey() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.key = newKey()
}

func (p *Provider) authorize(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	asked, code := r.URL.Query(), rand.Text()
	answer := url.Values{"state": {asked.Get("state")}, "code": {code}}
	if p.asked[code] = asked; p.claims == nil {
		answer = url.Values{"state": answer["state"], "error": {"access_denied"}}
	}
	http.Redirect(w, r, asked.Get("redirect_uri")+"?"+answer.Encode(), http.StatusFound)
}

func (p *Provider) redeem(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	asked := p.asked[r.FormValue("code")]
	delete(p.asked, r.FormValue("code"))
	client, secret, _ := r.BasicAuth()
	if asked == nil || client != ClientID || secret != ClientSecret || r.FormValue("redirect_uri") != asked.Get("redirect_uri") ||
		oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) != asked.Get("code_challenge") {
		// A careless provider repeats what it was sent.
		http.Error(w, "refused: "+secret+" "+r.Form.Encode(), http.StatusBadRequest)
		return
	}
	claims := Claims{"iss": p.URL, "aud": ClientID, "sub": "subject-1", "exp": time.Now().Add(time.Hour).Unix(), "nonce": asked.Get("nonce")}
	maps.Copy(claims, p.claims)
	token := jwt.NewWithClaims(jwt.SigningMethodES256, claims)
	token.Header["kid"] = "key"
	signed, err := token.SignedString(p.key)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]string{"access_token": "unused", "token_type": "Bearer", "id_token": signed})
}
