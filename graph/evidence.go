package graph

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/interlock-mq/interlock/commands"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/work"
	"github.com/interlock-mq/interlock/graph/model"
	"github.com/interlock-mq/interlock/projections"
)

func evidenceModel(view projections.View, e queue.Evidence) *model.Evidence {
	return &model.Evidence{
		Claim: work.Claim{Tenant: view.Tenant, Queue: view.Name, Lease: e.Lease},
		Check: e.Check, Attempt: e.Attempt, Definition: checkModel(e.Definition), Status: e.Status, Sampled: e.Sampled, RerunBranch: optional(e.Branch),
		Producer: optional(e.Producer), Detail: optional(e.Detail), URL: optional(e.URL), Runner: optional(e.Runner), Deliveries: e.Deliveries,
		StartedAt: optionalTime(e.StartedAt), FinishedAt: optionalTime(e.FinishedAt),
	}
}

// diagnosed is some of an attempt's evidence, with what all of it says of each check.
func diagnosed(view projections.View, results projections.Results, shown []queue.Evidence) []*model.Evidence {
	whole := queue.Candidate{Evidence: results.Evidence, Earlier: results.Earlier}
	return mapped(shown, func(e queue.Evidence) *model.Evidence {
		evidence := evidenceModel(view, e)
		evidence.Diagnosis = optional(whole.Diagnose(e.Check))
		return evidence
	})
}

func loadResults(ctx context.Context, c *model.Candidate) (projections.Results, error) {
	if c.Results != nil {
		return *c.Results, nil
	}
	attempts, err := loadersOf(ctx).evidence.load(ctx, c.View, c.Source.ID)
	if i := slices.IndexFunc(attempts, func(results projections.Results) bool { return results.Attempt == c.Attempt }); i >= 0 {
		return attempts[i], nil
	}
	return projections.Results{}, err
}

func (candidateResolver) Evidence(ctx context.Context, c *model.Candidate, allAttempts bool, check *string) ([]*model.Evidence, error) {
	all, err := loadEvidence(ctx, c, allAttempts)
	return slices.DeleteFunc(all, func(e *model.Evidence) bool { return check != nil && e.Check != *check }), err
}

func loadEvidence(ctx context.Context, c *model.Candidate, allAttempts bool) ([]*model.Evidence, error) {
	if !allAttempts {
		results, err := loadResults(ctx, c)
		return diagnosed(c.View, results, results.Evidence), err
	}
	attempts, err := loadersOf(ctx).evidence.load(ctx, c.View, c.Source.ID)
	var all []*model.Evidence
	for _, results := range attempts {
		all = append(all, diagnosed(c.View, results, slices.Concat(results.Earlier, results.Evidence))...)
	}
	slices.SortStableFunc(all, func(a, b *model.Evidence) int { return cmp.Compare(a.Attempt, b.Attempt) })
	return all, err
}

func (candidateResolver) EarlierEvidence(ctx context.Context, c *model.Candidate) ([]*model.Evidence, error) {
	results, err := loadResults(ctx, c)
	return diagnosed(c.View, results, results.Earlier), err
}

func (r evidenceResolver) Output(ctx context.Context, e *model.Evidence, offset int, lastBytes *int) (*model.CheckOutput, error) {
	return r.readOutput(ctx, e.Claim, e.Status.IsOpen(), e.StartedAt, offset, lastBytes)
}

func (r *Resolver) readOutput(ctx context.Context, claim work.Claim, open bool, startedAt *time.Time, offset int, lastBytes *int) (*model.CheckOutput, error) {
	if offset < 0 || valueOf(lastBytes) < 0 {
		return nil, fault.New(fault.InvalidArgument, "offset and lastBytes cannot be negative")
	}
	if claim.Lease == "" {
		return &model.CheckOutput{NextOffset: offset}, nil
	}
	output, err := r.Output.Read(ctx, claim, int64(offset))
	if err != nil {
		return nil, err
	}
	if len(output) == 0 && offset == 0 && !open && r.KeepOutput > 0 && startedAt != nil && time.Since(*startedAt) > r.KeepOutput {
		return &model.CheckOutput{Text: "[interlock: whatever this printed is older than --keep-output, and is no longer kept]\n"}, nil
	}
	if open {
		output = withoutPartialRune(output)
	}
	next := offset + len(output)
	if lastBytes != nil {
		output = output[max(len(output)-*lastBytes, 0):]
	}
	return &model.CheckOutput{Text: strings.ToValidUTF8(string(output), "\ufffd"), NextOffset: next}, nil
}

// withoutPartialRune leaves a character that has been written only in part to the next read.
func withoutPartialRune(output []byte) []byte {
	for i := len(output) - 1; i >= 0 && i > len(output)-utf8.UTFMax; i-- {
		if utf8.RuneStart(output[i]) && !utf8.FullRune(output[i:]) {
			return output[:i]
		}
	}
	return output
}

func (r mutations) ReportCheck(ctx context.Context, input model.ReportCheckInput) (*model.ReportCheckPayload, error) {
	outcome, err := r.Commands.Report(ctx, request(ctx, input.IdempotencyKey), input.Queue, queue.Report{
		Commit: input.Commit, Check: input.Check, Status: input.Status,
		Branch: valueOf(input.Ref), Job: valueOf(input.Job), URL: valueOf(input.URL), Detail: valueOf(input.Detail),
	})
	if err != nil {
		return nil, err
	}
	candidate := readBack(ctx, r.Resolver, outcome.Position, func() (*model.Candidate, error) {
		return queries(r).Candidate(ctx, input.Commit, &input.Queue)
	})
	// A post-merge run tests the commit of a candidate that has landed, but on a branch of its own.
	isReported := func(branch string) bool { return strings.HasSuffix(*input.Ref, branch) }
	if candidate != nil && input.Ref != nil && !slices.ContainsFunc(candidate.Source.Branches(), isReported) {
		candidate = nil
	}
	return &model.ReportCheckPayload{Position: outcome.Position, Candidate: candidate}, nil
}

func (r mutations) OverrideCheck(ctx context.Context, input model.OverrideCheckInput) (*model.ItemPayload, error) {
	return r.changeItem(ctx, input.Queue, input.Item, func(id queue.ItemID) (commands.QueueOutcome, error) {
		command := queue.OverrideCheck{Item: id, Check: input.Check, Reason: input.Reason}
		return r.Commands.OverrideCheck(ctx, request(ctx, input.IdempotencyKey), input.Queue, command)
	})
}
