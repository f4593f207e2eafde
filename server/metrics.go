package server

import (
	"context"
	"errors"
	"net"
	"net/http"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/server/telemetry"
)

// standing is asked at each scrape.
func (s *server) standing(ctx context.Context) telemetry.Standing {
	live, _ := s.roster.Live()
	standing := telemetry.Standing{Replicas: len(live)}
	for _, state := range s.commands.Owned() {
		summary := state.Summary()
		runners := s.commands.Capacity(state.Tenant, state.Name, state.CommandChecks()...)
		standing.Queues = append(standing.Queues, telemetry.QueueStanding{Key: state.Key, Depth: summary.Depth, Health: summary.Health(runners)})
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	// While the log cannot be read there is nothing to be behind, and /readyz says so.
	standing.ProjectionLag, _ = s.projector.Lag(ctx)
	return standing
}

// serveMetrics listens apart from the API, because metrics name every tenant's queues and need no token.
func (s *server) serveMetrics(ctx context.Context) error {
	listener, err := net.Listen("tcp", s.MetricsListen)
	if err != nil {
		return fault.New(fault.FailedPrecondition, "%v", err).Try("choose another address with --metrics-listen")
	}
	s.Logger.Info("serving metrics", "url", "http://"+listener.Addr().String()+"/metrics")
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", s.metrics.Handler(s.standing))
	metrics := &http.Server{Handler: mux, ReadHeaderTimeout: readTimeout}
	defer context.AfterFunc(ctx, func() { _ = metrics.Close() })()
	if err := metrics.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
