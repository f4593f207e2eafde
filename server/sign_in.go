package server

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/interlock-mq/interlock/domain/fault"
)

const (
	sessionLifetime = 30 * 24 * time.Hour
	// sessionRecheck is how long a stream may outlive a session that was signed out or has expired.
	sessionRecheck = 5 * time.Second
)

type signInRequest struct {
	Token string `json:"token"`
	Code  string `json:"code"`
}

// signIn exchanges a token, or the code of the link, for a cookie.
func (s *server) signIn(w http.ResponseWriter, r *http.Request) error {
	body, err := readBody(w, r)
	if err != nil {
		return err
	}
	var given signInRequest
	if json.Unmarshal(body, &given) != nil || (given.Token == "") == (given.Code == "") {
		return fault.New(fault.InvalidArgument, `the request's body is neither {"token": "…"} nor {"code": "…"}`)
	}
	if given.Token != "" {
		return s.startSession(w, r, strings.TrimSpace(given.Token))
	}
	return s.SignInLink.redeem(given.Code, func() error {
		bearer, err := s.dir.ReadAdminToken()
		if err != nil {
			return fault.New(fault.FailedPrecondition, "this server's data folder has no admin token for the link to sign in with").Try("sign in with a token").Because(err)
		}
		return s.startSession(w, r, bearer)
	})
}

func (s *server) startSession(w http.ResponseWriter, r *http.Request, bearer string) error {
	token, _, err := s.commands.Authenticate(r.Context(), bearer)
	if err == nil {
		err = s.commands.Spend(token)
	}
	if err != nil {
		return err
	}
	if err := s.endSession(r); err != nil {
		return err
	}
	lifetime := sessionLifetime
	if !token.ExpiresAt.IsZero() {
		lifetime = min(lifetime, time.Until(token.ExpiresAt)+time.Second)
	}
	cookie, err := s.sessions.Start(r.Context(), token.Tenant+"/"+token.Actor, bearer, lifetime)
	if err == nil {
		http.SetCookie(w, s.cookie(r, cookie, lifetime))
	}
	return err
}

func (s *server) signOut(w http.ResponseWriter, r *http.Request) error {
	err := s.endSession(r)
	if err == nil {
		http.SetCookie(w, s.cookie(r, "", -time.Second))
	}
	return err
}

func (s *server) endSession(r *http.Request) error {
	if cookie := s.cookieOf(r); cookie != "" {
		return s.sessions.End(r.Context(), cookie)
	}
	return nil
}

// cookie names no path, so that behind a proxy the browser keeps it to Interlock's prefix. The identity provider sends
// a browser to baseURL, and with no Origin.
func (s *server) cookie(r *http.Request, value string, lifetime time.Duration) *http.Cookie {
	return &http.Cookie{
		Name: s.sessions.CookieName(), Value: value, MaxAge: int(lifetime.Seconds()), HttpOnly: true, SameSite: http.SameSiteStrictMode,
		Secure: r.TLS != nil || strings.HasPrefix(cmp.Or(r.Header.Get("Origin"), s.baseURL), "https://"),
	}
}

func (s *server) cookieOf(r *http.Request) string {
	cookie, err := r.Cookie(s.sessions.CookieName())
	if err != nil {
		return ""
	}
	return cookie.Value
}

// sessionRoute serves a change of session, which answers with nothing but its cookie.
func (s *server) sessionRoute(change func(http.ResponseWriter, *http.Request) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		err := checkSameOrigin(r)
		if err == nil {
			err = change(w, r)
		}
		if err != nil {
			s.refuse(w, err)
			return
		}
		w.WriteHeader(http.StatusNoContent)
	})
}

// checkSameOrigin is needed beside SameSite, to which another port or subdomain is the same site.
func checkSameOrigin(r *http.Request) error {
	// The library lets every GET through, but a GET can open a WebSocket.
	asUnsafe := &http.Request{Method: http.MethodPost, Host: r.Host, URL: r.URL, Header: r.Header}
	if new(http.CrossOriginProtection).Check(asUnsafe) != nil {
		return fault.New(fault.PermissionDenied, "a session serves only this server's own pages, and the request came from another").
			Try("send a token instead; behind a proxy, have it pass the Host header on")
	}
	return nil
}

// withSession lets a cookie stand in for the Authorization header, for as long as its session lasts.
func (s *server) withSession(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		cookie := s.cookieOf(r)
		if cookie == "" || r.Header.Get("Authorization") != "" {
			next.ServeHTTP(w, r)
			return
		}
		bearer, err := "", checkSameOrigin(r)
		if err == nil {
			bearer, err = s.sessions.Bearer(r.Context(), cookie)
		}
		if err != nil {
			s.refuse(w, err)
			return
		}
		var watcher conc.WaitGroup
		defer watcher.Wait()
		ctx, end := context.WithCancel(r.Context())
		defer end()
		watcher.Go(func() {
			defer end()
			s.awaitSessionEnd(ctx, cookie)
		})
		r = r.Clone(ctx)
		r.Header.Set("Authorization", "Bearer "+bearer)
		next.ServeHTTP(w, r)
	})
}

func (s *server) awaitSessionEnd(ctx context.Context, cookie string) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(sessionRecheck):
		}
		if _, err := s.sessions.Bearer(ctx, cookie); fault.Is(err, fault.Unauthenticated) {
			return
		}
	}
}
