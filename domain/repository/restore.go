package repository

import (
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/keyed"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
)

// Restored records that the log was restored from a backup. Pipelines may have acted on whatever happened since, so
// none of that starts one: the refs are surveyed anew, and schedules count from now.
type Restored struct {
	// Restore is the restore's id, the same in every stream.
	Restore string `json:"restore"`
	// LastRun is above every number that the lost events can have used. New runs count on from it.
	LastRun int `json:"lastRun"`
	// Queues say where the stream of each of its queues ended in the backup.
	Queues []QueueEnd `json:"queues"`
}

// QueueEnd is the last of a queue's events that a backup has.
type QueueEnd struct {
	// Queue is the queue's name.
	Queue string `json:"queue"`
	// Event is that event's place in the queue's stream.
	Event int64 `json:"event"`
}

func (Restored) EventName() string { return "repository.restored" }

func (s *State) foldRestore(e event.Event) {
	restored, is := e.Payload.(Restored)
	if !is {
		return
	}
	s.LastRestore, s.RunCount = restored.Restore, restored.LastRun
	s.Refs, s.Surveyed = keyed.Map[string, repo.CommitID]{}, false
	for _, p := range s.Pipelines.All() {
		s.changePipeline(p.PipelineOf, func(changed *Pipeline) {
			if i := slices.IndexFunc(restored.Queues, func(end QueueEnd) bool { return end.Queue == p.Queue }); i >= 0 {
				changed.Heard = max(p.Heard, restored.Queues[i].Event)
			}
			if p.Consent != nil {
				changed.Consent = &Consent{p.Consent.Actor, p.Consent.At, e.At}
			}
		})
	}
}

// Restore keeps a repository whose stream has just been restored from running anything twice. Repeating it changes nothing.
type Restore struct {
	ID      string
	TakenAt time.Time
	Queues  []QueueEnd
}

func (c Restore) decide(d *decision) error {
	if !d.Exists() || d.LastRestore == c.ID {
		return nil
	}
	d.emit(Restored{c.ID, d.RunCount + queue.NumbersSkipped(c.TakenAt, d.At), c.Queues})
	for _, run := range d.Runs.All() {
		// A skipped run has no verdict, which would replace the one that it may have had.
		d.finish(run, RunIsSkipped, "the log was restored from a backup, after which it may have run")
	}
	return nil
}
