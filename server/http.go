package server

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/interlock-mq/interlock/graph"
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
