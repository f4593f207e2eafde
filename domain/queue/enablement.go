package queue

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/interlock-mq/interlock/domain/enablement"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
)

// EnablementRequest is a change of enablement as it is asked for, before git has been consulted.
type EnablementRequest struct {
	State  enablement.State
	Reason string
	// Version is the one that the change is decided on. It must be read before the target is.
	Version int
}

// Wanted reports whether the request still calls for a change. Of two that compete on one version, the second is
// aborted, unless it is the first one again.
func (r EnablementRequest) Wanted(s Settings, actor string) (bool, error) {
	current := s.Enablement
	repeated := current.State == r.State && !current.StartsLineage && current.Actor == actor && current.Reason == r.Reason
	err := cmp.Or(s.requireUnarchived(), checkReason(r.Reason), checkVersion("enablement", &r.Version, current.Version, repeated))
	if err == nil && r.State != enablement.Enabled && r.State != enablement.Disabled {
		err = fault.New(fault.InvalidArgument, "there is no enablement state %q", r.State)
	}
	return err == nil && r.State != current.State, err
}

// Capture is the target as read for a change of enablement. It is taken once, and kept through every retry.
type Capture struct {
	// Observation's Head becomes the boundary.
	Observation
	At time.Time
	// Parent is the head's first parent. It is empty for a root.
	Parent repo.CommitID
	// Merge is true when the head has other parents too. No commit but the head itself then contains all before it.
	Merge bool
	// BoundaryLost and GreenLost say that the head does not descend from the last boundary, and from Green.
	BoundaryLost, GreenLost bool
	Green                   repo.CommitID
}

// ChangeEnablement turns post-merge validation on or off, from the target's tip onward.
type ChangeEnablement struct {
	EnablementRequest
	Capture Capture
}

func (c ChangeEnablement) decide(d *decision) error {
	if wanted, err := c.Wanted(d.Settings, d.Actor); !wanted {
		return err
	}
	previous, boundary := d.Enablement, c.Capture.Head
	if c.Capture.BoundaryLost {
		return fault.New(fault.FailedPrecondition, "%s was rewritten: its tip %s does not descend from %s, the boundary of version %d",
			d.Remote.Target, boundary.Short(), previous.Boundary.Short(), previous.Version).
			Try("if that was meant, first run: interlock enablement restart %s --reason TEXT", d.Name)
	}
	changed := EnablementChanged{Version: previous.Version + 1, State: c.State, Boundary: boundary, ChangedAt: c.Capture.At, Reason: c.Reason}
	if c.State == enablement.Disabled && boundary != previous.Boundary {
		if changed.LastCovered = c.Capture.Parent; c.Capture.Merge {
			changed.LastCovered = boundary
		}
		changed.Overtaken = !slices.Contains([]repo.CommitID{c.Capture.Known, c.Capture.Parent, boundary}, d.Head)
	}
	d.observeHead(c.Capture.Observation)
	d.emit(changed)
	return nil
}

// RestartLineage accepts a rewrite of the target. Enablement keeps its state from the new tip onward, and a last
// green commit that the rewrite removed is forgotten. With nothing lost, it changes nothing.
type RestartLineage struct {
	Reason  string
	Version int
	Capture Capture
}

func (c RestartLineage) decide(d *decision) error {
	if strings.TrimSpace(c.Reason) == "" {
		return fault.New(fault.InvalidArgument, "starting a new lineage needs a reason").Try("say why history was rewritten with --reason")
	}
	current := d.Enablement
	repeated := current.StartsLineage && current.Actor == d.Actor && current.Reason == c.Reason
	if err := cmp.Or(d.requireUnarchived(), checkReason(c.Reason), checkVersion("enablement", &c.Version, current.Version, repeated)); err != nil {
		return err
	}
	if c.Version != current.Version {
		return nil
	}
	d.observeHead(c.Capture.Observation)
	if c.Capture.BoundaryLost {
		d.emit(LineageStarted{current.Version + 1, current.State, c.Capture.Head, c.Capture.At, c.Reason})
	}
	if c.Capture.GreenLost && c.Capture.Green == d.PostMerge.LastGreen {
		d.emit(LastGreenReset{c.Capture.Green, c.Reason})
	}
	return nil
}
