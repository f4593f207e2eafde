// Package privatedb runs a Postgres for one Interlock server from the machine's own binaries.
//
// It listens on a unix socket in a private folder and nowhere else. docs/private-postgres.md describes the layout.
package privatedb

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
)

const (
	superuser = "interlock"
	// port only names the socket file.
	port       = "5432"
	socketName = ".s.PGSQL." + port

	pollInterval = 5 * time.Millisecond
	// startTimeout leaves room for crash recovery on a slow disk.
	startTimeout = 10 * time.Minute
	stopTimeout  = 30 * time.Second
)

// Options says where and how to run.
type Options struct {
	// Dir holds the database and is created if missing. The caller keeps other servers out of it:
	// a Postgres that Interlock left running there is taken for an orphan and stopped.
	Dir string
	// Logger may be nil.
	Logger *slog.Logger
	// Disposable turns fsync off, so a power cut can corrupt the data. It is for tests.
	Disposable bool
}

// Server is a running Postgres.
type Server struct {
	cluster    *cluster
	postmaster *process
	stopping   atomic.Bool
	release    func() error
}

// Start returns once Postgres accepts connections. It outlives ctx, until Stop or the end of this process.
func Start(ctx context.Context, options Options) (*Server, error) {
	if options.Logger == nil {
		options.Logger = slog.New(slog.DiscardHandler)
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()

	cluster, err := openCluster(options)
	if err != nil {
		return nil, err
	}
	postmaster, err := cluster.launch(ctx)
	if err != nil {
		return nil, errors.Join(err, cluster.close())
	}
	server := &Server{cluster: cluster, postmaster: postmaster, release: sync.OnceValue(cluster.close)}
	if err := server.awaitReady(ctx); err != nil {
		return nil, errors.Join(err, server.Stop(ctx))
	}
	return server, nil
}

// URL connects to an existing database as its owner. When Dir is deep or oddly named, it may work only in this process.
func (s *Server) URL() string {
	query := url.Values{"host": {s.cluster.route.client}, "port": {port}, "sslmode": {"disable"}}
	return "postgres://" + superuser + "@/postgres?" + query.Encode()
}

// Done is closed when Postgres has exited, for whatever reason.
func (s *Server) Done() <-chan struct{} { return s.postmaster.done }

// Err says why Postgres died. It is nil while Postgres runs, and when Stop ended it.
func (s *Server) Err() error {
	if !s.postmaster.exited() || s.stopping.Load() {
		return nil
	}
	return s.postmaster.failure("the private Postgres stopped").Try("start Interlock again: Postgres recovers its data by itself")
}

// Stop ends open connections and waits for Postgres to exit. If ctx ends first, Postgres skips its last checkpoint
// and replays its log at the next start; no committed data is lost. Repeating Stop is harmless.
func (s *Server) Stop(ctx context.Context) error {
	if !s.postmaster.exited() {
		s.stopping.Store(true)
	}
	ctx, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	return errors.Join(s.postmaster.stop(ctx), s.release())
}

func (s *Server) awaitReady(ctx context.Context) error {
	for {
		if file := s.cluster.readPIDFile(); file.pid == s.postmaster.pid() && file.ready {
			return nil
		}
		select {
		case <-s.Done():
			return s.postmaster.failure("the private Postgres did not start").
				Try("correct what Postgres reports about %s, or pass --database-url", s.cluster.dataPath())
		case <-ctx.Done():
			return fmt.Errorf("wait for the private Postgres: %w", ctx.Err())
		case <-time.After(pollInterval):
		}
	}
}

// launch clears what an earlier run left, creates the database on first use, and starts the postmaster.
func (c *cluster) launch(ctx context.Context) (*process, error) {
	lock, err := c.takeOver(ctx)
	if err != nil {
		return nil, err
	}
	defer lock.close()

	major, err := c.dataVersion()
	if err != nil {
		return nil, err
	}
	binaries, err := findBinaries(ctx, major, c.dataPath())
	if err != nil {
		return nil, err
	}
	if major == noData {
		if err := c.initialize(ctx, binaries, lock); err != nil {
			return nil, err
		}
	}
	marker, err := lock.newMarker()
	if err != nil {
		return nil, err
	}
	c.Logger.Debug("starting the private Postgres", "version", binaries.major, "binaries", binaries.dir)
	return c.spawn(binaries.postgres(), c.postmasterArguments(marker), lock, syscall.SIGINT)
}

// postmasterArguments holds all that Interlock relies on, since the command line overrides configuration files.
func (c *cluster) postmasterArguments(marker string) []string {
	settings := []string{
		marker,
		"listen_addresses=",
		"port=" + port,
		"unix_socket_directories=" + c.route.server,
		"unix_socket_permissions=0700",
		"log_destination=stderr",
		"logging_collector=off",
		"log_line_prefix=",
		"jit=off",
	}
	if c.Disposable {
		settings = append(settings, "fsync=off", "full_page_writes=off", "max_connections=400")
	} else {
		settings = append(settings, "fsync=on", "synchronous_commit=on")
	}
	arguments := []string{"-D", c.route.server + "/" + dataName}
	for _, setting := range settings {
		arguments = append(arguments, "-c", setting)
	}
	return arguments
}

func unusableFolder(path string, cause error) error {
	return fault.New(fault.FailedPrecondition, "cannot use %s for the private Postgres: %v", path, cause).
		Try("run as the user who owns that folder, or choose another with --data").Because(cause)
}
