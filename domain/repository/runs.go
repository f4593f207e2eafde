package repository

import (
	"cmp"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/keyed"
	"github.com/interlock-mq/interlock/domain/pipeline"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/text"
	"github.com/interlock-mq/interlock/domain/work"
)

// Bounds on the runs that are not finished.
const (
	MaxOpenRuns            = 300
	MaxOpenRunsPerPipeline = 100
	maxWait                = 7 * 24 * time.Hour
)

// RunState is where a run stands.
type RunState string

// The states of a run. Those of a runner's verdicts are spelt as they are.
const (
	RunIsHeld      RunState = "HELD"
	RunIsWaiting   RunState = "WAITING"
	RunIsRunning   RunState = "RUNNING"
	RunHasPassed   RunState = "PASSED"
	RunHasFailed   RunState = "FAILED"
	RunHasTimedOut RunState = "TIMED_OUT"
	RunHasErrored  RunState = "ERRORED"
	RunIsCancelled RunState = "CANCELLED"
	RunIsSkipped   RunState = "SKIPPED"
)

// IsOpen reports whether a run in this state is not finished.
func (s RunState) IsOpen() bool { return s == RunIsHeld || s == RunIsWaiting || s == RunIsRunning }

// Run is one run of a pipeline.
type Run struct {
	RunRequested
	Target string `json:"target"`
	// Definition is the pipeline's when the run was requested.
	Definition  pipeline.Definition `json:"definition"`
	RequestedBy string              `json:"requestedBy"`
	RequestedAt time.Time           `json:"requestedAt"`

	State  RunState `json:"state"`
	Detail string   `json:"detail,omitempty"`
	// Holder, Runner, Lease and StartedAt are those of the latest delivery.
	Deliveries int       `json:"deliveries,omitempty"`
	Holder     string    `json:"holder,omitempty"`
	Runner     string    `json:"runner,omitempty"`
	Lease      string    `json:"lease,omitempty"`
	StartedAt  time.Time `json:"startedAt,omitzero"`
	FinishedAt time.Time `json:"finishedAt,omitzero"`
}

func runKey(number int) string { return keyed.Ordinal(int64(number)) }

func (r *Run) expiresAt() time.Time {
	if r.State == RunIsRunning {
		return time.Time{}
	}
	return cmp.Or(r.StartedAt, r.RequestedAt).Add(maxWait)
}

func (s State) hasRoomFor(p Pipeline) bool {
	if s.Runs.Len() >= MaxOpenRuns {
		return false
	}
	own := 0
	for _, run := range s.Runs.All() {
		if run.PipelineOf == p.PipelineOf {
			own++
		}
	}
	return own < MaxOpenRunsPerPipeline
}

func (d *decision) request(p Pipeline, request RunRequested) *Run {
	request.RunOf = RunOf{d.RunCount + 1, p.PipelineOf}
	d.emit(request)
	return d.Touched
}

func (d *decision) finish(run *Run, state RunState, detail string) {
	finished := RunFinished{run.RunOf, state, run.Commit, clip(detail)}
	if d.emit(finished); state != RunIsSkipped {
		d.start(d.afterRun(run, finished))
	}
}

// Dispatch starts a pipeline on the target's head.
type Dispatch struct {
	Queue, Pipeline string
	Inputs          []work.Value
}

func (c Dispatch) decide(d *decision) error {
	p, err := d.usable(c.Queue, c.Pipeline)
	switch {
	case err != nil:
		return err
	case !p.Definition.Dispatch:
		return fault.New(fault.FailedPrecondition, "%s does not allow a dispatch", p.File).Try("add to it: dispatch: true")
	case d.Tip(p.Target) == "":
		return fault.New(fault.FailedPrecondition, "the repository has no branch %s", p.Target).Try("restore the branch")
	case !d.hasRoomFor(p):
		return fault.New(fault.ResourceExhausted, "a pipeline may have %d unfinished runs, and a repository %d", MaxOpenRunsPerPipeline, MaxOpenRuns).
			Try("see what waits with: interlock run list %s", c.Queue)
	}
	inputs, err := p.Definition.Fill(c.Inputs)
	if err == nil {
		d.request(p, RunRequested{Source: ByDispatch, Inputs: inputs, Ref: repo.BranchRef(p.Target), Commit: d.Tip(p.Target)})
	}
	return err
}

// NoSuchRun is the error for a number that none of a queue's runs has.
func NoSuchRun(queue string, number int) error {
	return fault.New(fault.NotFound, "the pipelines of %s have no run %d", queue, number).Try("interlock run list %s", queue)
}

// open returns nil for a run that is finished.
func (s State) open(queue string, number int) (*Run, error) {
	if number < 1 || number > s.RunCount {
		return nil, NoSuchRun(queue, number)
	}
	run, _ := s.Runs.Get(runKey(number))
	if run != nil && run.Queue != queue {
		return nil, NoSuchRun(queue, number)
	}
	return run, nil
}

// Cancel ends a run. One that is finished stays as it is.
type Cancel struct {
	Queue  string
	Run    int
	Reason string
}

func (c Cancel) decide(d *decision) error {
	run, err := d.open(c.Queue, c.Run)
	if err = cmp.Or(err, text.CheckProse("the reason", c.Reason, text.MaxReasonBytes)); err != nil || run == nil {
		return err
	}
	detail := d.Actor + " cancelled it"
	if c.Reason != "" {
		detail += ": " + c.Reason
	}
	d.finish(run, RunIsCancelled, detail)
	return nil
}

// Release lets a run that is held go on. Any other stays as it is.
type Release struct {
	Queue string
	Run   int
}

func (c Release) decide(d *decision) error {
	run, err := d.open(c.Queue, c.Run)
	if run != nil && run.State == RunIsHeld {
		d.emit(RunReleased{run.RunOf})
	}
	return err
}
