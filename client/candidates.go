package client

import (
	"cmp"
	"context"
	"iter"
)

// Candidate reads a candidate, named by its id, a unique prefix of it, its commit, its branch or that of a rerun.
// An empty queue means any.
func (c *Client) Candidate(ctx context.Context, queue, id string) (Candidate, error) {
	data, err := getCandidate(ctx, c.prompt(), id, nullIfZero(queue))
	if err != nil || data.Candidate == nil {
		return Candidate{}, cmp.Or(err, noCandidate(id))
	}
	return *data.Candidate, nil
}

// CandidatePaths reads every path in which a candidate, named as for Candidate, differs from its base.
func (c *Client) CandidatePaths(ctx context.Context, queue, id string) ([]string, error) {
	data, err := getPaths(ctx, c.patient(), id, nullIfZero(queue))
	if err != nil || data.Candidate == nil {
		return nil, cmp.Or(err, noCandidate(id))
	}
	return data.Candidate.Paths, nil
}

// CandidateOutput reads what the latest run of each of a candidate's checks has printed, by the check's name.
// Unless lastBytes is 0, it reads only that much from the end of each.
func (c *Client) CandidateOutput(ctx context.Context, queue, id string, lastBytes int) (map[string]CheckOutput, error) {
	data, err := getOutput(ctx, c.prompt(), id, nullIfZero(queue), nullIfZero(lastBytes))
	if err != nil || data.Candidate == nil {
		return nil, cmp.Or(err, noCandidate(id))
	}
	outputs := map[string]CheckOutput{}
	for _, evidence := range data.Candidate.Evidence {
		outputs[evidence.Check] = evidence.Output
	}
	return outputs, nil
}

// EarlierOutput is CandidateOutput for the runs that reruns have replaced, in the order of Candidate.EarlierEvidence.
func (c *Client) EarlierOutput(ctx context.Context, queue, id string, lastBytes int) ([]CheckOutput, error) {
	data, err := getEarlierOutput(ctx, c.prompt(), id, nullIfZero(queue), nullIfZero(lastBytes))
	if err != nil || data.Candidate == nil {
		return nil, cmp.Or(err, noCandidate(id))
	}
	outputs := make([]CheckOutput, len(data.Candidate.EarlierEvidence))
	for i, evidence := range data.Candidate.EarlierEvidence {
		outputs[i] = evidence.Output
	}
	return outputs, nil
}

// CandidateFilter selects candidates. The zero value selects all.
type CandidateFilter struct {
	States []CandidateState
}

// Candidates lists a queue's candidates, newest first.
func (c *Client) Candidates(ctx context.Context, queue string, filter CandidateFilter) iter.Seq2[Candidate, error] {
	return paged(func(first int, after *string) ([]Candidate, pageEnd, error) {
		data, err := listCandidates(ctx, c.prompt(), queue, filter.States, first, after)
		if err != nil || data.Queue == nil {
			return nil, pageEnd{}, cmp.Or(err, noQueue(queue))
		}
		return data.Queue.Candidates.Nodes, data.Queue.Candidates.PageInfo, nil
	})
}

// SimulateInput names changes to build.
type SimulateInput struct {
	Queue   string
	Changes []string
	// Strategy, unless nil, is used instead of the policy's.
	Strategy *Strategy
}

// Simulate builds changes one after another on the target's head. Nothing is recorded or pushed.
func (c *Client) Simulate(ctx context.Context, input SimulateInput) (Simulation, error) {
	data, err := simulate(ctx, c.patient(), input.Queue, input.Changes, input.Strategy)
	return data.Simulate, err
}

// ReportCheck reports an external check on a candidate.
func (c *Client) ReportCheck(ctx context.Context, input ReportCheckInput) (ReportCheckPayload, error) {
	input.IdempotencyKey = keyOrRandom(input.IdempotencyKey)
	data, err := reportCheck(ctx, c.prompt(), input)
	return data.ReportCheck, err
}

// OverrideCheck waives a check for one revision, which from then on is tested and landed alone.
func (c *Client) OverrideCheck(ctx context.Context, input OverrideCheckInput) (ItemPayload, error) {
	input.IdempotencyKey = keyOrRandom(input.IdempotencyKey)
	data, err := overrideCheck(ctx, c.prompt(), input)
	return data.OverrideCheck, err
}

// BreakGlass lands one revision without the evidence that it lacks.
func (c *Client) BreakGlass(ctx context.Context, input BreakGlassInput) (ItemPayload, error) {
	input.IdempotencyKey = keyOrRandom(input.IdempotencyKey)
	data, err := breakGlass(ctx, c.prompt(), input)
	return data.BreakGlass, err
}
