// Package commands is the only writer of events. Each command authorizes its caller, loads a stream's state,
// lets the domain decide, and appends at the exact revision that it decided on.
package commands

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/repository"
	"github.com/interlock-mq/interlock/domain/reservation"
	"github.com/interlock-mq/interlock/domain/webhook"
	"github.com/interlock-mq/interlock/domain/work"
	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/eventstore/aggregate"
	"github.com/interlock-mq/interlock/scm"
)

// Git is what commands ask of a repository before they decide. Only MoveBranch changes the remote, for a revert.
type Git interface {
	Probe(ctx context.Context, remote repo.Remote) (repo.Probe, error)
	Resolve(ctx context.Context, remote repo.Remote, names []string) (head repo.CommitID, changes []repo.Change, err error)
	Build(ctx context.Context, remote repo.Remote, recipe repo.Recipe) (repo.Build, error)
	ChangedPaths(ctx context.Context, remote repo.Remote, base, commit repo.CommitID) ([]string, error)
	OwnPaths(ctx context.Context, remote repo.Remote, head, revision repo.CommitID) ([]string, error)
	FirstFile(ctx context.Context, remote repo.Remote, commit repo.CommitID, paths []string) (string, error)
	ReadRefs(ctx context.Context, remote repo.Remote, refs []string) (map[string]repo.CommitID, error)
	Tip(ctx context.Context, remote repo.Remote) (repo.CommitID, error)
	Describe(ctx context.Context, remote repo.Remote, id repo.CommitID) (commit repo.Commit, parent repo.CommitID, err error)
	Ancestry(ctx context.Context, remote repo.Remote, commit, head repo.CommitID) (repo.Ancestry, error)
	Links(ctx context.Context, remote repo.Remote, head, known repo.CommitID) ([]repo.Link, error)
	Revert(ctx context.Context, remote repo.Remote, head repo.CommitID, reversal repo.Reversal, at time.Time) (repo.Build, error)
	MoveBranch(ctx context.Context, remote repo.Remote, move repo.BranchMove) (refusal string, err error)
}

// Leases holds runners' heartbeats, which are too many and too dull for the log.
type Leases interface {
	Renew(ctx context.Context, lease string, until time.Time) error
	Expiry(ctx context.Context, lease string) (time.Time, bool, error)
	End(ctx context.Context, lease string) error
}

// Output holds what checks print.
type Output interface {
	Write(ctx context.Context, claim work.Claim, offset int64, data []byte) error
}

// Secrets holds credentials, which must never reach the log.
type Secrets interface {
	Put(ctx context.Context, tenant, name string, value []byte) error
	Get(ctx context.Context, tenant, name string) ([]byte, error)
	Delete(ctx context.Context, tenant, name string) (bool, error)
	Count(ctx context.Context, tenant string) (int, error)
}

// Options are a Service's ports.
type Options struct {
	Log       eventstore.Log
	Snapshots aggregate.Snapshots
	Git       Git
	Leases    Leases
	Output    Output
	Secrets   Secrets
	Logger    *slog.Logger
	// Roster is nil only where no replica runs, as in a benchmark.
	Roster Roster
	// Appended, unless nil, hears of each event of a queue that this replica stores.
	Appended func(queue.Key, event.Event, queue.Touched)
	// Lookout may be nil.
	Lookout Lookout
	// Forges may be nil when no queue is on one.
	Forges scm.Forges
	// PublicURL is the server's address for forges, or empty. WebhookKey is what webhooks' secrets are derived from.
	PublicURL  string
	WebhookKey []byte
}

// Service carries out commands. It is safe for concurrent use.
type Service struct {
	ports        Options
	queues       *streams[queue.State]
	directory    *streams[access.Directory]
	outgoing     *streams[webhook.Subscriptions]
	reservations *streams[reservation.State]
	repositories *streams[repository.State]
	dispatcher   dispatcher
	fleet        fleet
	rates        rates
	// logins has the queue's own login for each repo.Remote.
	logins sync.Map
}

// New makes a Service. Run keeps it informed of what other processes append.
func New(options Options) *Service {
	s := &Service{
		ports:        options,
		queues:       newStreams(options, queue.SnapshotFormat, queue.Events, queue.Fold),
		directory:    newStreams(options, "", access.Events, access.Fold),
		outgoing:     newStreams(options, "", webhook.Events, webhook.Fold),
		reservations: newStreams(options, "", reservation.Events, reservation.Fold),
		repositories: newStreams(options, repository.SnapshotFormat, repository.Events, repository.Fold),
		dispatcher:   dispatcher{kinds: map[string]*runnerKind{}, claiming: semaphore.NewWeighted(1)},
		fleet:        fleet{present: map[runnerID]*presence{}},
		rates:        rates{buckets: map[bucketID]*rate.Limiter{}},
	}
	if options.Appended != nil {
		s.queues.appended = func(state queue.State, e event.Event) func() {
			key, touched := state.Key, state.Touched
			return func() { options.Appended(key, e, touched) }
		}
	}
	return s
}

// Request is who asks, and how a repeat of the request is recognised.
type Request struct {
	Caller access.Caller
	// IdempotencyKey may be empty. Digest stands for all that the request asked for.
	IdempotencyKey, Digest string
	keyScope               string
}

func (r Request) queue(name string) queue.Key { return queue.Key{Tenant: r.Caller.Tenant, Name: name} }

// shared keeps apart, in a stream that all tenants write to, the keys of two actors who have the same name.
func (r Request) shared() Request {
	r.keyScope = r.Caller.Tenant + "/"
	return r
}

// asActor is a request that needs no permission.
func asActor(tenant, actor string) Request {
	return Request{Caller: access.Caller{Tenant: tenant, Actor: actor}}
}

// system is a request that Interlock makes of itself.
func system(tenant string) Request { return asActor(tenant, access.SystemActor) }

// Outcome is a decision once it is stored.
type Outcome[S any] struct {
	// Position is that of the stream's last event, which is older than the request if that changed nothing.
	Position eventstore.Position
	State    S
	Events   []event.Payload
}

// QueueOutcome is a decision about a queue.
type QueueOutcome = Outcome[queue.State]

// Run follows the log until ctx ends, so that cached states learn of appends that they did not see succeed.
func (s *Service) Run(ctx context.Context, from eventstore.Position) error {
	return s.ports.Log.Follow(ctx, from, func(events []eventstore.Recorded) error {
		for _, stored := range events {
			switch stored.Stream {
			case access.TokenStream:
				s.directory.hear(stored)
			case webhook.Stream:
				s.outgoing.hear(stored)
			case reservation.Stream:
				s.reservations.hear(stored)
			default:
				if _, isRepository := repository.TenantOf(stored.Stream); isRepository {
					s.repositories.hear(stored)
				} else {
					s.queues.hear(stored)
				}
			}
		}
		return nil
	})
}
