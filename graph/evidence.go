package graph

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/work"
	"github.com/interlock-mq/interlock/graph/model"
	"github.com/interlock-mq/interlock/projections"
)

func evidenceModel(view projections.View, e queue.Evidence) *model.Evidence {
	return &model.Evidence{
		Claim: work.Claim{Tenant: view.Tenant, Queue: view.Name, Lease: e.Lease},
		Check: e.Check, Attempt: e.Attempt, Definition: checkModel(e.Definition), Status: e.Status,
		Producer: optional(e.Producer), Detail: optional(e.Detail), URL: optional(e.URL), Deliveries: e.Deliveries,
		StartedAt: optionalTime(e.StartedAt), FinishedAt: optionalTime(e.FinishedAt),
	}
}

func (candidateResolver) Evidence(ctx context.Context, c *model.Candidate, allAttempts bool) ([]*model.Evidence, error) {
	var all []queue.Evidence
	if held := heldCandidate(c.View, c.Source.ID); held != nil && held.Attempt == c.Attempt && !allAttempts {
		all = held.Evidence
	} else {
		var err error
		if all, err = loadersOf(ctx).evidence.load(ctx, c.View, c.Source.ID); err != nil {
			return nil, err
		}
	}
	var shown []*model.Evidence
	for _, e := range all {
		if allAttempts || e.Attempt == c.Attempt {
			shown = append(shown, evidenceModel(c.View, e))
		}
	}
	return shown, nil
}

func (r evidenceResolver) Output(ctx context.Context, e *model.Evidence, offset int, last *int) (*model.CheckOutput, error) {
	if offset < 0 || valueOf(last) < 0 {
		return nil, fault.New(fault.InvalidArgument, "offset and last cannot be negative")
	}
	if e.Claim.Lease == "" {
		return &model.CheckOutput{NextOffset: offset}, nil
	}
	output, err := r.Resolver.Output.Read(ctx, e.Claim, int64(offset))
	if err != nil {
		return nil, err
	}
	if e.Status.IsOpen() {
		output = withoutPartialRune(output)
	}
	next := offset + len(output)
	if last != nil {
		output = output[max(len(output)-*last, 0):]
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
	if candidate != nil && input.Ref != nil && !strings.HasSuffix(*input.Ref, candidate.Branch) {
		candidate = nil
	}
	return &model.ReportCheckPayload{Position: outcome.Position, Candidate: candidate}, nil
}
