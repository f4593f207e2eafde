package reactors

import (
	"context"
	"errors"
	"time"

	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
)

const (
	proposalCause = "follow_proposals"
	// branchPollFactor is how many times rarer the listing of branches becomes while none changes.
	branchPollFactor = 5
)

// proposer finds the branches that are proposals, and merges each proposal's head with the target for its checks.
// It runs beside the queue's reactor, so that no number of proposals holds up a landing.
type proposer struct {
	*reactor
	listDueAt time.Time
	listPause time.Duration
}

func propose(ctx context.Context, options Options, key queue.Key) {
	p := &proposer{reactor: newReactor(options, key), listPause: options.PollInterval}
	for ctx.Err() == nil {
		p.wakeAt = time.Now().Add(time.Hour)
		archived := false
		changed, err := withQueue(ctx, p.Commands, key, func(state queue.State) error {
			if archived = state.Archived; archived {
				return nil
			}
			return p.pass(ctx, state)
		})
		if archived {
			return
		}
		if err != nil && ctx.Err() == nil {
			p.logger.Warn("proposals cannot be followed, and will be tried again", "error", err)
			sleep(ctx, nil, time.Now().Add(branchPollFactor*p.PollInterval))
			continue
		}
		sleep(ctx, changed, p.wakeAt)
	}
}

func (p *proposer) pass(ctx context.Context, state queue.State) error {
	if state.WatchesBranches() && p.due(p.listDueAt) {
		return p.listBranches(ctx, state)
	}
	if _, found := state.NextProposalMerge(); !found {
		return nil
	}
	// An idle queue may not have looked at its target for a while.
	if time.Since(p.observedAt) > p.PollInterval {
		var err error
		if state, err = p.reconcile(ctx, state, nil); err != nil {
			return err
		}
		p.observedAt = time.Now()
	}
	return p.merge(ctx, state)
}

func (p *proposer) listBranches(ctx context.Context, state queue.State) error {
	tips, err := p.Git.Branches(ctx, state.Remote)
	if err != nil {
		return err
	}
	outcome, err := p.decide(ctx, proposalCause, queue.ObserveBranches{Tips: tips, Since: state.Proposals.Version})
	if p.listPause = min(2*p.listPause, branchPollFactor*p.PollInterval); len(outcome.Events) > 0 {
		p.listPause = p.PollInterval
	}
	p.listDueAt, p.wakeAt = time.Now().Add(p.listPause), time.Now()
	return err
}

func (p *proposer) merge(ctx context.Context, state queue.State) error {
	record, found := state.NextProposalMerge()
	if !found {
		return nil
	}
	report := queue.RecordProposalMerge{RequestOf: queue.RequestOf{Change: record.Change, Attempt: record.Request.Attempt}, Base: state.Head}
	var err error
	if report.Build, err = p.Git.Build(ctx, state.Remote, record.Recipe(state.Head)); errors.Is(err, repo.ErrMissingCommit) {
		report.Missing = err.Error()
	} else if err != nil {
		return err
	}
	_, err = p.record(ctx, proposalCause, report)
	return err
}
