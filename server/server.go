// Package server wires Interlock together, and serves it over HTTP.
package server

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/sourcegraph/conc/panics"
	"github.com/sourcegraph/conc/pool"

	"github.com/interlock-mq/interlock/commands"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/work"
	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/projections"
	"github.com/interlock-mq/interlock/reactors"
	"github.com/interlock-mq/interlock/reactors/outgoing"
	"github.com/interlock-mq/interlock/runner"
	"github.com/interlock-mq/interlock/scm/egress"
	"github.com/interlock-mq/interlock/scm/forges"
	"github.com/interlock-mq/interlock/scm/git"
	"github.com/interlock-mq/interlock/server/membership"
	"github.com/interlock-mq/interlock/server/telemetry"
	"github.com/interlock-mq/interlock/storage"
)

type server struct {
	Config
	*stores
	git            *git.Client
	forges         *forges.Pool
	hints          reactors.Hints
	secrets        *storage.Secrets
	sessions       *storage.Sessions
	output         *storage.Output
	commands       *commands.Service
	projector      *projections.Projector
	feed           *projections.Feed
	deliveries     *storage.Deliveries
	courier        *outgoing.Courier
	auditKey       ed25519.PrivateKey
	auditPublicKey string
	// headAtStart is how far the read models must have come for the server to be ready.
	headAtStart eventstore.Position
	roster      *membership.Roster
	metrics     *telemetry.Metrics
	transports  *egress.Transports
	// certificate is nil without TLS, and identity without OIDC.
	certificate *certificate
	identity    *identityProvider
	// url is the server's for clients on this machine, and baseURL for browsers.
	url, baseURL string
}

