package repository

import "github.com/interlock-mq/interlock/domain/event"

func (s *State) foldPipelines(e event.Event) {
	replace := func(next Pipeline) {
		next.Rank = s.Length
		if former, found := s.Pipelines.Get(next.key()); found {
			next.Rank = former.Rank
		}
		s.Pipelines = s.Pipelines.With(next.key(), next)
	}
	switch p := e.Payload.(type) {
	case PipelineDefined:
		replace(Pipeline{PipelineOf: p.PipelineOf, Target: p.Target, Definition: p.Definition, Digest: p.Digest, Commit: p.Commit, Heard: p.After})
	case PipelineRejected:
		replace(Pipeline{PipelineOf: p.PipelineOf, Problem: p.Detail, Digest: p.Digest, Commit: p.Commit})
		s.owe(Verdict{RunOf: RunOf{PipelineOf: p.PipelineOf}, Commit: p.Commit, State: RunHasErrored, Detail: p.Detail, At: e.At})
	case PipelineRemoved:
		s.Pipelines = s.Pipelines.Without(p.key())
	case ScheduleEnabled:
		s.changePipeline(p.PipelineOf, func(changed *Pipeline) { changed.Consent = &Consent{e.Actor, e.At, e.At} })
	case ScheduleDisabled:
		s.changePipeline(p.PipelineOf, func(changed *Pipeline) { changed.Consent = nil })
	case RunsDropped:
		s.changePipeline(p.PipelineOf, func(changed *Pipeline) { changed.hear(p.Trigger) })
	case VerdictPublished:
		s.Verdicts = s.Verdicts.Without(verdictKey(p.Verdict))
	}
}

func (s *State) changePipeline(of PipelineOf, change func(*Pipeline)) {
	changed, _ := s.Pipelines.Get(of.key())
	change(&changed)
	s.Pipelines = s.Pipelines.With(of.key(), changed)
}

func (p *Pipeline) hear(trigger Trigger) {
	if trigger.InQueue {
		p.Heard = trigger.Revision
	}
}

func (s *State) foldRuns(e event.Event) {
	switch p := e.Payload.(type) {
	case RunRequested:
		s.foldRequest(e.Stamp, p)
	case RunReleased:
		s.changeRun(e.Stamp, p.RunOf, func(run *Run) { run.State, run.Detail, run.Depth = RunIsWaiting, "", 0 })
	case RunStarted:
		s.changeRun(e.Stamp, p.RunOf, func(run *Run) {
			run.State, run.Detail, run.Deliveries = RunIsRunning, "", run.Deliveries+1
			run.Holder, run.Runner, run.Lease, run.StartedAt = e.Actor, p.Runner, p.Lease, e.At
		})
	case RunAbandoned:
		s.changeRun(e.Stamp, p.RunOf, func(run *Run) { run.State, run.Detail = RunIsWaiting, p.Detail })
	case RunFinished:
		s.changeRun(e.Stamp, p.RunOf, func(run *Run) { run.State, run.Detail, run.FinishedAt = p.State, p.Detail, e.At })
		if p.State != RunIsSkipped {
			s.owe(s.Touched.Verdict())
		}
	}
}

func (s *State) foldRequest(stamp event.Stamp, request RunRequested) {
	run := &Run{RunRequested: request, RequestedBy: stamp.Actor, RequestedAt: stamp.At, State: RunIsWaiting}
	if request.Depth >= MaxDepth {
		run.State, run.Detail = RunIsHeld, heldDetail
	}
	s.changePipeline(request.PipelineOf, func(p *Pipeline) {
		run.Target, run.Definition = p.Target, p.Definition
		if request.Source != ByDispatch {
			run.Inputs = p.Definition.Defaults()
		}
		if p.hear(request.Trigger); request.Source == BySchedule {
			p.Consent = &Consent{p.Consent.Actor, p.Consent.At, stamp.At}
		}
	})
	s.Runs, s.RunCount, s.Touched = s.Runs.With(runKey(run.Run), run), run.Run, run
}

func (s *State) changeRun(stamp event.Stamp, of RunOf, change func(*Run)) {
	before, _ := s.Runs.Get(runKey(of.Run))
	if before.State == RunIsRunning {
		s.Ends[before.Depth] = stamp.At
	}
	run := *before
	change(&run)
	if s.Touched = &run; run.State.IsOpen() {
		s.Runs = s.Runs.With(runKey(of.Run), &run)
	} else {
		s.Runs = s.Runs.Without(runKey(of.Run))
	}
}
