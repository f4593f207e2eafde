package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/internal/gittest"
)

// A fault strikes around one queue, and undoes all that it did but for killing replicas.
var faults = []struct {
	name   string
	strike func(*chaos, *chaosQueue)
}{
	{"kill the owner", (*chaos).killOwner},
	{"kill any replica", func(c *chaos, _ *chaosQueue) { c.anyReplica().kill() }},
	{"stop the owner", func(c *chaos, q *chaosQueue) { c.ownerOf(q).stop() }},
	{"suspend any replica briefly", (*chaos).suspendBriefly},
	{"kill the owner between intent and push, and cancel", func(c *chaos, q *chaosQueue) { c.interruptLanding(q, syscall.SIGKILL, c.cancelLanding) }},
	{"suspend the owner between intent and push, and cancel", func(c *chaos, q *chaosQueue) { c.interruptLanding(q, syscall.SIGSTOP, c.cancelLanding) }},
	{"suspend the owner between intent and push, and freeze", func(c *chaos, q *chaosQueue) { c.interruptLanding(q, syscall.SIGSTOP, c.freezeLanding) }},
	{"hang a push after it took effect, and kill the owner", (*chaos).hangPush},
	{"fail a push after it took effect", (*chaos).failPush},
	{"restart Postgres", (*chaos).restartPostgres},
	{"cut every connection", (*chaos).cutConnections},
	{"push to the target from outside", (*chaos).pushFromOutside},
	{"repeat webhooks", func(c *chaos, _ *chaosQueue) { c.forge.repeatWebhooks(c) }},
}

func (c *chaos) anyReplica() *server { return c.replicas[c.random.IntN(len(c.replicas))] }

// linger lets a fault last for up to so long.
func (c *chaos) linger(most time.Duration) { <-time.After(time.Duration(c.random.Int64N(int64(most)))) }

func (c *chaos) signal(s *server, signal syscall.Signal) {
	switch signal {
	case syscall.SIGKILL:
		s.kill()
		return
	case syscall.SIGSTOP:
		c.suspended = s
	default:
		c.suspended = nil
	}
	must(c.t, s.current().command.Process.Signal(signal))
}

// killOwner times how long it is until another owner has moved the target or published a candidate.
func (c *chaos) killOwner(q *chaosQueue) {
	owner := c.ownerOf(q)
	epoch := c.read(q).Owner.Epoch
	owner.kill()
	killed := time.Now()
	refs := func() []string {
		return strings.Fields(q.git(c.t, "for-each-ref", "--format=%(objectname)%(refname)", "refs/heads/"+q.target, "refs/heads/interlock/"))
	}
	before := refs()
	c.offer(q)
	await(c.t, q.name+" to be taken over", func() bool {
		// What moves before that is the last of the killed owner's pushes.
		latest := refs()
		taken := c.read(q).Owner.Epoch > epoch
		if !taken {
			before = latest
		}
		return taken
	})
	// If the read models lagged, the first may have landed before the takeover showed.
	c.offer(q)
	await(c.t, q.name+" to move again", func() bool {
		return slices.ContainsFunc(refs(), func(ref string) bool { return !slices.Contains(before, ref) })
	})
	c.recoveries = append(c.recoveries, time.Since(killed).Round(100*time.Millisecond))
}

func (c *chaos) suspendBriefly(q *chaosQueue) {
	replica := c.anyReplica()
	c.signal(replica, syscall.SIGSTOP)
	c.offer(q)
	c.linger(2 * time.Second)
	c.signal(replica, syscall.SIGCONT)
}

// holdLanding returns once a landing push waits in a hook of the remote.
func (c *chaos) holdLanding(q *chaosQueue, hook string) *gittest.Gate {
	push := q.remote.Hold(hook, "refs/heads/"+q.target)
	c.t.Cleanup(push.Release)
	c.offer(q)
	await(c.t, "a landing push to reach "+hook, push.Reached)
	return push
}

// interruptLanding stops the owner while its push is on the way. The push arrives before or after the queue is taken over.
func (c *chaos) interruptLanding(q *chaosQueue, signal syscall.Signal, race func(*chaosQueue) (conclude func(arrive func()))) {
	push := c.holdLanding(q, "pre-receive")
	owner := c.ownerOf(q)
	c.signal(owner, signal)
	conclude := race(q)
	if c.random.IntN(3) == 0 {
		push.Release()
	}
	conclude(func() {
		push.Release()
		if signal == syscall.SIGSTOP {
			c.signal(owner, syscall.SIGCONT)
		}
	})
	q.remote.RemoveHook("pre-receive")
}

