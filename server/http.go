package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/vektah/gqlparser/v2/gqlerror"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/interlock-mq/interlock/commands"
	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/graph"
	"github.com/interlock-mq/interlock/web"
)

const (
	// readTimeout bounds the reading of one request. Answers have no bound here, since some are streams.
	readTimeout   = 30 * time.Second
	shutdownGrace = 5 * time.Second
)

func (s *server) serveHTTP(ctx context.Context, listener net.Listener) error {
	listener = impatientListener{listener}
	if s.certificate != nil {
		secure, err := s.certificate.serveFrom(s.dir)
		if err != nil {
			return err
		}
		listener = tls.NewListener(listener, secure)
	}
	httpServer := &http.Server{
		Handler: s.routes(ctx.Done()), ReadHeaderTimeout: readTimeout, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(s.Logger.Handler(), slog.LevelWarn),
	}
	// Shutdown does not know of WebSockets, so they are closed through their context once their operations have ended.
	var running graph.Running
	sockets, closeSockets := context.WithCancel(running.Context(context.WithoutCancel(ctx)))
	defer closeSockets()
	httpServer.BaseContext = func(net.Listener) context.Context { return sockets }
	stopped := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(stopped)
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
		defer cancel()
		if httpServer.Shutdown(grace) != nil {
			_ = httpServer.Close()
		}
		running.Drain(grace)
	})
	if err := httpServer.Serve(listener); stop() {
		return fmt.Errorf("serve HTTP: %w", err)
	}
	<-stopped
	return nil
}

func (s *server) routes(stopping <-chan struct{}) http.Handler {
	resolver := &graph.Resolver{
		Commands: s.commands, Reader: s.projector.Reader(s.git), Feed: s.feed, Output: s.output, ListSecrets: s.listSecrets,
		RotateKey: s.rotateKey, Courier: s.courier, Deliveries: s.deliveries,
		Version: s.Version, AuditKey: s.auditPublicKey, Stopping: stopping, Logger: s.Logger, KeepOutput: s.Retention.Output,
	}
	mux := s.route(resolver)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, r)
	})
}

func (s *server) route(resolver *graph.Resolver) *router {
	mux := &router{ServeMux: http.NewServeMux()}
	mux.Handle("/graphql", traced("graphql", s.withSession(s.graphQL(resolver))))
	mux.Handle("GET /audit/export", s.withSession(s.download(resolver, s.exportAudit)))
	mux.Handle("GET /log/events", s.download(resolver, s.streamLog))
	mux.Handle("GET /log/events/{position}", s.authenticated(resolver, s.sendStoredEvent))
	mux.Handle("GET /backup/tables", s.download(resolver, s.streamTables))
	s.addRunnerRoutes(mux, resolver)
	mux.Handle("GET /explorer", web.Explorer())
	mux.Handle("GET /explorer/", web.Explorer())
	mux.HandleFunc("GET /session", s.describeSignIn)
	mux.Handle("GET "+oidcStartPath, s.oidcRoute(s.startOIDC))
	mux.Handle("GET "+oidcCallbackPath, s.oidcRoute(s.finishOIDC))
	mux.Handle("POST /session", s.sessionRoute(s.signIn))
	mux.Handle("DELETE /session", s.sessionRoute(s.signOut))
	mux.HandleFunc("POST /webhooks/{queue}", s.receiveWebhook)
	mux.HandleFunc("POST /webhooks/{tenant}/{queue}", s.receiveWebhook)
	web.AddDashboard(mux.ServeMux)
	mux.HandleFunc("GET /readyz", s.readyz)
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	return mux
}

func (s *server) listSecrets(ctx context.Context, tenant string) ([]graph.Secret, error) {
	stored, err := s.secrets.List(ctx, tenant)
	secrets := make([]graph.Secret, len(stored))
	for i, secret := range stored {
		secrets[i] = graph.Secret(secret)
	}
	return secrets, err
}

// readyz needs no token, so it says only which part is not ready.
func (s *server) readyz(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Second)
	defer cancel()
	if s.pool.Ping(ctx) != nil {
		http.Error(w, "the database cannot be reached", http.StatusServiceUnavailable)
	} else if _, err := s.log.Head(ctx); err != nil {
		http.Error(w, "the event log cannot be reached", http.StatusServiceUnavailable)
	} else if s.projector.Ready(s.headAtStart) != nil {
		http.Error(w, "the read models are being built, or have stopped", http.StatusServiceUnavailable)
	} else {
		fmt.Fprintln(w, "ready")
	}
}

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

var refusalStatuses = map[fault.Code]int{
	fault.InvalidArgument: http.StatusBadRequest, fault.Unauthenticated: http.StatusUnauthorized, fault.PermissionDenied: http.StatusForbidden,
	fault.NotFound: http.StatusNotFound, fault.ResourceExhausted: http.StatusRequestEntityTooLarge, fault.Unavailable: http.StatusServiceUnavailable,
	fault.FailedPrecondition: http.StatusConflict,
}

// refuse answers in the form of a GraphQL error, so that clients have one form to read.
func (s *server) refuse(w http.ResponseWriter, err error) {
	known, ok := errors.AsType[*fault.Error](err)
	if !ok {
		s.Logger.Error("a request failed", "error", err)
		known = fault.New(fault.Internal, "the server failed").Try("see the server's log")
	}
	if throttled, is := errors.AsType[commands.Throttled](err); is {
		w.Header().Set("Retry-After", strconv.Itoa(throttled.RetryAfterSeconds))
		s.refuseWith(w, http.StatusTooManyRequests, known)
		return
	}
	s.refuseWith(w, cmp.Or(refusalStatuses[known.Code], http.StatusInternalServerError), known)
}

func (s *server) refuseWith(w http.ResponseWriter, status int, known *fault.Error) {
	if known.Code == fault.Unauthenticated {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(struct {
		Errors gqlerror.List `json:"errors"`
	}{gqlerror.List{graph.Present(known)}})
}

// traced starts a span, within the caller's trace if the request names one. It leaves the response alone, which may be a stream.
func traced(name string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx := otel.GetTextMapPropagator().Extract(r.Context(), propagation.HeaderCarrier(r.Header))
		ctx, span := otel.Tracer("interlock/server").Start(ctx, name, trace.WithSpanKind(trace.SpanKindServer))
		defer span.End()
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}
