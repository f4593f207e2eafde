package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"os"
	"strings"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/replica"
	"github.com/interlock-mq/interlock/domain/text"
	"github.com/interlock-mq/interlock/domain/work"
	"github.com/interlock-mq/interlock/server/membership"
	"github.com/interlock-mq/interlock/storage"
)

// signalTimeout bounds the telling of other replicas, which is never needed for correctness.
const signalTimeout = 2 * time.Second

// join takes this server's lease among the replicas.
func (s *server) join(ctx context.Context) error {
	instance, err := s.dir.Instance()
	if err != nil {
		return err
	}
	host, _ := os.Hostname()
	self := replica.Member{
		Identity: replica.Identity{ID: instance + "-" + strings.ToLower(rand.Text()[:6]), Instance: instance, Site: cmp.Or(s.Site, replica.DefaultSite)},
		Host:     host, Version: s.Version, StartedAt: time.Now().UTC(),
	}
	options := membership.Options{
		Self: self, Lease: cmp.Or(s.ReplicaLease, membership.DefaultLease), Leases: storage.NewReplicas(s.pool), Logger: s.Logger,
		Keys: func() string { return s.secrets.KeyID() + " " + s.auditPublicKey },
		Runners: func() []work.Presence {
			if s.commands == nil {
				return nil
			}
			return s.commands.OwnRunners()
		},
	}
	if s.EventstoreURL != "" {
		options.Fit = func(ctx context.Context) error {
			_, err := s.log.Head(ctx)
			return err
		}
	}
	s.roster, err = membership.Join(ctx, options)
	return err
}

// leave has the other replicas take over at once.
func (s *server) leave(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), signalTimeout)
	defer cancel()
	if s.roster != nil && s.roster.Leave(ctx) == nil {
		s.tell(ctx, signal{Left: true})
	}
}

func (s *server) hasCompany() bool {
	live, _ := s.roster.Live()
	return len(live) > 1
}

// requireAlone refuses what would leave the other replicas with an old key.
func (s *server) requireAlone(ctx context.Context) error {
	live, err := s.roster.Confirm(ctx)
	if err == nil && len(live) > 1 {
		return fault.New(fault.FailedPrecondition, "%d replicas are running, and the others would be left with the old key", len(live)).
			Try("stop all but one, rotate the key, and give the others the new secret.key before they start")
	}
	return err
}

// signal is what one replica tells the others. Each only saves a wait.
type signal struct {
	From string `json:"from"`
	// Left is true as the replica stops, and Staged when it has been asked for a replay.
	Left   bool `json:"left,omitempty"`
	Staged bool `json:"staged,omitempty"`
	// Queue has had a Delivery from its forge, which its owner wants to hear of.
	Queue    queue.Key      `json:"queue,omitzero"`
	Delivery forge.Delivery `json:"delivery,omitzero"`
}

func (s *server) tellOfReplay(ctx context.Context) { s.tell(ctx, signal{Staged: true}) }

func (s *server) tell(ctx context.Context, told signal) {
	ctx, cancel := context.WithTimeout(ctx, signalTimeout)
	defer cancel()
	told.From, told.Delivery.ID = s.roster.Self().ID, text.Clip(told.Delivery.ID, 200)
	payload, err := json.Marshal(told)
	if err == nil {
		_, err = s.pool.Exec(ctx, `SELECT pg_notify($1, $2)`, signalChannel, string(payload))
	}
	if err != nil {
		s.Logger.Debug("the other replicas were not told", "error", err)
	}
}

func (s *server) hear(ctx context.Context, payload string) {
	var heard signal
	switch err := json.Unmarshal([]byte(payload), &heard); {
	case err != nil || heard.From == s.roster.Self().ID:
	case heard.Left:
		_, _ = s.roster.Confirm(ctx) // The next renewal finds it otherwise.
	case heard.Staged:
		s.projector.Resurvey()
	case heard.Queue.Name != "":
		s.hints.Offer(heard.Queue, heard.Delivery)
	}
}
