package server

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/interlock-mq/interlock/graph"
	"github.com/interlock-mq/interlock/web"
)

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

// traced starts a span, within the caller's trace if the request names one. It leaves the response alone, which may be a stream.
func traced(name string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx := otel.GetTextMapPropagator().Extract(r.Context(), propagation.HeaderCarrier(r.Header))
		ctx, span := otel.Tracer("interlock/server").Start(ctx, name, trace.WithSpanKind(trace.SpanKindServer))
		defer span.End()
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}