// Run serves until ctx ends, and then returns nil.
func Run(ctx context.Context, config Config) error {
	if err := config.validate(); err != nil {
		return err
	}
	certificate, err := loadCertificate(config)
	if err != nil {
		return err
	}
	// Listening comes first, so that a port in use is reported before a database is set up for nothing.
	listener, err := net.Listen("tcp", config.Listen)
	if err != nil {
		return fault.New(fault.FailedPrecondition, "%v", err).Try("stop what is using the address, or choose another with --listen")
	}
	defer listener.Close() //nolint:errcheck // Serving closes it too.

	stopTracing, err := telemetry.StartTracing(ctx, config.Version, config.Logger)
	if err != nil {
		return err
	}
	defer stopTracing()
	opened, err := openStores(ctx, config, shared)
	if err == nil {
		defer opened.close()
		s := &server{Config: config, stores: opened, certificate: certificate, url: clientURL(listener.Addr(), certificate != nil)}
		defer s.leave(ctx)
		if err = s.wire(ctx); err == nil {
			err = s.serve(ctx, listener)
		}
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func (s *server) wire(ctx context.Context) error {
	if err := cmp.Or(checkNoImport(s.dir), checkNoRestore(ctx, s.pool)); err != nil {
		return err
	}
	webhookKey, err := s.wireAccess(ctx)
	if err != nil {
		return err
	}
	if s.auditKey, s.auditPublicKey, err = loadAuditKey(s.keyFolder()); err != nil {
		return err
	}
	if err := s.join(ctx); err != nil {
		return err
	}
	s.metrics, s.output, s.forges = telemetry.NewMetrics(), storage.NewOutput(s.pool), forges.NewPool(s.secrets, s.transports)
	s.git, err = git.New(git.Options{
		Dir: s.dir.Path("git"), Secrets: s.secrets, Tenants: s.tenant, ForgeCredential: s.forges.GitCredential, Committer: s.Committer,
	})
	if err != nil {
		return err
	}
	snapshots := storage.NewSnapshots(s.pool)
	s.commands = commands.New(commands.Options{
		Log: s.log, Snapshots: snapshots, Git: s.git, Leases: storage.NewLeases(s.pool), Output: s.output, Secrets: s.secrets, Logger: s.Logger,
		Forges: s.forges, PublicURL: s.PublicURL, WebhookKey: webhookKey, Lookout: &s.hints, Roster: s.roster, Appended: s.metrics.Appended,
	})
	if s.headAtStart, err = s.awaitLog(ctx); err != nil {
		return err
	}
	reading := projections.Options{Pool: s.pool, Log: s.log, Snapshots: snapshots, Logger: s.Logger, Staged: s.tellOfReplay}
	s.projector, s.feed = projections.New(reading), projections.NewFeed(reading, s.headAtStart)
	s.deliveries = storage.NewDeliveries(s.pool)
	s.courier = outgoing.New(outgoing.Options{
		Commands: s.commands, Source: outgoingSource{s.log, s.feed, s.projector.Reader(s.git), s.git}, Store: s.deliveries, Tenants: s.tenant,
		Allowed: s.WebhookNetworks, Timeout: cmp.Or(s.WebhookTimeout, DefaultWebhookTimeout), PublicURL: s.PublicURL, Logger: s.Logger,
	})
	if s.RebuildReadModels {
		if s.hasCompany() {
			return fault.New(fault.FailedPrecondition, "other replicas are answering from the read models").Try("interlock projections replay")
		}
		if err := errors.Join(projections.Discard(ctx, s.pool), snapshots.Clear(ctx)); err != nil {
			return fmt.Errorf("drop the read models: %w", err)
		}
	}
	if err := s.projector.CheckLog(ctx); err != nil {
		return err
	}
	return s.installAdminToken(ctx)
}

// awaitLog returns the log's head, having waited for a log that is still starting.
func (s *server) awaitLog(ctx context.Context) (eventstore.Position, error) {
	const patience = 2 * time.Minute
	for began := time.Now(); ; {
		head, err := s.log.Head(ctx)
		if !errors.Is(err, eventstore.ErrUnavailable) || time.Since(began) > patience {
			return head, err
		}
		s.Logger.Warn("waiting for the event log", "error", err)
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return head, ctx.Err()
		}
	}
}

// serve runs every worker, and stops them all when one fails.
func (s *server) serve(ctx context.Context, listener net.Listener) error {
	workers := pool.New().WithContext(ctx).WithCancelOnError().WithFirstError()
	start := func(task func(context.Context) error) {
		workers.Go(func(ctx context.Context) (err error) {
			if panicked := panics.Try(func() { err = task(ctx) }); panicked != nil {
				return panicked.AsError()
			}
			return err
		})
	}
	keep := func(task func(context.Context)) {
		start(func(ctx context.Context) error {
			task(ctx)
			return nil
		})
	}
	if s.Runners > 0 {
		own := s.commands.LocalRunner(commands.LocalRunnerPrefix+s.roster.Self().ID, work.Profile{Name: "server", Slots: s.Runners, Labels: s.RunnerLabels})
		// Else a request that came before its first claim would be told that there is no runner.
		defer own.Attend()()
		start(func(ctx context.Context) error {
			return runner.Run(ctx, runner.Options{Source: localSource{own, s.git}, Slots: s.Runners, Dir: s.dir.Path("work"), PassEnv: s.PassEnv, Logger: s.Logger})
		})
	}
	reacting := reactors.Options{
		Commands: s.commands, Git: s.git, PollInterval: s.PollInterval, Roster: s.roster, Built: s.metrics.Built, Started: time.Now(), Logger: s.Logger,
		Forges: s.forges, Hints: &s.hints, KeepStrayRefs: s.Retention.StrayRefs, Secrets: s.secrets, Transports: s.transports, PublicURL: s.PublicURL,
	}
	start(func(ctx context.Context) error { return s.serveHTTP(ctx, listener) })
	start(func(ctx context.Context) error { return s.announce(ctx, s.url) })
	start(func(ctx context.Context) error { return s.commands.Run(ctx, s.headAtStart) })
	keep(func(ctx context.Context) { s.line.listen(ctx, s.Logger, func(payload string) { s.hear(ctx, payload) }) })
	keep(s.keepPruning)
	keep(s.roster.Run)
	keep(s.projector.Run)
	keep(s.feed.Run)
	keep(func(ctx context.Context) { reactors.Run(ctx, reacting) })
	keep(func(ctx context.Context) { s.roster.WhileChosen(ctx, "outgoing webhooks", s.courier.Run) })
	if s.MetricsListen != "" {
		start(s.serveMetrics)
	}
	if s.private != nil {
		start(func(ctx context.Context) error {
			select {
			case <-s.private.Done():
				return s.private.Err()
			case <-ctx.Done():
				return nil
			}
		})
	}
	return workers.Wait()
}

// announce tells clients on this machine where the server is, for as long as it is there.
func (s *server) announce(ctx context.Context, url string) error {
	if err := s.dir.WriteURL(url); err != nil {
		return err
	}
	defer s.dir.RemoveURL() //nolint:errcheck // A file left behind only makes clients try a closed port.
	for s.Ready != nil {
		_, changed := s.projector.Status()
		if s.projector.Ready(s.headAtStart) == nil {
			s.Ready(url)
			break
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil
		}
	}
	<-ctx.Done()
	return nil
}

// clientURL is how a client on this machine reaches an address.
func clientURL(listening net.Addr, secure bool) string {
	host, port, _ := net.SplitHostPort(listening.String())
	if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	if secure {
		return "https://" + net.JoinHostPort(host, port)
	}
	return "http://" + net.JoinHostPort(host, port)
}
