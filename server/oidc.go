package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/text"
)

// The routes have one segment, like /session, so that their cookies get the path of Interlock's prefix.
const (
	oidcStartPath    = "/oidc"
	oidcCallbackPath = "/oidc-callback"
	// attemptLifetime is how long a person may take at the identity provider.
	attemptLifetime = 10 * time.Minute
	maxReturnBytes  = 1000
)

// signInAttempt travels in a cookie, encrypted, so no server has to remember it.
type signInAttempt struct {
	State, Nonce, Verifier string
	// Tenant is empty unless the person has chosen one. Return is the dashboard's page to end on, below its root.
	Tenant, Return string
	Expires        time.Time
}

// signInFailure is what the sign-in page is told, through a cookie: text in its address could be anybody's.
type signInFailure struct {
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
	// Tenants are those to choose from, when there are several.
	Tenants []string `json:"tenants,omitempty"`
}

// signInOptions is what the sign-in page needs to know before anyone is signed in.
type signInOptions struct {
	OIDC    bool           `json:"oidc"`
	Failure *signInFailure `json:"failure,omitempty"`
}

func (s *server) describeSignIn(w http.ResponseWriter, r *http.Request) {
	options := signInOptions{OIDC: s.identity != nil}
	if failure, found := takeNote[signInFailure](s, w, r, "failure"); found {
		options.Failure = &failure
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(struct {
		Data signInOptions `json:"data"`
	}{options})
}

// leaveNote sets a short-lived cookie. It is Lax, since the browser comes back to it from the provider's site.
func leaveNote[T any](s *server, w http.ResponseWriter, r *http.Request, kind string, note T) {
	encoded, _ := json.Marshal(note) // Notes hold only text and a time.
	cookie := s.cookie(r, s.sessions.Seal(kind, encoded), attemptLifetime)
	cookie.Name, cookie.SameSite = cookie.Name+"_"+kind, http.SameSiteLaxMode
	http.SetCookie(w, cookie)
}

func takeNote[T any](s *server, w http.ResponseWriter, r *http.Request, kind string) (note T, found bool) {
	spent := s.cookie(r, "", -time.Second)
	spent.Name += "_" + kind
	cookie, err := r.Cookie(spent.Name)
	if err != nil {
		return note, false
	}
	http.SetCookie(w, spent)
	encoded, sound := s.sessions.Open(kind, cookie.Value)
	return note, sound && json.Unmarshal(encoded, &note) == nil
}

// oidcRoute serves a step of a browser's sign-in, which ends in a redirect however it goes.
func (s *server) oidcRoute(step func(http.ResponseWriter, *http.Request) (next string, err error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.identity == nil {
			s.refuse(w, fault.New(fault.NotFound, "this server has no identity provider").Try("sign in with a token"))
			return
		}
		ctx, cancel := context.WithTimeout(r.Context(), readTimeout)
		defer cancel()
		next, err := step(w, r.WithContext(ctx))
		if err != nil {
			s.Logger.Warn("a sign-in failed", "error", err, "cause", errors.Unwrap(err))
			known, ok := errors.AsType[*fault.Error](err)
			if !ok {
				known = errServerFailed
			}
			leaveNote(s, w, r, "failure", signInFailure{Message: known.Message, Hint: known.Hint})
			next = s.baseURL + "/"
		}
		w.Header().Set("Location", next)
		w.WriteHeader(http.StatusSeeOther)
	})
}

func (s *server) startOIDC(w http.ResponseWriter, r *http.Request) (string, error) {
	attempt := signInAttempt{State: rand.Text(), Nonce: rand.Text(), Verifier: rand.Text() + rand.Text(), Expires: time.Now().Add(attemptLifetime)}
	attempt.Tenant = text.Clip(r.URL.Query().Get("tenant"), 100)
	if page, err := url.Parse(r.URL.Query().Get("return")); err == nil {
		if below := strings.TrimLeft(page.RequestURI(), "/"); len(below) <= maxReturnBytes {
			attempt.Return = below
		}
	}
	next, err := s.identity.authorizationURL(r.Context(), attempt)
	if err == nil {
		leaveNote(s, w, r, "attempt", attempt)
	}
	return next, err
}

func (s *server) finishOIDC(w http.ResponseWriter, r *http.Request) (string, error) {
	answer := r.URL.Query()
	attempt, found := takeNote[signInAttempt](s, w, r, "attempt")
	if !found || time.Now().After(attempt.Expires) || subtle.ConstantTimeCompare([]byte(answer.Get("state")), []byte(attempt.State)) != 1 {
		return "", fault.New(fault.Unauthenticated, "this sign-in was not begun in this browser, or took more than %s", text.Duration(attemptLifetime)).
			Try("sign in again, from %s", s.baseURL)
	}
	if refusal := answer.Get("error"); refusal != "" {
		return "", fault.New(fault.PermissionDenied, "the identity provider refused: %s", text.Clip(cmp.Or(answer.Get("error_description"), refusal), 300))
	}
	person, err := s.identity.identify(r.Context(), attempt, answer.Get("code"))
	if err != nil {
		return "", err
	}
	tenants, err := s.commands.TenantsOf(r.Context(), person)
	if err != nil {
		return "", err
	}
	back := s.baseURL + "/" + attempt.Return
	// Any tenant may name any group, so none is entered unasked while there is a choice.
	if attempt.Tenant == "" && len(tenants) > 1 {
		const mostOffered = 30
		leaveNote(s, w, r, "failure", signInFailure{Message: "you have a role in several tenants", Tenants: tenants[:min(len(tenants), mostOffered)]})
		return back, nil
	}
	bearer, err := s.commands.SignIn(r.Context(), cmp.Or(attempt.Tenant, strings.Join(tenants, ""), access.DefaultTenant), person)
	if err != nil {
		return "", err
	}
	return back, s.startSession(w, r, bearer)
}
