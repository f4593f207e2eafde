package commands

import (
	"cmp"
	"context"
	"strings"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/scm"
)

// NoForge asks for a plain git remote, whatever it is on.
const NoForge forge.Kind = "NONE"

// locate works out a new queue's forge and target, and refuses one that the queue could not work on.
// The protection is nil for a plain remote.
func (s *Service) locate(ctx context.Context, remote *repo.Remote, kind forge.Kind, rules policy.Policy) (_ *forge.Protection, err error) {
	if err := s.checkCredential(ctx, *remote); err != nil {
		return nil, err
	}
	if kind == "" && s.ports.Forges != nil {
		if kind, err = s.ports.Forges.Detect(ctx, *remote); err != nil {
			return nil, err
		}
	}
	if kind == "" || kind == NoForge {
		if remote.Target == "" {
			return nil, fault.New(fault.InvalidArgument, "a queue on a plain git remote needs a target").
				Try("name the branch with --target; for a forge, give its HTTPS URL and a --credential")
		}
		return nil, queue.CheckForge(rules, *remote, nil)
	}
	remote.Forge = string(kind)
	adapter, repository, err := s.signIn(ctx, *remote)
	if err != nil {
		return nil, err
	}
	if len(repository.Lacks) > 0 {
		return nil, fault.New(fault.PermissionDenied, "%s", strings.Join(repository.Lacks, "; "))
	}
	remote.Target = cmp.Or(remote.Target, repository.DefaultBranch)
	// Git says better than a forge what is wrong with a URL or a branch.
	if _, err := s.ports.Git.Probe(ctx, *remote); err != nil {
		return nil, err
	}
	protection, err := adapter.Protection(ctx, remote.Target)
	if err != nil {
		return nil, err
	}
	return &protection, queue.CheckForge(rules, *remote, &protection)
}

func (s *Service) signIn(ctx context.Context, remote repo.Remote) (scm.Forge, forge.Repository, error) {
	adapter, err := s.ports.Forges.Open(ctx, remote)
	if err != nil {
		return nil, forge.Repository{}, err
	}
	repository, err := adapter.Repository(ctx)
	return adapter, repository, err
}

// ForgeSetup is a checkup of a queue's repository.
type ForgeSetup struct {
	forge.Checkup
	// Backup undoes the plan. It is nil when there is none.
	Backup *forge.Backup
}

// ExamineForge looks at a queue's repository on its forge, and changes nothing. It returns nil for a plain remote.
func (s *Service) ExamineForge(ctx context.Context, caller access.Caller, name string) (*ForgeSetup, error) {
	loaded, _, err := s.load(ctx, Request{Caller: caller}, access.Administer, name)
	if err != nil || !loaded.State.OnForge() {
		return nil, err
	}
	_, setup, err := s.examine(ctx, loaded.State)
	return &setup, err
}

func (s *Service) examine(ctx context.Context, state queue.State) (scm.Forge, ForgeSetup, error) {
	in := forge.Installation{Kind: state.ForgeKind(), Queue: state.Name, Target: state.Remote.Target, WebhookURL: s.webhookURL(state)}
	adapter, repository, err := s.signIn(ctx, state.Remote)
	if in.Repository = repository; err == nil && len(repository.Lacks) == 0 {
		if in.Protection, err = adapter.Protection(ctx, in.Target); err == nil && in.WebhookURL != "" {
			if in.Webhooks, err = adapter.Webhooks(ctx); forge.IsRefusal(err) {
				in.WebhooksHidden, err = err.Error(), nil
			}
		}
	}
	if err != nil {
		return nil, ForgeSetup{}, err
	}
	setup := ForgeSetup{Checkup: forge.Examine(in, state.Policy)}
	if len(setup.Plan) == 0 {
		return adapter, setup, nil
	}
	setup.Backup = &forge.Backup{Version: forge.BackupVersion, Forge: state.ForgeKind(), Repo: state.Remote.Page(), Target: in.Target}
	if setup.SetWebhook {
		setup.Backup.Webhook = in.WebhookURL
	}
	if setup.Protect {
		setup.Backup.Settings, err = adapter.SaveSettings(ctx, in.Target)
	}
	return adapter, setup, err
}

// FixForge carries out the plan of a checkup, and returns the checkup after that. The webhook is set even if it is
// there, since nothing can tell whether its secret is right.
func (s *Service) FixForge(ctx context.Context, caller access.Caller, name string) (QueueOutcome, *ForgeSetup, error) {
	outcome, _, err := s.load(ctx, Request{Caller: caller}, access.Administer, name)
	state := outcome.State
	if err != nil || !state.OnForge() {
		return outcome, nil, err
	}
	adapter, setup, err := s.examine(ctx, state)
	if err == nil && setup.Protect {
		err = adapter.Protect(ctx, state.Remote.Target)
	}
	if url := s.webhookURL(state); err == nil && url != "" {
		// Where the plan has no webhook, one is there already or the checkup says why it cannot tell.
		if err = adapter.SetWebhook(ctx, url, s.webhookSecret(state)); forge.IsRefusal(err) && !setup.SetWebhook {
			err = nil
		}
	}
	if err == nil {
		outcome, err = s.ReadProtection(ctx, state)
	}
	if err == nil {
		_, setup, err = s.examine(ctx, state)
	}
	return outcome, &setup, err
}
