package server

import (
	"net/http"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/graph"
)

type callerHandler func(http.ResponseWriter, *http.Request, access.Caller)

// authenticated lets through only requests with a token in force, and within its rate limit.
func (s *server) authenticated(resolver *graph.Resolver, next callerHandler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, token, err := resolver.Authenticate(r.Context(), r.Header.Get("Authorization"))
		if err == nil && !tendsClaim(r) {
			err = s.commands.Spend(token)
		}
		if err != nil {
			s.refuse(w, err)
			return
		}
		next(w, r.WithContext(ctx), token.Caller)
	})
}

// download is authenticated for a long answer, which is cut off when its token ends.
func (s *server) download(resolver *graph.Resolver, next callerHandler) http.Handler {
	return s.authenticated(resolver, func(w http.ResponseWriter, r *http.Request, caller access.Caller) {
		ctx, stop := resolver.WhileAuthorized(r.Context())
		defer stop()
		next(w, r.WithContext(ctx), caller)
	})
}

func (s *server) graphQL(resolver *graph.Resolver) http.Handler {
	api := resolver.Handler()
	requests := s.wellFormed(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		response := &closableResponse{ResponseWriter: w}
		defer response.close()
		api.ServeHTTP(response, r)
	}))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next := requests
		if r.Header.Get("Upgrade") != "" {
			next = api
		}
		// A WebSocket may give its token in its first message instead.
		if r.Header.Get("Upgrade") != "" && r.Header.Get("Authorization") == "" {
			next.ServeHTTP(w, r)
			return
		}
		s.authenticated(resolver, func(w http.ResponseWriter, r *http.Request, _ access.Caller) { next.ServeHTTP(w, r) }).ServeHTTP(w, r)
	})
}
