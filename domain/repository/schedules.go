package repository

import (
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/text"
)

// MaxSchedules bounds those that are enabled in one repository.
const MaxSchedules = 10

// SetSchedule gives or withdraws the consent without which a schedule never fires. Any committer can write a schedule,
// so the consent is for one definition, and ends with any change of it.
type SetSchedule struct {
	Queue, Pipeline string
	Enabled         bool
	// Digest, unless empty, is that of the definition which the admin has seen.
	Digest string
}

func (c SetSchedule) decide(d *decision) error {
	p, err := d.usable(c.Queue, c.Pipeline)
	switch {
	case err != nil:
		return err
	case p.Definition.Schedule == nil:
		return fault.New(fault.FailedPrecondition, "%s has no schedule", p.File).Try(`add: schedule: {cron: "0 3 * * *", time_zone: UTC}`)
	case c.Digest != "" && len(c.Digest) != len(p.Digest):
		return fault.New(fault.InvalidArgument, "a pipeline's digest has %d characters", len(p.Digest)).Try("interlock pipeline show %s %s", c.Queue, c.Pipeline)
	case !c.Enabled:
		d.endConsent(p.PipelineOf, "an admin disabled it")
	case c.Digest != "" && c.Digest != p.Digest:
		return fault.New(fault.Aborted, "%s no longer has that digest", p.File).Try("read the pipeline again")
	case p.Consent != nil:
	case len(d.scheduled()) >= MaxSchedules:
		return fault.New(fault.ResourceExhausted, "the repository has %d schedules enabled, which is the limit", MaxSchedules).Try("disable one first")
	default:
		d.emit(ScheduleEnabled{p.PipelineOf, p.Digest})
	}
	return nil
}

func (d *decision) endConsent(of PipelineOf, detail string) {
	if p, _ := d.Pipelines.Get(of.key()); p.Consent != nil {
		d.emit(ScheduleDisabled{of, detail})
	}
}

func (s State) scheduled() (enabled []Pipeline) {
	for _, p := range s.Pipelines.All() {
		if p.Consent != nil {
			enabled = append(enabled, p)
		}
	}
	return enabled
}

// NextFire is the first of its schedule's times that has had no run, or zero.
func (p Pipeline) NextFire() time.Time {
	if p.Consent == nil {
		return time.Time{}
	}
	return p.Definition.Schedule.Next(p.Consent.ServedUntil)
}

// fireAt is NextFire, unless the schedule's last run is not finished, or there is no head to run on.
func (s State) fireAt(p Pipeline) time.Time {
	for _, run := range s.Runs.All() {
		if run.PipelineOf == p.PipelineOf && run.Source == BySchedule {
			return time.Time{}
		}
	}
	if s.Tip(p.Target) == "" {
		return time.Time{}
	}
	return p.NextFire()
}

// NextTick is when Tick has something to do, or zero.
func (s State) NextTick() (next time.Time) {
	consider := func(at time.Time) {
		if !at.IsZero() && (next.IsZero() || at.Before(next)) {
			next = at
		}
	}
	for _, p := range s.scheduled() {
		consider(s.fireAt(p))
	}
	for _, run := range s.Runs.All() {
		consider(run.expiresAt())
	}
	return next
}

// Tick does what time calls for. All of a schedule's times that have passed get one run between them, and since that
// run is the record of having fired, two servers cannot both start it.
type Tick struct{}

func (Tick) decide(d *decision) error {
	isDue := func(at time.Time) bool { return !at.IsZero() && !at.After(d.At) && !d.full() }
	for _, run := range d.Runs.All() {
		if isDue(run.expiresAt()) {
			d.finish(run, RunIsCancelled, "it was not started within "+text.Count(int(maxWait/(24*time.Hour)), "day"))
		}
	}
	for _, p := range d.scheduled() {
		if at := d.fireAt(p); isDue(at) {
			d.request(p, RunRequested{Source: BySchedule, ScheduledFor: at, Ref: repo.BranchRef(p.Target), Commit: d.Tip(p.Target)})
		}
	}
	return nil
}
