package repository

import (
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/pipeline"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/text"
)

// Pipeline is a file at the head of a queue's target.
type Pipeline struct {
	PipelineOf
	Target string
	// Definition is empty when there is a Problem. Commit is where either was found.
	Definition pipeline.Definition
	Problem    string
	Digest     string
	Commit     repo.CommitID
	// Rank orders pipelines by when their files first appeared.
	Rank int64
	// Heard is the revision of the last of its queue's events that can no longer start it.
	Heard int64
	// Consent is nil unless its schedule is enabled.
	Consent *Consent
}

// Consent is an admin's to a schedule.
type Consent struct {
	Actor string
	At    time.Time
	// ServedUntil is the time up to which the schedule has had its runs.
	ServedUntil time.Time
}

func (p PipelineOf) key() string { return p.Queue + "/" + p.File }

// PipelinesOf lists a queue's pipelines, by their files.
func (s State) PipelinesOf(queue string) (own []Pipeline) {
	for _, p := range s.Pipelines.All() {
		if p.Queue == queue {
			own = append(own, p)
		}
	}
	return own
}

// Pipeline finds one of a queue's by name. Of files that share a name, the one that can be read has it.
func (s State) Pipeline(queue, name string) (Pipeline, error) {
	all := s.PipelinesOf(queue)
	for _, broken := range []bool{false, true} {
		if i := slices.IndexFunc(all, func(p Pipeline) bool { return p.Pipeline == name && (p.Problem != "") == broken }); i >= 0 {
			return all[i], nil
		}
	}
	return Pipeline{}, fault.New(fault.NotFound, "the target of %s has no pipeline named %q", queue, text.Clip(name, 80)).
		Try("pipelines are the YAML files under %s/; see: interlock pipeline list %s", pipeline.Folder, queue)
}

func (s State) usable(queue, name string) (Pipeline, error) {
	p, err := s.Pipeline(queue, name)
	if err == nil && p.Problem != "" {
		err = fault.New(fault.FailedPrecondition, "%s is broken: %s", p.File, p.Problem)
	}
	return p, err
}

// Queues names those that have a pipeline, or a run that is not finished.
func (s State) Queues() (names []string) {
	for _, p := range s.Pipelines.All() {
		names = append(names, p.Queue)
	}
	for _, run := range s.Runs.All() {
		names = append(names, run.Queue)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Knows reports whether the record has a file as it was read.
func (s State) Knows(queue string, reading pipeline.Reading) bool {
	known, found := s.Pipelines.Get(PipelineOf{Queue: queue, File: reading.File}.key())
	return found && known.Digest == reading.Digest && known.Problem == reading.Problem
}

// Defines reports whether a queue's pipelines are exactly those that were read.
func (s State) Defines(queue string, readings []pipeline.Reading) bool {
	return len(s.PipelinesOf(queue)) == len(readings) && !slices.ContainsFunc(readings, func(r pipeline.Reading) bool { return !s.Knows(queue, r) })
}

// Define records how the files at the head of a queue's target differ from its pipelines. It is repeated until it
// changes nothing.
type Define struct {
	Of            Watched
	Queue, Target string
	// Head was the target's tip at ListedAt.
	Head     repo.CommitID
	ListedAt time.Time
	Readings []pipeline.Reading
	// Heard is the revision of the last of the queue's events that the earlier definitions have been offered.
	Heard int64
}

func (c Define) decide(d *decision) error {
	if d.outdates(c.ListedAt) {
		return nil
	}
	if !d.Exists() {
		d.emit(c.Of)
	}
	for _, p := range d.PipelinesOf(c.Queue) {
		if !slices.ContainsFunc(c.Readings, func(r pipeline.Reading) bool { return r.File == p.File }) {
			d.endConsent(p.PipelineOf, "its file is gone")
			d.emit(PipelineRemoved{p.PipelineOf})
		}
	}
	for _, r := range c.Readings {
		if d.Knows(c.Queue, r) || d.full() {
			continue
		}
		of := PipelineOf{c.Queue, r.Name, r.File}
		d.endConsent(of, "the pipeline has changed, so an admin must enable its schedule again")
		if r.Problem != "" {
			d.emit(PipelineRejected{of, r.Commit, r.Digest, r.Problem})
		} else {
			d.emit(PipelineDefined{of, c.Target, c.Head, r.Definition, r.Digest, c.Heard})
		}
	}
	return nil
}

// Retire removes the pipelines of a queue that is archived, and cancels its runs. It is repeated until it changes nothing.
type Retire struct{ Queue string }

func (c Retire) decide(d *decision) error {
	const detail = "its queue was archived"
	for _, p := range d.PipelinesOf(c.Queue) {
		d.endConsent(p.PipelineOf, detail)
		d.emit(PipelineRemoved{p.PipelineOf})
	}
	for _, run := range d.Runs.All() {
		if run.Queue == c.Queue && !d.full() {
			d.finish(run, RunIsCancelled, detail)
		}
	}
	return nil
}
