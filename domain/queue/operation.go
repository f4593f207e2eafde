package queue

import (
	"cmp"
	"slices"
	"strings"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/planner"
	"github.com/interlock-mq/interlock/domain/text"
)

// OperationalState says whether work moves now.
type OperationalState string

// The operational states.
const (
	Active          OperationalState = "ACTIVE"
	DrainOnly       OperationalState = "DRAIN_ONLY"
	OperationPaused OperationalState = "PAUSED"
	OperationFrozen OperationalState = "FROZEN"
)

// Operation is the operational state, with who set it and why.
type Operation struct {
	State   OperationalState `json:"state"`
	Version int              `json:"version"`
	// AllowHotfixes is true for a pause that lets emergencies land.
	AllowHotfixes bool `json:"allowHotfixes,omitempty"`
	Note
}

func (s Settings) admits() bool { return s.Operation.State != DrainOnly }

func (s Settings) startsChecks() bool {
	return s.movesTarget() || s.Operation.State == OperationPaused && s.Policy.ChecksWhilePaused
}

func (s Settings) movesTarget() bool {
	return s.Operation.State == Active || s.Operation.State == DrainOnly
}

func (s Settings) landsAnything() bool { return s.movesTarget() && s.Freeze == nil }

func (s Settings) landsHotfixes() bool {
	return (s.movesTarget() || s.Operation.AllowHotfixes) && (s.Freeze == nil || s.Freeze.AllowHotfixes)
}

// tests reports whether checks may start for a candidate of this purpose.
func (s Settings) tests(purpose planner.Purpose) bool {
	return s.startsChecks() || s.Operation.AllowHotfixes && (purpose == planner.Hotfix || purpose == TargetTest)
}

// checksProposal reports whether checks may start for a change's proposal. An emergency may be unable to land without them.
func (s State) checksProposal(change string) bool {
	return s.startsChecks() || s.Operation.AllowHotfixes && s.needsVerdict(change) && s.itemNamed(change).Priority == Emergency
}

// replanHeldEmergency ends the candidate that an item had before it was an emergency, if a pause that lets hotfixes
// through keeps its checks from starting.
func (d *decision) replanHeldEmergency() {
	if d.startsChecks() || !d.tests(planner.Hotfix) {
		return
	}
	d.invalidate(func(c *Candidate) bool {
		items := c.Items()
		return len(items) == 1 && d.Item(items[0]).Priority == Emergency && !d.tests(c.Purpose) && !d.breaksGlass(c) &&
			slices.ContainsFunc(c.Evidence, func(e Evidence) bool { return e.Status == CheckPending })
	}, Why{Replanned, "it has become an emergency, which the pause lets through"})
}

// Operate changes the operational state. A submission under way is not recalled.
type Operate struct {
	State  OperationalState
	Reason string
	// AllowHotfixes, with a pause, lets emergencies land.
	AllowHotfixes bool
	// ExpectedVersion, unless nil, keeps a resent request from undoing a later one.
	ExpectedVersion *int
	// Caller needs the permission to freeze in order to leave the frozen state, which only the queue knows it is in.
	Caller access.Caller
}

func (c Operate) decide(d *decision) error {
	permission := access.Pause
	if c.State == OperationFrozen || d.Operation.State == OperationFrozen {
		permission = access.Freeze
	}
	if c.AllowHotfixes && c.State != OperationPaused {
		return fault.New(fault.InvalidArgument, "only a pause can let hotfixes through")
	}
	unchanged := c.State == d.Operation.State && c.AllowHotfixes == d.Operation.AllowHotfixes
	err := cmp.Or(
		c.Caller.RequireOn(permission, d.Name), d.requireUnarchived(), checkReason(c.Reason),
		checkVersion("operational state", c.ExpectedVersion, d.Operation.Version, unchanged),
	)
	if err != nil || unchanged {
		return err
	}
	if err := cmp.Or(d.requireNoIncident(), d.requireReconciled()); err != nil {
		return err
	}
	change := d.nextSwitch(c.Reason)
	switch c.State {
	case Active:
		d.emit(Resumed{change})
	case DrainOnly:
		d.emit(DrainStarted{change})
	case OperationPaused:
		d.emit(Paused{change, c.AllowHotfixes})
	case OperationFrozen:
		d.emit(Frozen{change})
	default:
		return fault.New(fault.InvalidArgument, "there is no operational state %q", c.State)
	}
	return nil
}

func (d *decision) nextSwitch(reason string) Switch {
	return Switch{From: d.Operation.State, Version: d.Operation.Version + 1, Reason: reason}
}

func (d *decision) requireNoIncident() error {
	if len(d.Incidents) == 0 {
		return nil
	}
	incident := d.Incidents[0]
	return fault.New(fault.FailedPrecondition, "the queue %s has an open incident: %s", d.Name, incident.Detail).
		Try("look into it, then run: interlock queue incident close %s %.8s --reason TEXT", d.Name, incident.ID)
}

func (d *decision) openIncident(incident IncidentOpened) {
	d.emit(incident)
	if d.Operation.State != OperationFrozen {
		d.emit(Frozen{d.nextSwitch("an incident is open")})
	}
}

// CloseIncident records what a person found. The queue stays frozen until it is resumed.
type CloseIncident struct {
	Incident   string
	Resolution string
}

func (c CloseIncident) decide(d *decision) error {
	if strings.TrimSpace(c.Resolution) == "" {
		return fault.New(fault.InvalidArgument, "closing an incident needs a reason").Try("say what you found with --reason")
	}
	if err := text.CheckProse("the reason", c.Resolution, text.MaxReasonBytes); err != nil {
		return err
	}
	i := slices.IndexFunc(d.Incidents, func(incident *Incident) bool { return incident.ID == c.Incident })
	if i < 0 {
		return nil
	}
	incident := d.Incidents[i]
	d.emit(IncidentClosed(c))
	if submission := d.Submission; submission != nil && submission.ID == incident.Submission && submission.State == SubmissionUnknown {
		d.emit(SubmissionWasReconciled{Miss{Submission: submission.ID, Detail: d.Actor + " closed its incident: " + c.Resolution}})
		d.afterMiss(submission, "")
	}
	return nil
}