// cancelLanding removes a change that is being landed. Once the queue says that it is cancelled, it must never land.
func (c *chaos) cancelLanding(q *chaosQueue) (conclude func(arrive func())) {
	landing := insist(c, func(ctx context.Context, api *client.Client) ([]client.Item, error) {
		return client.Collect(api.Items(ctx, q.name, client.ItemFilter{States: []client.ItemState{client.ItemStateSubmitting}}), 1)
	})
	if len(landing) == 0 {
		// A new owner has already fenced the push that is being held.
		return func(arrive func()) { arrive() }
	}
	input := client.RemoveItemInput{Queue: q.name, Item: landing[0].ID, IdempotencyKey: newKey()}
	insist(c, func(ctx context.Context, api *client.Client) (client.ItemPayload, error) {
		return api.RemoveItem(ctx, input)
	})
	return func(arrive func()) {
		defer arrive()
		await(c.t, "the removal to be decided", func() bool {
			item := insist(c, func(ctx context.Context, api *client.Client) (client.Item, error) {
				return api.Item(ctx, q.name, input.Item)
			})
			if item.State == client.ItemStateCancelled {
				q.fates[item.Change] = wasCancelled
			}
			return item.State == client.ItemStateCancelled || item.State == client.ItemStateCompleted
		})
	}
}

// freezeLanding freezes the queue. Once that is no longer pending, the target must stay put, even when the push arrives.
func (c *chaos) freezeLanding(q *chaosQueue) (conclude func(arrive func())) {
	operate := func(state client.OperationalState) bool {
		input := client.SetOperationalStateInput{Queue: q.name, State: state, IdempotencyKey: newKey()}
		return insist(c, func(ctx context.Context, api *client.Client) (client.OperationalStatePayload, error) {
			return api.SetOperationalState(ctx, input)
		}).Pending
	}
	operate(client.OperationalStateFrozen)
	return func(arrive func()) {
		await(c.t, "the freeze to take effect", func() bool { return !operate(client.OperationalStateFrozen) })
		head := q.remote.Head()
		arrive()
		c.linger(2 * time.Second)
		equal(c.t, "the frozen target", q.remote.Head(), head)
		operate(client.OperationalStateActive)
	}
}

func (c *chaos) hangPush(q *chaosQueue) {
	push := c.holdLanding(q, "post-receive")
	c.ownerOf(q).kill()
	c.linger(time.Second)
	push.Release()
	q.remote.RemoveHook("post-receive")
}

// failPush ends the remote's side once the target has moved, before it can say so.
func (c *chaos) failPush(q *chaosQueue) {
	struck := filepath.Join(c.t.TempDir(), "struck")
	q.remote.Hook("reference-transaction", fmt.Sprintf(`[ "$1" = committed ] && grep -q ' refs/heads/%s$' && mkdir '%s' 2>/dev/null && kill -9 $PPID; exit 0`, q.target, struck))
	c.offer(q)
	await(c.t, "a push to be cut off", func() bool {
		_, err := os.Stat(struck)
		return err == nil
	})
	q.remote.RemoveHook("reference-transaction")
}

func (c *chaos) restartPostgres(q *chaosQueue) {
	c.offer(q)
	must(c.t, c.postgres.Stop(context.Background()))
	c.linger(3 * time.Second)
	c.startPostgres()
}

func (c *chaos) cutConnections(q *chaosQueue) {
	c.offer(q)
	if c.store != nil {
		c.store.Stop()
		defer c.store.Restart()
	}
	database, err := pgx.Connect(c.t.Context(), c.postgres.URL())
	must(c.t, err)
	for range 3 {
		_, err = database.Exec(c.t.Context(), `SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()`)
		must(c.t, err)
		c.linger(300 * time.Millisecond)
	}
	must(c.t, database.Close(c.t.Context()))
}

// pushFromOutside deletes the files of the changes that have landed, so that landing one again would add its file again.
func (c *chaos) pushFromOutside(q *chaosQueue) {
	c.offer(q)
	await(c.t, "a push from outside to win its race", func() bool {
		head := q.remote.Head()
		q.outside++
		files := gittest.Files{"outside.txt": fmt.Sprint(q.outside)}
		for _, path := range q.remote.Paths(string(head)) {
			if strings.HasPrefix(path, "change-") {
				files[path] = gittest.Deleted
			}
		}
		commit := q.remote.Branch(fmt.Sprint("outside-", q.outside), string(head), files, gittest.Message(outsideTitle))
		push := exec.Command("git", "update-ref", "refs/heads/"+q.target, string(commit), string(head))
		push.Dir, push.Env = q.gitDir, gittest.Env()
		return push.Run() == nil
	})
}
