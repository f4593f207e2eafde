package esdb

import (
	"context"
	"fmt"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/EventStore/EventStore-Client-Go/v4/esdb"
	"github.com/jackc/puddle/v2"
	"github.com/sourcegraph/conc/panics"
)

const connectionsMax = 16

// connections lends each client to one exchange at a time, and closes it at the first sign of trouble.
//
// A shared client cannot be made safe. Callers that queue behind its failing discovery hang for ever, closing it
// under a call panics, and every rediscovery abandons a connection. Here a client discovers once, before anyone has
// it, and is closed only while nobody does. Subscriptions outlive their loan, since once confirmed they use nothing
// but the gRPC stream; closing their client drops them, and they resume.
type connections struct {
	config esdb.Configuration
	pool   *puddle.Pool[connection]
	// generation counts the times that all connections were given up.
	generation atomic.Int64
	// sawFollower means that the URL names a member of a cluster, even if it names only one.
	sawFollower atomic.Bool
}

type connection struct {
	client     *esdb.Client
	generation int64
}

func newConnections(config esdb.Configuration) (*connections, error) {
	// Retrying is left to the log, which heeds its caller's context.
	config.MaxDiscoverAttempts, config.DiscoveryInterval, config.Logger = 1, 0, stopAtRedirect
	c := &connections{config: config}
	pool, err := puddle.NewPool(&puddle.Config[connection]{
		Constructor: c.connect,
		Destructor:  func(conn connection) { _ = conn.client.Close() },
		MaxSize:     connectionsMax,
	})
	if err != nil {
		return nil, fmt.Errorf("make the pool of EventStoreDB connections: %w", err)
	}
	c.pool = pool
	return c, nil
}

// stopAtRedirect is the client's logger. After a not-leader answer, the client's own goroutine closes its connection,
// logs this line and dials the leader; if that fails, the new connection is out of anyone's reach and redials for
// ever. A redirected client is never used again, so its goroutine can end here, and gossip finds the leader instead.
func stopAtRedirect(_ esdb.LogLevel, format string, _ ...any) {
	if format == "Connecting to leader node %s ..." {
		runtime.Goexit()
	}
}

func (c *connections) close() { c.pool.Close() }

// connect runs apart from its caller, who may stop waiting. Its context ends only when the pool closes.
func (c *connections) connect(ctx context.Context) (connection, error) {
	config, generation := c.config, c.generation.Load()
	if len(config.GossipSeeds) == 0 && c.sawFollower.Load() {
		config.DnsDiscover = true
	}
	client, err := esdb.NewClient(&config)
	if err != nil {
		return connection{}, err
	}
	discovered := make(chan error)
	// Discovery cannot be interrupted, so nobody may wait for this goroutine. The gossip timeout bounds it.
	go func() {
		_, err := client.GetServerVersion()
		select {
		case discovered <- err:
		case <-ctx.Done():
			_ = client.Close()
		}
	}()
	select {
	case err = <-discovered:
	case <-ctx.Done():
		return connection{}, ctx.Err()
	}
	if err != nil {
		_ = client.Close()
		return connection{}, err
	}
	return connection{client: client, generation: generation}, nil
}

// lend runs one exchange. The client gives reads no deadline of their own, hence the timeout.
func (c *connections) lend(ctx context.Context, timeout time.Duration, use exchange) error {
	attempt, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	loan, err := c.pool.Acquire(attempt)
	if err != nil {
		return err
	}
	conn := loan.Value()
	// The client panics at messages and trailers that it does not expect.
	if recovered := panics.Try(func() { err = use(attempt, conn.client) }); recovered != nil {
		loan.Destroy()
		return fmt.Errorf("%w: the client failed with %v", errProtocol, recovered.Value)
	}
	if !blamesConnection(err, ctx.Err() != nil) {
		loan.Release()
		return err
	}
	if hasClientCode(err, esdb.ErrorCodeNotLeader) {
		c.sawFollower.Store(true)
	}
	loan.Destroy()
	// The others lead to the same node, but those opened since an earlier failure may already have found a better one.
	if c.generation.CompareAndSwap(conn.generation, conn.generation+1) {
		c.pool.Reset()
	}
	return err
}
