package reactors

import (
	"log/slog"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repository"
	"github.com/interlock-mq/interlock/domain/text"
)

// narrate puts in the server's own log what an operator would want to see go by. The event log has everything.
func narrate(logger *slog.Logger, events []event.Payload) {
	for _, payload := range events {
		narrateOne(logger, payload)
	}
}

func narrateOne(logger *slog.Logger, payload event.Payload) {
	switch e := payload.(type) {
	case queue.CandidateBuilt:
		var changes []string
		for _, step := range e.Steps[e.Inherited:] {
			changes = append(changes, step.Change)
		}
		logger.Info("testing", "changes", text.List(changes, 5), "purpose", e.Purpose, "branch", e.Branch)
	case queue.ItemWasCompleted:
		logger.Info("landed", "change", e.Change, "commit", e.LandedCommit)
	case queue.ItemWasBlocked:
		logger.Info("blocked", "change", e.Change, "detail", e.Detail)
	case queue.TargetBypassed:
		logger.Warn("the target was moved outside the queue", "from", e.From, "to", e.To, "rewritten", e.Rewritten)
	case queue.LandingRecognized:
		logger.Info("a revision has landed since the backup", "revision", e.Revision, "commit", e.LandedCommit)
	case queue.Reconciled:
		logger.Info("the restored queue agrees with its remote, and may be resumed", "head", e.Head)
	case queue.ProtectionDrifted:
		logger.Warn("the target's protection has drifted", "drift", e.Drift)
	case queue.SubmissionInterrupted:
		logger.Warn("a push had no clear answer", "submission", e.Submission, "detail", e.Detail)
	case queue.BreakageOpened:
		logger.Warn("the target is red", "commit", e.Commit)
	case queue.BreakageBisected:
		logger.Warn("the search for the first bad commit has ended", "detail", e.Detail)
	case queue.IncidentOpened:
		logger.Error("the queue is frozen by an incident", "incident", e.Incident, "detail", e.Detail)
	case repository.MirrorFailed:
		logger.Warn("the repository cannot be watched", "detail", e.Detail)
	case repository.AccessLost:
		logger.Warn("access to the repository is lost", "detail", e.Detail)
	case repository.PipelineRejected:
		logger.Warn("a pipeline is broken", "queue", e.Queue, "file", e.File, "detail", e.Detail)
	case repository.RunsDropped:
		logger.Warn("a pipeline has too many unfinished runs, and events were dropped", "queue", e.Queue, "pipeline", e.Pipeline, "count", e.Count)
	default:
		logger.Debug("recorded", "event", payload.EventName())
	}
}
