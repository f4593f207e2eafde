package commands

import (
	"context"
	"time"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/enablement"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
)

// Toggle is a change of enablement, or a new lineage, as a request describes it.
type Toggle struct {
	Reason string
	// ExpectedVersion, unless nil, is the version that the caller saw. Otherwise it is the one read now.
	ExpectedVersion *int
}

func (t Toggle) version(state queue.State) int {
	if t.ExpectedVersion != nil {
		return *t.ExpectedVersion
	}
	return state.Enablement.Version
}

// SetEnablement turns post-merge validation on or off from the target's tip onward. The version is read before the
// tip, so a change that wins has a boundary no older than the one before. Other traffic only makes it be decided
// again, with the same boundary and time.
func (s *Service) SetEnablement(ctx context.Context, request Request, name string, state enablement.State, toggle Toggle) (QueueOutcome, error) {
	loaded, repeated, err := s.load(ctx, request, access.ManageEnablement, name)
	if err != nil || repeated {
		return loaded, err
	}
	asked := queue.EnablementRequest{State: state, Reason: toggle.Reason, Version: toggle.version(loaded.State)}
	if wanted, err := asked.Wanted(loaded.State.Settings, request.Caller.Actor); !wanted {
		return loaded, err
	}
	capture, err := s.capture(ctx, loaded.State)
	if err != nil {
		return QueueOutcome{}, err
	}
	return s.decide(ctx, request, name, "set_enablement", queue.ChangeEnablement{EnablementRequest: asked, Capture: capture})
}

// RestartLineage accepts a rewrite of the target.
func (s *Service) RestartLineage(ctx context.Context, request Request, name string, toggle Toggle) (QueueOutcome, error) {
	loaded, repeated, err := s.load(ctx, request, access.ManageEnablement, name)
	if err != nil || repeated {
		return loaded, err
	}
	capture, err := s.capture(ctx, loaded.State)
	if err != nil {
		return QueueOutcome{}, err
	}
	return s.decide(ctx, request, name, "restart_lineage", queue.RestartLineage{Reason: toggle.Reason, Version: toggle.version(loaded.State), Capture: capture})
}

func (s *Service) capture(ctx context.Context, state queue.State) (capture queue.Capture, err error) {
	git, remote := s.ports.Git, state.Remote
	capture.Green, capture.At = state.PostMerge.LastGreen, time.Now().UTC().Truncate(time.Millisecond)
	if capture.Head, err = git.Tip(ctx, remote); fault.CodeOf(err) == fault.NotFound {
		// To a caller, NOT_FOUND would mean that there is no such queue.
		return capture, fault.New(fault.Unavailable, "%s could not be read: %v", remote.Target, err).Try("interlock queue doctor %s", state.Name).Because(err)
	} else if err != nil {
		return capture, err
	}
	if capture.Observation, err = s.Compare(ctx, state, capture.Head); err != nil {
		return capture, err
	}
	tip, parent, err := git.Describe(ctx, remote, capture.Head)
	capture.Parent, capture.Merge = parent, tip.Merge
	lost := func(commit repo.CommitID) bool {
		var ancestry repo.Ancestry
		if err == nil && commit != "" && commit != capture.Head {
			ancestry, err = git.Ancestry(ctx, remote, commit, capture.Head)
		}
		return ancestry == repo.Absent
	}
	capture.BoundaryLost, capture.GreenLost = lost(state.Enablement.Boundary), lost(capture.Green)
	return capture, err
}

// Rerun validates a commit of the target again.
func (s *Service) Rerun(ctx context.Context, request Request, name string, commit repo.CommitID) (QueueOutcome, error) {
	return s.execute(ctx, request, access.Enqueue, name, "rerun_validation", queue.Rerun{Commit: commit})
}

// CancelValidation ends a post-merge run.
func (s *Service) CancelValidation(ctx context.Context, request Request, name string, command queue.CancelValidation) (QueueOutcome, error) {
	return s.execute(ctx, request, access.Remove, name, "cancel_validation", command)
}
