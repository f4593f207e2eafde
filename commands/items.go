package commands

import (
	"cmp"
	"context"
	"slices"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/planner"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/text"
)

const maxChangeNameBytes = 500

// Wanted is changes to land, as a request names them.
type Wanted struct {
	Changes  []string
	Priority queue.Priority
	Strategy repo.Strategy
	Risk     planner.Risk
	After    []string
	// revert is true for a branch of Interlock's own making, which has no pull request.
	revert bool
}

func checkChangeNames(what string, names []string, least, most int) error {
	if len(names) < least {
		return fault.New(fault.InvalidArgument, "the request names no change")
	}
	if len(names) > most {
		return fault.New(fault.ResourceExhausted, "the request names %d %s, and the limit is %d", len(names), what, most)
	}
	for _, name := range names {
		if err := text.CheckLine("a change's name", name, maxChangeNameBytes); err != nil {
			return err
		}
	}
	return nil
}

// Enqueue pins changes as the remote has them now, and answers for each in order.
func (s *Service) Enqueue(ctx context.Context, request Request, name string, wanted Wanted) (QueueOutcome, []queue.Admission, error) {
	loaded, repeated, err := s.load(ctx, request, access.Enqueue, name)
	if err != nil {
		return QueueOutcome{}, nil, err
	}
	changes := make([]repo.Change, len(wanted.Changes))
	for i, typed := range wanted.Changes {
		changes[i].Name = loaded.State.ChangeName(typed)
	}
	outcome := loaded
	if !repeated {
		var command queue.Enqueue
		if command, changes, err = s.resolve(ctx, request.Caller, loaded.State, wanted); err != nil {
			return QueueOutcome{}, nil, err
		}
		if outcome, err = s.decide(ctx, request, name, "enqueue", command); err != nil {
			return QueueOutcome{}, nil, err
		}
	}
	admissions := make([]queue.Admission, len(changes))
	for i, change := range changes {
		admissions[i] = outcome.State.Admission(outcome.Events, change)
	}
	return outcome, admissions, nil
}

func checkPriority(caller access.Caller, name string, priority queue.Priority) error {
	if priority == "" || priority == queue.Normal {
		return nil
	}
	return caller.RequireOn(access.ManagePriority, name)
}

func (s *Service) resolve(ctx context.Context, caller access.Caller, state queue.State, wanted Wanted) (queue.Enqueue, []repo.Change, error) {
	command := queue.Enqueue{Priority: wanted.Priority, Strategy: wanted.Strategy, Risk: wanted.Risk}
	if err := checkPriority(caller, state.Name, wanted.Priority); err != nil {
		return command, nil, err
	}
	if err := checkChangeNames("changes", wanted.Changes, 1, queue.MaxChangesPerRequest); err != nil {
		return command, nil, err
	}
	if err := checkChangeNames("changes to land after", wanted.After, 0, queue.MaxDeclaredDependencies); err != nil {
		return command, nil, err
	}
	head, resolved, dossiers, err := s.lookUp(ctx, state, slices.Concat(wanted.Changes, wanted.After), state.OnForge() && !wanted.revert)
	if err != nil {
		return command, nil, err
	}
	changes := resolved[:len(wanted.Changes)]
	command.After = resolved[len(changes):]
	command.Changes, err = s.applicants(ctx, state, head, changes, dossiers)
	return command, changes, err
}

// Retry requeues an item that was set aside.
func (s *Service) Retry(ctx context.Context, request Request, name string, id queue.ItemID) (QueueOutcome, queue.Admission, error) {
	outcome, repeated, err := s.load(ctx, request, access.Enqueue, name)
	if err != nil {
		return QueueOutcome{}, queue.Admission{}, err
	}
	command := queue.Retry{Item: id}
	if item := outcome.State.Item(id); item != nil {
		command.Change = item.Change
		if !repeated && item.State.IsSetAside() {
			if err := s.allowItems(ctx, outcome.State, item.Change); err != nil {
				return QueueOutcome{}, queue.Admission{}, err
			}
			named := cmp.Or(item.Change.Ref, item.Change.Name)
			_, isPull := outcome.State.PullRequestOf(item)
			if isPull {
				named = item.Change.Name
			}
			_, changes, dossiers, err := s.lookUp(ctx, outcome.State, []string{named}, isPull)
			if err != nil {
				return QueueOutcome{}, queue.Admission{}, err
			}
			command.Change, command.Dossier = changes[0], dossiers[0]
		}
	}
	if !repeated {
		if outcome, err = s.decide(ctx, request, name, "retry_item", command); err != nil {
			return QueueOutcome{}, queue.Admission{}, err
		}
	}
	admission := outcome.State.Admission(outcome.Events, command.Change)
	if admission.Outcome != queue.Rejected {
		admission.Item = id
	}
	return outcome, admission, nil
}

// LiveItem finds an item that can still move by its change's name or its whole id. It needs no read model,
// so that the queue can be steered while those are being rebuilt.
func (s *Service) LiveItem(ctx context.Context, caller access.Caller, name, typed string) (queue.ItemID, bool, error) {
	loaded, _, err := s.load(ctx, Request{Caller: caller}, access.Read, name)
	if err != nil {
		return "", false, err
	}
	if id, found := loaded.State.ByChange.Get(loaded.State.ChangeName(typed)); found {
		return id, true, nil
	}
	return queue.ItemID(typed), loaded.State.Item(queue.ItemID(typed)) != nil, nil
}

// Cancel removes an item.
func (s *Service) Cancel(ctx context.Context, request Request, name string, command queue.Cancel) (QueueOutcome, error) {
	return s.execute(ctx, request, access.Remove, name, "remove_item", command)
}

// Hold keeps an item from landing.
func (s *Service) Hold(ctx context.Context, request Request, name string, command queue.Hold) (QueueOutcome, error) {
	return s.execute(ctx, request, access.Remove, name, "hold_item", command)
}

// Release lifts a hold.
func (s *Service) Release(ctx context.Context, request Request, name string, command queue.Release) (QueueOutcome, error) {
	return s.execute(ctx, request, access.Remove, name, "release_item", command)
}

// Prioritize moves an item in the line.
func (s *Service) Prioritize(ctx context.Context, request Request, name string, command queue.Prioritize) (QueueOutcome, error) {
	return s.execute(ctx, request, access.ManagePriority, name, "prioritize_item", command)
}

// OverrideCheck waives a check for an item.
func (s *Service) OverrideCheck(ctx context.Context, request Request, name string, command queue.OverrideCheck) (QueueOutcome, error) {
	return s.execute(ctx, request, access.OverrideChecks, name, "override_check", command)
}

// BreakGlass lands an item without the evidence that it lacks.
func (s *Service) BreakGlass(ctx context.Context, request Request, name string, command queue.BreakGlass) (QueueOutcome, error) {
	outcome, err := s.execute(ctx, request, access.BreakGlass, name, "break_glass", command)
	if len(outcome.Events) > 0 {
		s.ports.Logger.Warn("the glass was broken", "tenant", request.Caller.Tenant, "queue", name, "actor", request.Caller.Actor, "item", command.Item)
	}
	return outcome, err
}
