package commands

import (
	"context"
	"errors"
	"slices"

	"github.com/google/uuid"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/text"
)

// find reads the pull request that was named by its number, its address or its branch.
func (v *Survey) find(ctx context.Context, state queue.State, typed string) (forge.Dossier, error) {
	number, named := forge.Number(typed, state.Remote.Page())
	for _, pull := range v.Open {
		if !named && !pull.Fork && (typed == pull.Branch || typed == repo.BranchRef(pull.Branch)) && state.IsFor(v.Outline(pull)) {
			number, named = pull.Number, true
		}
	}
	if !named {
		return forge.Dossier{}, fault.New(fault.NotFound, "%q is not the number, the address or the branch of a pull request to %s", text.Clip(typed, 200), state.Remote.Target).
			Try("open one first: a queue on a forge lands nothing that has not been through its review")
	}
	dossier, err := v.Skim(ctx, number)
	if err != nil {
		return dossier, err
	}
	return dossier, v.Complete(ctx, state, &dossier)
}

// pin has git look up the heads of pull requests. One that has been merged brings no commits.
func (s *Service) pin(ctx context.Context, state queue.State, dossiers []*forge.Dossier) (head repo.CommitID, changes []repo.Change, err error) {
	var refs []string
	for _, dossier := range dossiers {
		if dossier.Pull.State != forge.Merged {
			refs = append(refs, dossier.Pull.Ref)
		}
	}
	head, resolved, err := s.ports.Git.Resolve(ctx, state.Remote, refs)
	if err != nil {
		return "", nil, err
	}
	for _, dossier := range dossiers {
		pull := dossier.Pull
		change := repo.Change{Ref: pull.Ref, Revision: pull.Head}
		if pull.State != forge.Merged {
			change, resolved = resolved[0], resolved[1:]
		}
		change.Name, change.Title = forge.Name(pull.Number), text.Clip(pull.Title, repo.MaxTitleBytes)
		if change.Revision != pull.Head && pull.State == forge.Open {
			return "", nil, fault.New(fault.Unavailable, "%s has just been pushed to, and the forge is still taking that in", change.Name).Try("ask again in a moment")
		}
		changes = append(changes, change)
	}
	return head, changes, nil
}

// lookUp finds changes by what a user typed. Only pull requests have dossiers.
func (s *Service) lookUp(ctx context.Context, state queue.State, names []string, arePulls bool) (repo.CommitID, []repo.Change, []*forge.Dossier, error) {
	dossiers := make([]*forge.Dossier, len(names))
	if !arePulls {
		head, changes, err := s.ports.Git.Resolve(ctx, state.Remote, names)
		return head, changes, dossiers, err
	}
	survey, err := s.Survey(ctx, state)
	if err != nil {
		return "", nil, nil, err
	}
	for i, typed := range names {
		dossier, err := survey.find(ctx, state, typed)
		if err != nil {
			return "", nil, nil, err
		}
		dossiers[i] = &dossier
	}
	head, changes, err := s.pin(ctx, state, dossiers)
	return head, changes, dossiers, err
}

func (s *Service) pullRequestApplicant(ctx context.Context, state queue.State, dossier forge.Dossier) (queue.Applicant, error) {
	dossiers := []*forge.Dossier{&dossier}
	head, changes, err := s.pin(ctx, state, dossiers)
	if err != nil {
		return queue.Applicant{}, err
	}
	applicants, err := s.applicants(ctx, state, head, changes, dossiers)
	if err != nil {
		return queue.Applicant{}, err
	}
	return applicants[0], nil
}

// applicants completes what git and the forge said of changes.
func (s *Service) applicants(ctx context.Context, state queue.State, head repo.CommitID, changes []repo.Change, dossiers []*forge.Dossier) (applicants []queue.Applicant, err error) {
	if err := s.allowItems(ctx, state, changes...); err != nil {
		return nil, err
	}
	for i, change := range changes {
		applicant := queue.Applicant{NewID: queue.ItemID(uuid.NewString()), Change: change, Dossier: dossiers[i]}
		if state.Policy.Risk.NeedsPaths() && len(change.Commits) > 0 {
			if applicant.Paths, err = s.ports.Git.OwnPaths(ctx, state.Remote, head, change.Revision); err != nil {
				return nil, err
			}
		}
		applicants = append(applicants, applicant)
	}
	return applicants, s.checkLandings(ctx, state, head, applicants)
}

// Instruct acts on a label or a comment, as the forge's user who gave it. The dossier must be complete.
func (v *Survey) Instruct(ctx context.Context, state queue.State, dossier forge.Dossier, instruction forge.Instruction) (QueueOutcome, error) {
	role, err := v.Role(ctx, instruction.Actor)
	if err != nil {
		return QueueOutcome{}, err
	}
	command := queue.Instruct{Instruction: instruction, Role: role, Applicant: queue.Applicant{Dossier: &dossier}}
	followed := instruction.Refusal(dossier.Pull, role) == ""
	if followed && instruction.Queues() {
		applicant, err := v.service.pullRequestApplicant(ctx, state, dossier)
		// These are about the change itself. Anything else may pass, and the instruction waits for that.
		unfit := []fault.Code{fault.InvalidArgument, fault.FailedPrecondition, fault.ResourceExhausted}
		if _, throttled := forge.ThrottledUntil(err); err == nil {
			command.Applicant = applicant
		} else if known, ok := errors.AsType[*fault.Error](err); ok && !throttled && slices.Contains(unfit, known.Code) {
			command.Unfit = known.Message
		} else {
			return QueueOutcome{}, err
		}
	}
	request := asActor(state.Tenant, forge.Actor(state.ForgeKind(), instruction.Actor))
	return v.service.decide(ctx, request, state.Name, "instruct_pull_request", command)
}

// AutoEnqueue admits a pull request that is ready, where policy says so. The dossier must be complete.
func (v *Survey) AutoEnqueue(ctx context.Context, state queue.State, dossier forge.Dossier) (QueueOutcome, error) {
	applicant, err := v.service.pullRequestApplicant(ctx, state, dossier)
	if errors.Is(err, access.ErrOverQuota) {
		return QueueOutcome{State: state}, nil
	} else if err != nil {
		return QueueOutcome{}, err
	}
	return v.service.Record(ctx, state.Key, "auto_enqueue", queue.AutoEnqueue{Applicant: applicant})
}

// ChangeName is the name that an item would have for what a user typed: #7 for a pull request's number or address.
func (s *Service) ChangeName(ctx context.Context, caller access.Caller, name, typed string) string {
	loaded, _, _ := s.load(ctx, Request{Caller: caller}, access.Read, name) // Whoever uses the name meets the same error.
	return loaded.State.ChangeName(typed)
}
