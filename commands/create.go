package commands

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/google/uuid"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/reservation"
	"github.com/interlock-mq/interlock/domain/text"
)

// NewQueue is a queue as a request describes it.
type NewQueue struct {
	Name, URL, Target, Credential string
	// Forge is empty to find that out, or NoForge. On a forge, an empty Target is its default branch.
	Forge  forge.Kind
	Policy policy.Amendment
}

const createCause = "create_queue"

// Create makes a queue. All that can be wrong with the request is found before anything is stored.
func (s *Service) Create(ctx context.Context, request Request, wanted NewQueue) (QueueOutcome, error) {
	err := cmp.Or(
		request.Caller.Require(access.Administer), text.CheckName("queue", wanted.Name),
		text.CheckLine("the idempotency key", request.IdempotencyKey, MaxIdempotencyKeyBytes),
		text.CheckLine("the repository", wanted.URL, queue.MaxURLBytes), text.CheckLine("the target", wanted.Target, maxChangeNameBytes),
	)
	if err != nil {
		return QueueOutcome{}, err
	}
	rules, err := policy.Default().Amend(wanted.Policy, request.Caller.Actor)
	if err != nil {
		return QueueOutcome{}, err
	}
	remote := repo.Remote{Tenant: request.Caller.Tenant, URL: wanted.URL, Target: strings.TrimPrefix(wanted.Target, "refs/heads/"), Credential: wanted.Credential}
	protection, err := s.locate(ctx, &remote, wanted.Forge, rules)
	if err != nil {
		return QueueOutcome{}, err
	}
	if err := queue.CheckVerifiedBranch(rules, remote.Target); err != nil {
		return QueueOutcome{}, err
	}
	found, err := s.probe(ctx, remote)
	if err != nil {
		return QueueOutcome{}, err
	}
	definition := queue.Created{
		ID: uuid.NewString(), Name: wanted.Name, Remote: remote, Repository: found.Identity, Head: found.Head,
		Policy: rules, PolicyDigest: rules.Digest(), Owner: s.firstOwner(),
	}
	if err := s.reserve(ctx, request.Caller, definition); err != nil {
		return QueueOutcome{}, err
	}
	return s.decide(ctx, request, wanted.Name, createCause, queue.Create{Definition: definition, Protection: protection})
}

func (s *Service) probe(ctx context.Context, remote repo.Remote) (repo.Probe, error) {
	if err := s.checkCredential(ctx, remote); err != nil {
		return repo.Probe{}, err
	}
	return s.ports.Git.Probe(ctx, remote)
}

func (s *Service) checkCredential(ctx context.Context, remote repo.Remote) error {
	if remote.Credential == "" {
		return nil
	}
	if err := text.CheckName("secret", remote.Credential); err != nil {
		// What was typed may be the secret itself, so it is not repeated.
		return fault.New(fault.InvalidArgument, "a credential is the name of a secret").Try("store one with: interlock secret set NAME")
	}
	_, err := s.ports.Secrets.Get(ctx, remote.Tenant, remote.Credential)
	return err
}

// reserve claims the target for a new queue. If the name is taken it reserves nothing, and leaves it to the queue's
// own stream to say whether the request is a repeat.
func (s *Service) reserve(ctx context.Context, caller access.Caller, wanted queue.Created) error {
	key := queue.Key{Tenant: caller.Tenant, Name: wanted.Name}
	for range maxDecisions {
		reservations, err := s.reservations.read(ctx, reservation.Stream)
		if err != nil {
			return err
		}
		rival, contested := reservations.State.Rival(wanted)
		var holder queue.State
		if contested {
			if holder, err = s.finishCreating(ctx, rival); err != nil {
				return err
			}
		}
		if named, err := s.queues.read(ctx, key.Stream()); err != nil || named.State.Exists() {
			return err
		}
		if contested && rival.HeldBy(holder) {
			return targetTaken(caller, holder)
		}
		if err := s.allowMore(ctx, caller.Tenant, access.Queues, 1); err != nil {
			return err
		}
		_, err = s.reservations.update(ctx, reservation.Stream, Request{Caller: caller}, createCause,
			func(state reservation.State, _ event.Stamp) ([]event.Payload, error) {
				return state.Reserve(wanted, reservations.State)
			})
		if !errors.Is(err, reservation.ErrMoved) {
			return err
		}
	}
	return fault.New(fault.Aborted, "%v", reservation.ErrMoved).Try("repeat the request")
}

// finishCreating returns the queue that has a claimant's name, creating the claimant's if there is none yet.
func (s *Service) finishCreating(ctx context.Context, claim reservation.Claim) (queue.State, error) {
	key := claim.Key()
	request := asActor(key.Tenant, claim.Actor)
	outcome, err := s.queues.update(ctx, key.Stream(), request, createCause, func(state queue.State, stamp event.Stamp) ([]event.Payload, error) {
		if state.Exists() {
			return nil, nil
		}
		return queue.Decide(state, stamp, queue.Create{Definition: claim.Queue})
	})
	return outcome.State, err
}

func targetTaken(caller access.Caller, holder queue.State) error {
	if holder.Tenant != caller.Tenant {
		return fault.New(fault.AlreadyExists, "%s of this repository cannot be given a queue in this tenant", holder.Remote.Target).
			Try("a target can have only one on the whole site; ask the site's admin")
	}
	return fault.New(fault.AlreadyExists, "%s of this repository already has the queue %s, and a target can have only one", holder.Remote.Target, holder.Name).
		Try("use that queue, or end it with: interlock queue archive %s", holder.Name)
}
