package e2e

import (
	"context"
	cryptorand "crypto/rand"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/eventstore/esdb/esdbtest"
	"github.com/interlock-mq/interlock/internal/gittest"
	"github.com/interlock-mq/interlock/server/privatedb"
)

// chaos is three replicas, their Postgres, their log and their queues.
type chaos struct {
	t      *testing.T
	random *rand.Rand

	postgresDir string
	postgres    *privatedb.Server
	// store is nil for a log in Postgres.
	store    *esdbtest.Server
	replicas []*server
	// suspended is a replica that would not answer.
	suspended *server
	token     string

	plain []*chaosQueue
	forge *chaosForge

	changes, requests int
	recoveries        []time.Duration
}

// chaosQueue is a queue, with all that was acknowledged of it.
type chaosQueue struct {
	name, target string
	// remote is nil for the queue on a forge, and gitDir is the repository either way.
	remote *gittest.Remote
	gitDir string
	// passes is the file in which its check lists the commits that passed.
	passes string
	// fates says of each change what must become of it.
	fates   map[string]fate
	outside int
}

func newChaos(t *testing.T, store *esdbtest.Server) *chaos {
	c := &chaos{t: t, random: rand.New(rand.NewPCG(*chaosSeed, 0)), store: store, forge: newChaosForge(t)}
	var err error
	// Postgres may run as another user, who cannot enter the test's own folder.
	c.postgresDir, err = os.MkdirTemp("", "interlock-chaos-")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(c.postgresDir)) })
	c.startPostgres()
	t.Cleanup(func() { must(t, c.postgres.Stop(context.Background())) })

	keys := t.TempDir()
	first := start(t, withFlags("--keys", keys, "--public-url", c.forge.relay.URL, "--poll-interval", "1s"), func(s *server) {
		if s.databaseURL = c.postgres.URL(); store != nil {
			s.eventstoreURL = store.URL()
		}
	})
	c.token, c.replicas = first.token, []*server{first, first.join("--keys", keys), first.join("--keys", keys)}
	for _, name := range []string{"one", "two", "three"} {
		remote := gittest.NewRemote(t)
		q := &chaosQueue{name: name, target: remote.Target, remote: remote, gitDir: remote.Path}
		c.create(q, client.CreateQueueInput{Repo: remote.Path})
		c.plain = append(c.plain, q)
	}
	c.forge.setUp(c)
	return c
}

func (c *chaos) startPostgres() {
	var err error
	c.postgres, err = privatedb.Start(context.Background(), privatedb.Options{Dir: c.postgresDir})
	must(c.t, err)
}

func (c *chaos) queues() []*chaosQueue { return append(slices.Clone(c.plain), c.forge.queue) }

// create squashes, so that a change which landed twice would show twice.
func (c *chaos) create(q *chaosQueue, input client.CreateQueueInput) {
	q.passes, q.fates = filepath.Join(c.t.TempDir(), "passes"), map[string]fate{}
	q.git(c.t, "config", "core.logAllRefUpdates", "true")
	check := fmt.Sprintf(`! ls *.broken 2>/dev/null && git rev-parse HEAD >> '%s'`, q.passes)
	input.Name, input.Target, input.IdempotencyKey = q.name, q.target, newKey()
	input.Policy.File = new(fmt.Sprintf("strategy: squash\nslots: 2\nbranch_grace: 5s\nchecks: [{name: test, command: %q}]", check))
	insist(c, func(ctx context.Context, api *client.Client) (client.QueuePayload, error) {
		return api.CreateQueue(ctx, input)
	})
}

func (q *chaosQueue) git(t *testing.T, args ...string) string {
	return gittest.Git(t, q.gitDir, args...)
}

func newKey() *string { return new(cryptorand.Text()) }

// insist sends a request to one replica after another until it is acknowledged, as a client behind a balancer would.
func insist[T any](c *chaos, send func(context.Context, *client.Client) (T, error)) (answer T) {
	c.t.Helper()
	var err error
	acknowledged := eventually(func() bool {
		c.requests++
		replica := c.replicas[c.requests%len(c.replicas)]
		if replica == c.suspended || !replica.isRunning() {
			return false
		}
		api, misconfigured := client.New(replica.url, c.token)
		must(c.t, misconfigured)
		ctx, cancel := context.WithTimeout(c.t.Context(), patience/4)
		defer cancel()
		answer, err = send(ctx, api)
		if code := client.CodeOf(err); err != nil && !slices.Contains([]client.Code{client.CodeUnavailable, client.CodeDeadlineExceeded, client.CodeAborted}, code) {
			c.t.Fatalf("a request was refused with %s: %v", code, err)
		}
		return err == nil
	})
	if !acknowledged {
		c.t.Fatalf("no replica acknowledged a request: %v", err)
	}
	return answer
}

func (c *chaos) read(q *chaosQueue) client.Queue {
	c.t.Helper()
	return insist(c, func(ctx context.Context, api *client.Client) (client.Queue, error) { return api.Queue(ctx, q.name) })
}

// ownerOf returns the running replica that owns a queue, once there is one.
func (c *chaos) ownerOf(q *chaosQueue) (owning *server) {
	await(c.t, q.name+" to have an owner", func() bool {
		owner := c.read(q).Owner
		i := slices.IndexFunc(c.replicas, func(s *server) bool {
			return s.isRunning() && strings.HasPrefix(owner.Replica, strings.TrimSpace(readFile(c.t, s.dataPath("instance"))))
		})
		if i >= 0 {
			owning = c.replicas[i]
		}
		return i >= 0 && owner.Live
	})
	return owning
}

// feed queues so many more changes, one in twenty of them broken.
func (c *chaos) feed(count int) {
	batches := make([][]string, len(c.plain))
	for range count {
		i, fate := c.random.IntN(len(c.plain)), mustLand
		if c.random.IntN(20) == 0 {
			fate = isBroken
		}
		batches[i] = append(batches[i], c.branch(c.plain[i], fate))
	}
	for i, batch := range batches {
		if len(batch) > 0 {
			c.enqueue(c.plain[i], batch...)
		}
	}
}

func (c *chaos) name(q *chaosQueue, fate fate) (change string, files gittest.Files) {
	c.changes++
	change = fmt.Sprint("change-", c.changes)
	if q.fates[change] = fate; fate == isBroken {
		return change, gittest.Files{change + ".broken": change}
	}
	return change, gittest.Files{change + ".txt": change}
}

func (c *chaos) branch(q *chaosQueue, fate fate) string {
	change, files := c.name(q, fate)
	q.remote.Branch(change, q.target, files)
	return change
}

func (c *chaos) enqueue(q *chaosQueue, changes ...string) {
	input := client.EnqueueInput{Queue: q.name, Changes: changes, IdempotencyKey: newKey()}
	insist(c, func(ctx context.Context, api *client.Client) (client.EnqueuePayload, error) {
		return api.Enqueue(ctx, input)
	})
}

// offer queues one sound change, so that the queue has something to land.
func (c *chaos) offer(q *chaosQueue) string {
	change := c.branch(q, mustLand)
	c.enqueue(q, change)
	return change
}

// reviveAll starts the replicas that are not running. One in three has lost its disk.
func (c *chaos) reviveAll() {
	for _, s := range c.replicas {
		if s.isRunning() {
			continue
		}
		if c.random.IntN(3) == 0 {
			// What the killed server started may still be writing there.
			s.current().awaitGone()
			must(c.t, os.RemoveAll(s.dataPath()))
			must(c.t, os.Mkdir(s.dataPath(), 0o700))
			writeFile(c.t, s.dataPath("admin.token"), c.token)
		}
		s.restart()
	}
}
