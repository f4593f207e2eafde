package queue

import (
	"iter"
	"time"

	"github.com/interlock-mq/interlock/domain/repo"
)

// Trial is a commit under test: a current candidate, or the post-merge validation that runs.
type Trial struct {
	Commit, Base repo.CommitID
	Branch       string
	// Steps are empty for a validation.
	Steps    []Step
	Evidence []Evidence
	// Since is when its checks were asked for, and PublishedAt when outside CI could first see it.
	Since, PublishedAt time.Time
}

// trials yields candidates first, since a person waits for each of those.
func (s State) trials() iter.Seq[Trial] {
	return func(yield func(Trial) bool) {
		for _, c := range s.Candidates {
			if !yield(Trial{c.Commit, c.Base, c.Branch, c.Steps, c.Evidence, c.BuiltAt, c.PublishedAt}) {
				return
			}
		}
		if v := s.PostMerge.running(); v != nil {
			yield(Trial{v.Commit, v.Base, v.Branch, nil, v.Evidence, v.StartedAt, v.PublishedAt})
		}
	}
}

// checks yields every check of every trial.
func (s State) checks() iter.Seq2[Trial, Evidence] {
	return func(yield func(Trial, Evidence) bool) {
		for trial := range s.trials() {
			for _, evidence := range trial.Evidence {
				if !yield(trial, evidence) {
					return
				}
			}
		}
	}
}

// Leased returns the running check that a lease was granted for.
func (s State) Leased(lease string) (Trial, Evidence, bool) {
	for trial, evidence := range s.checks() {
		if lease != "" && evidence.Lease == lease && evidence.Status == CheckRunning {
			return trial, evidence, true
		}
	}
	return Trial{}, Evidence{}, false
}
