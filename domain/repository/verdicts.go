package repository

import (
	"fmt"
	"strings"
	"time"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/keyed"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/text"
)

// Bounds on the verdicts that wait to be published. Beyond the first, the oldest is forgotten.
const (
	maxVerdicts = 1000
	// VerdictPatience is how long an outage is waited out.
	VerdictPatience = 24 * time.Hour
)

// Verdict is what to say of a commit. A rejected file's has no Run.
type Verdict struct {
	Number int
	RunOf
	Commit      repo.CommitID
	PullRequest int
	State       RunState
	Detail      string
	At          time.Time
}

// Verdict says where the run stands.
func (r *Run) Verdict() Verdict {
	return Verdict{RunOf: r.RunOf, Commit: r.Commit, PullRequest: r.PullRequest, State: r.State, Detail: r.Detail, At: r.FinishedAt}
}

// Feedback is the verdict in a forge's terms.
func (v Verdict) Feedback() forge.Feedback {
	feedback := forge.Feedback{State: forge.Failed, Headline: fmt.Sprintf("Run %d of %s ", v.Run, v.Pipeline), Reason: v.Detail}
	feedback.Headline += map[RunState]string{
		RunIsHeld: "is held", RunIsRunning: "is running", RunHasPassed: "passed", RunHasFailed: "failed", RunHasTimedOut: "timed out",
		RunHasErrored: "could not be run", RunIsCancelled: "was cancelled",
	}[v.State]
	switch {
	case v.Run == 0:
		feedback.Headline = v.File + " is broken"
	case v.State.IsOpen():
		feedback.State = forge.Running
	case v.State == RunHasPassed:
		feedback.State = forge.Passed
	}
	return feedback
}

// Status is the verdict as a commit's status.
func (v Verdict) Status(link string) forge.Status {
	status := v.Feedback().Status(link)
	status.Name = forge.StatusName + "/" + v.Pipeline
	return status
}

// Signature tells a pipeline's reply on a pull request, and its line of a note, from others.
func (v Verdict) Signature() string { return v.Queue + "/" + v.Pipeline }

// Reply is the verdict as a comment on its pull request.
func (v Verdict) Reply(link string) string {
	feedback := v.Feedback()
	feedback.Advice = fmt.Sprintf("It ran on %s.", v.Commit)
	if link != "" {
		feedback.Advice += fmt.Sprintf(" [See its output](%s).", link)
	}
	return feedback.Comment(v.Signature(), "")
}

// Note is the verdict as a line of its commit's note.
func (v Verdict) Note() repo.NoteLine {
	words := fmt.Sprintf("%s run %d at %s %s", v.State, v.Run, v.At.Format(time.RFC3339), v.Detail)
	if v.Run == 0 {
		words = fmt.Sprintf("BROKEN %s: %s", v.File, v.Detail)
	}
	return repo.NoteLine{Commit: v.Commit, Key: text.ShellWord(v.Signature()), Text: strings.Join(strings.Fields(words), " ")}
}

// owe replaces an unpublished verdict of the same pipeline on the same thing.
func (s *State) owe(verdict Verdict) {
	for key, earlier := range s.Verdicts.All() {
		if earlier.PipelineOf == verdict.PipelineOf && earlier.Commit == verdict.Commit && earlier.PullRequest == verdict.PullRequest {
			s.Verdicts = s.Verdicts.Without(key)
		}
	}
	if oldest, _, _ := s.Verdicts.First(); s.Verdicts.Len() >= maxVerdicts {
		s.Verdicts = s.Verdicts.Without(oldest)
	}
	s.VerdictCount++
	verdict.Number = s.VerdictCount
	s.Verdicts = s.Verdicts.With(verdictKey(verdict.Number), verdict)
}

func verdictKey(number int) string { return keyed.Ordinal(int64(number)) }

// RecordPublication says that verdicts need no more attempts. Refusals has an entry for each, by its number.
type RecordPublication struct{ Refusals map[int]string }

func (c RecordPublication) decide(d *decision) error {
	for _, verdict := range d.Verdicts.All() {
		if refusal, done := c.Refusals[verdict.Number]; done {
			d.emit(VerdictPublished{verdict.Number, verdict.PipelineOf, verdict.Run, verdict.Commit, clip(refusal)})
		}
	}
	return nil
}
