package commands

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/scm"
)

// Survey is one look at a queue's repository on its forge, from which dossiers are made. It is for one goroutine,
// and for a moment: what it has read it does not read again.
type Survey struct {
	Forge scm.Forge
	// Open has every open pull request.
	Open []forge.PullRequest

	service *Service
	target  string
	self    string
	queued  []string
	roles   map[string]forge.Role
	teams   map[string][]string
	// retargetings has each pull request's own.
	retargetings map[int][]forge.Act
}

// Survey lists a queue's pull requests.
func (s *Service) Survey(ctx context.Context, state queue.State) (*Survey, error) {
	adapter, err := s.ports.Forges.Open(ctx, state.Remote)
	if err != nil {
		return nil, err
	}
	v := &Survey{Forge: adapter, service: s, target: state.Remote.Target, roles: map[string]forge.Role{}, teams: map[string][]string{}, retargetings: map[int][]forge.Act{}}
	if v.self, err = s.self(ctx, state.Remote, adapter); err != nil {
		return nil, err
	}
	for other := range s.knownQueues() {
		if other.Repository == state.Repository && !other.Archived {
			v.queued = append(v.queued, other.Remote.Target)
		}
	}
	v.Open, err = adapter.OpenPullRequests(ctx)
	return v, err
}

// login is who an adapter signs in as. A new credential makes a new adapter.
type login struct {
	adapter scm.Forge
	name    string
}

func (s *Service) self(ctx context.Context, remote repo.Remote, adapter scm.Forge) (string, error) {
	if known, found := s.logins.Load(remote); found && known.(login).adapter == adapter {
		return known.(login).name, nil
	}
	repository, err := adapter.Repository(ctx)
	if err == nil {
		s.logins.Store(remote, login{adapter, repository.Self})
	}
	return repository.Self, err
}

// ReadProtection records the target's protection as it is now.
func (s *Service) ReadProtection(ctx context.Context, state queue.State) (QueueOutcome, error) {
	adapter, err := s.ports.Forges.Open(ctx, state.Remote)
	if err != nil {
		return QueueOutcome{}, err
	}
	rules, err := adapter.Protection(ctx, state.Remote.Target)
	if err != nil {
		return QueueOutcome{}, err
	}
	return s.Record(ctx, state.Key, "observe_forge", queue.ObserveProtection{Protection: rules})
}

// Outline is the dossier that needs no further reading.
func (v *Survey) Outline(pull forge.PullRequest) forge.Dossier {
	others := slices.DeleteFunc(slices.Clone(v.Open), func(other forge.PullRequest) bool { return other.Number == pull.Number })
	return forge.Dossier{Pull: pull, Self: v.self, Others: others, QueuedBranches: v.queued, Roles: v.roles, Teams: v.teams}
}

// Skim reads a pull request and its conversation.
func (v *Survey) Skim(ctx context.Context, number int) (forge.Dossier, error) {
	pull, err := v.Forge.PullRequest(ctx, number)
	if err != nil {
		return forge.Dossier{}, err
	}
	dossier := v.Outline(pull)
	if dossier.Conversation, err = v.Forge.Conversation(ctx, pull); err != nil {
		return dossier, err
	}
	v.retargetings[number] = dossier.Conversation.Retargetings
	for _, beneath := range dossier.Beneath(v.target) {
		if _, known := v.retargetings[beneath.Number]; !known {
			conversation, err := v.Forge.Conversation(ctx, beneath)
			if err != nil {
				return dossier, err
			}
			v.retargetings[beneath.Number] = conversation.Retargetings
		}
		dossier.InheritRetargetings(v.retargetings[beneath.Number])
	}
	return dossier, nil
}

// Revisit is Skim for a pull request that is known to have existed. One that has been deleted is as good as closed.
func (v *Survey) Revisit(ctx context.Context, number int) (forge.Dossier, error) {
	dossier, err := v.Skim(ctx, number)
	if forge.IsMissing(err) && !slices.ContainsFunc(v.Open, func(pull forge.PullRequest) bool { return pull.Number == number }) {
		return v.Outline(forge.PullRequest{Number: number, State: forge.Closed}), nil
	}
	return dossier, err
}

// Role says what a user may do in the repository.
func (v *Survey) Role(ctx context.Context, login string) (role forge.Role, err error) {
	if role = v.roles[login]; role == "" {
		if role, err = v.Forge.Role(ctx, login); err == nil {
			v.roles[login] = role
		}
	}
	return role, err
}

// Complete adds to a skimmed dossier all else that the rules in force look at.
func (v *Survey) Complete(ctx context.Context, state queue.State, d *forge.Dossier) (err error) {
	if d.Pull.State != forge.Open || !state.IsFor(*d) || state.Protection == nil {
		return nil
	}
	rules := *state.Protection
	if d.Reviews, err = v.Forge.Reviews(ctx, d.Pull, rules); err != nil {
		return err
	}
	for _, review := range d.Reviews.Verdicts {
		if _, err := v.Role(ctx, review.Author); err != nil {
			return err
		}
	}
	if item := state.ItemOf(d.Pull.Number); len(forge.HeadChecks(rules, state.Policy)) > 0 || item != nil && len(state.Overdue(item.ID, time.Now())) > 0 {
		if d.HeadRuns, err = v.Forge.Runs(ctx, d.Pull.Head); err != nil {
			return err
		}
	}
	if err := v.readDependencies(ctx, state, d); err != nil {
		return err
	}
	if parent, stacked := forge.Parent(d.Pull, d.Others, state.Remote.Target, d.QueuedBranches); stacked {
		if d.Stack.PushedAt, err = v.Forge.PushedAt(ctx, parent); err != nil {
			return err
		}
	}
	teams := slices.Clone(rules.ApproverTeams)
	if rules.CodeOwners {
		if err := v.readOwners(ctx, state, d); err != nil {
			return err
		}
		for _, claim := range d.Owners.Claims(d.Paths) {
			teams = append(teams, slices.DeleteFunc(slices.Clone(claim.Owners), func(owner string) bool { return !strings.Contains(owner, "/") })...)
		}
	}
	return v.readTeams(ctx, teams)
}

func (v *Survey) readDependencies(ctx context.Context, state queue.State, d *forge.Dossier) error {
	numbers, _ := forge.DependsOn(d.Pull.Body, state.Remote.Page())
	for _, number := range numbers[:min(len(numbers), forge.MaxDependsOn)] {
		if _, listed := d.Other(number); listed || number == d.Pull.Number {
			continue
		}
		if other, err := v.Forge.PullRequest(ctx, number); err == nil {
			d.Others = append(d.Others, other)
		} else if !forge.IsMissing(err) {
			return err
		}
	}
	return nil
}

// readOwners takes CODEOWNERS from the target, never from the pull request.
func (v *Survey) readOwners(ctx context.Context, state queue.State, d *forge.Dossier) error {
	git := v.service.ports.Git
	file, err := git.FirstFile(ctx, state.Remote, state.Head, forge.CodeOwnersPaths)
	if err != nil {
		return err
	}
	d.Owners = forge.ParseCodeOwners(file)
	d.Paths, err = git.OwnPaths(ctx, state.Remote, state.Head, d.Pull.Head)
	return err
}

func (v *Survey) readTeams(ctx context.Context, teams []string) error {
	for _, team := range teams {
		if _, known := v.teams[team]; known {
			continue
		}
		members, err := v.Forge.Members(ctx, team)
		if err != nil {
			return err
		}
		v.teams[team] = members
	}
	return nil
}
