package commands

import (
	"context"
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
)

// These ask git on a caller's behalf, and record nothing.

// Simulate builds changes on the target's head, in the mirror only.
func (s *Service) Simulate(ctx context.Context, caller access.Caller, name string, names []string, strategy repo.Strategy) (queue.Simulation, error) {
	loaded, _, err := s.load(ctx, Request{Caller: caller}, access.Read, name)
	if err != nil {
		return queue.Simulation{}, err
	}
	if err := checkChangeNames("changes", names, 1, queue.MaxChangesPerRequest); err != nil {
		return queue.Simulation{}, err
	}
	remote := loaded.State.Remote
	head, changes, _, err := s.lookUp(ctx, loaded.State, names, loaded.State.OnForge() && slices.ContainsFunc(names, forge.MayName))
	if err != nil {
		return queue.Simulation{}, err
	}
	return loaded.State.Simulate(head, changes, strategy, time.Now(), func(recipe repo.Recipe) (repo.Build, error) {
		return s.ports.Git.Build(ctx, remote, recipe)
	})
}

// ChangedPaths lists all that a candidate changes. The list is too long for the log, and git can always make it again.
func (s *Service) ChangedPaths(ctx context.Context, caller access.Caller, name string, candidate queue.Blueprint) ([]string, error) {
	loaded, _, err := s.load(ctx, Request{Caller: caller}, access.Read, name)
	if err != nil {
		return nil, err
	}
	return s.ports.Git.ChangedPaths(ctx, loaded.State.Remote, candidate.Base, candidate.Commit)
}

// Probe asks a queue's remote whether the queue could work with it now.
func (s *Service) Probe(ctx context.Context, caller access.Caller, name string) (repo.Probe, error) {
	loaded, _, err := s.load(ctx, Request{Caller: caller}, access.Read, name)
	if err != nil {
		return repo.Probe{}, err
	}
	return s.probe(ctx, loaded.State.Remote)
}
