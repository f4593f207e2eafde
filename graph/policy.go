package graph

import (
	"context"

	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/graph/model"
	"github.com/interlock-mq/interlock/projections"
)

func seconds(d policy.Duration) int { return int(d.Std().Seconds()) }

func policyModel(version projections.PolicyVersion) *model.Policy {
	p, rules := &version.Policy, version.Policy.Rules()
	return &model.Policy{
		Source: p, Version: version.Version, Digest: version.Digest, Mode: p.Mode, Slots: p.Slots,
		Strategy: p.Strategy, AllowedStrategies: p.AllowedStrategies, Checks: mapped(p.Checks, checkModel),
		AllowNoChecks: p.AllowNoChecks, AllowBreakGlass: p.AllowBreakGlass, ChecksWhilePaused: p.ChecksWhilePaused, FailureBudget: p.FailureBudget,
		PriorityHeadStartSeconds: seconds(p.PriorityHeadStart), BranchGraceSeconds: seconds(p.BranchGrace),
		MaxOvertakes: p.MaxOvertakes, FullRunEvery: optional(p.FullRunEvery),
		EvidenceMaxAgeSeconds: optional(seconds(p.EvidenceMaxAge)), RedTargetIntervalSeconds: seconds(p.RedTargetInterval),
		Limits:  &model.Limits{Waiting: p.Limits.Waiting, Candidates: p.MaxCandidates(), Depth: rules.Depth, BatchSize: rules.BatchSize},
		Batches: &model.BatchPolicy{OnFailure: p.Batches.OnFailure, SplitRuns: p.Batches.SplitRuns},
		Risk:    &model.RiskPolicy{High: p.Risk.High, Low: p.Risk.Low},
		Retries: &model.RetryPolicy{Infrastructure: p.Retries.Infrastructure, Provider: p.Retries.Provider, Flake: rules.FlakeRetries},
		FreezeWindows: mapped(p.FreezeWindows, func(w policy.FreezeWindow) *model.FreezeWindow {
			return &model.FreezeWindow{Name: w.Name, From: w.From, Until: w.Until, TimeZone: w.TimeZone, AllowHotfixes: w.AllowHotfixes}
		}),
		Proposals: &model.ProposalPolicy{Branches: p.Proposals.Branches, Checks: mapped(p.Proposals.Checks, checkModel), Required: p.Proposals.Required},
		PostMerge: &model.PostMergePolicy{
			Checks: mapped(p.PostMerge.Checks, checkModel), ReuseCandidateEvidence: p.PostMerge.ReuseCandidateEvidence,
			VerifiedBranch: optional(p.PostMerge.VerifiedBranch), BisectRuns: p.PostMerge.BisectRuns,
		},
	}
}

func checkModel(check policy.Check) *model.Check {
	return &model.Check{
		Name: check.Name, Command: optional(check.Command), External: check.External, Producer: optional(check.Producer), Paths: check.Paths, Labels: check.Labels,
		TimeoutSeconds: seconds(check.Timeout), StartTimeoutSeconds: optional(seconds(check.StartTimeout)),
		AcceptSkipped: check.AcceptSkipped, AcceptNeutral: check.AcceptNeutral, Quarantined: check.Quarantined,
	}
}

func (policyResolver) File(_ context.Context, p *model.Policy) (string, error) {
	return p.Source.File()
}

func amendment(input *model.PolicyInput) policy.Amendment {
	return policy.Amendment{
		File: input.File, Mode: valueOf(input.Mode), Strategy: valueOf(input.Strategy), Slots: input.Slots, RemoveChecks: input.RemoveChecks,
		Checks: mapped(input.Checks, checkOf), PostMergeChecks: mapped(input.PostMergeChecks, checkOf), RemovePostMergeChecks: input.RemovePostMergeChecks,
		Quarantine: input.QuarantineChecks, Unquarantine: input.UnquarantineChecks, AllowBreakGlass: input.AllowBreakGlass,
	}
}

func checkOf(input *model.CheckInput) policy.Check {
	return policy.Check{Name: input.Name, Command: valueOf(input.Command), External: input.External, Producer: valueOf(input.Producer)}
}

func (r mutations) SetPolicy(ctx context.Context, input model.SetPolicyInput) (*model.QueuePayload, error) {
	outcome, err := r.Commands.ChangePolicy(ctx, request(ctx, input.IdempotencyKey), input.Queue,
		queue.ChangePolicy{Amendment: amendment(input.Policy), Reason: valueOf(input.Reason), ExpectedVersion: input.ExpectedVersion})
	return r.queuePayload(ctx, outcome, err)
}
