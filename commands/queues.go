package commands

import (
	"context"
	"iter"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/text"
)

func authorize(request Request, permission access.Permission, name string) error {
	if err := request.Caller.RequireOn(permission, name); err != nil {
		return err
	}
	if text.CheckName("queue", name) != nil {
		return queue.NoSuchQueue(name)
	}
	return nil
}

// execute authorizes, decides and stores a command that needs nothing from git.
func (s *Service) execute(
	ctx context.Context, request Request, permission access.Permission, name, cause string, command queue.Command,
) (QueueOutcome, error) {
	if err := authorize(request, permission, name); err != nil {
		return QueueOutcome{}, err
	}
	return s.decide(ctx, request, name, cause, command)
}

func (s *Service) decide(ctx context.Context, request Request, name, cause string, command queue.Command) (QueueOutcome, error) {
	return s.queues.update(ctx, request.queue(name).Stream(), request, cause, func(state queue.State, stamp event.Stamp) ([]event.Payload, error) {
		if _, creating := command.(queue.Create); !creating && !state.Exists() {
			return nil, queue.NoSuchQueue(name)
		}
		return queue.Decide(state, stamp, fenced(ctx, state.Key, command))
	})
}

// load authorizes a request that must consult git before it is decided. If the request has been carried out before,
// it returns that outcome and true, since git may by now answer otherwise.
func (s *Service) load(ctx context.Context, request Request, permission access.Permission, name string) (QueueOutcome, bool, error) {
	if err := authorize(request, permission, name); err != nil {
		return QueueOutcome{}, false, err
	}
	stream := request.queue(name).Stream()
	version, err := s.queues.read(ctx, stream)
	if err != nil {
		return QueueOutcome{}, false, err
	}
	if !version.State.Exists() {
		return QueueOutcome{}, false, queue.NoSuchQueue(name)
	}
	return s.queues.recall(ctx, stream, version, request)
}

// Archive ends a queue.
func (s *Service) Archive(ctx context.Context, request Request, name string, command queue.Archive) (QueueOutcome, error) {
	return s.execute(ctx, request, access.Administer, name, "archive_queue", command)
}

// ChangePolicy amends a queue's policy.
func (s *Service) ChangePolicy(ctx context.Context, request Request, name string, command queue.ChangePolicy) (QueueOutcome, error) {
	return s.execute(ctx, request, access.Administer, name, "set_policy", command)
}

// ChangeCredential gives a queue another credential, having tried it.
func (s *Service) ChangeCredential(ctx context.Context, request Request, name, credential string) (QueueOutcome, error) {
	loaded, repeated, err := s.load(ctx, request, access.Administer, name)
	if err != nil || repeated {
		return loaded, err
	}
	remote := loaded.State.Remote
	remote.Credential = credential
	if _, err := s.probe(ctx, remote); err != nil {
		return QueueOutcome{}, err
	}
	return s.decide(ctx, request, name, "set_credential", queue.ChangeCredential{Credential: credential})
}

// Operate pauses, drains, freezes or resumes a queue. The permission that it takes depends on the queue's state.
func (s *Service) Operate(ctx context.Context, request Request, name string, command queue.Operate) (QueueOutcome, error) {
	command.Caller = request.Caller
	return s.execute(ctx, request, access.Read, name, "set_operational_state", command)
}

// CloseIncident closes an incident.
func (s *Service) CloseIncident(ctx context.Context, request Request, name string, command queue.CloseIncident) (QueueOutcome, error) {
	return s.execute(ctx, request, access.Freeze, name, "close_incident", command)
}

// Report records outside CI's word on a check.
func (s *Service) Report(ctx context.Context, request Request, name string, command queue.Report) (QueueOutcome, error) {
	outcome, err := s.execute(ctx, request, access.ReportChecks, name, "report_check", command)
	for _, payload := range outcome.Events {
		if misdirected, ok := payload.(queue.CheckMisdirected); ok {
			return outcome, outcome.State.Misdirection(misdirected)
		}
	}
	return outcome, err
}

// knownQueues yields the states at hand, archived ones too, without reading the log.
func (s *Service) knownQueues() iter.Seq[*queue.State] {
	versions, _ := s.queues.cached()
	return func(yield func(*queue.State) bool) {
		for _, version := range versions {
			if !yield(&version.State) {
				return
			}
		}
	}
}
