package queue

import (
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/keyed"
	"github.com/interlock-mq/interlock/domain/planner"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/work"
)

// Trial is a commit under test: a current candidate, the post-merge validation that runs, or a proposal's merge.
type Trial struct {
	Commit, Base repo.CommitID
	Branch       string
	// Steps are empty for a validation, and for a test of the target.
	Steps    []Step
	Evidence []Evidence
	// Purpose is empty unless it is a candidate.
	Purpose planner.Purpose
	Urgency work.Urgency
	// Since is when its checks were asked for, and PublishedAt when outside CI could first see it.
	Since, PublishedAt time.Time
}

func (t Trial) subject(target string) string {
	switch last := len(t.Steps) - 1; {
	case last < 0:
		return target
	case last > 0:
		return fmt.Sprintf("%s and %d more", t.Steps[last].Change, last)
	}
	return t.Steps[0].Change
}

// byUrgency yields the hotfixes, and then the other candidates, each oldest first.
func (s State) byUrgency() iter.Seq[*Candidate] {
	return func(yield func(*Candidate) bool) {
		for _, hotfixes := range []bool{true, false} {
			for _, c := range s.Candidates {
				if (c.Purpose == planner.Hotfix) == hotfixes && !yield(c) {
					return
				}
			}
		}
	}
}

// trials yields the work for the target, candidates first, since a person waits for each of those.
func (s State) trials() iter.Seq[Trial] {
	return func(yield func(Trial) bool) {
		for c := range s.byUrgency() {
			urgency := work.ForCandidate
			if c.Purpose == planner.Hotfix {
				urgency = work.ForHotfix
			}
			if !yield(Trial{c.Commit, c.Base, c.Branch, c.Steps, c.Evidence, c.Purpose, urgency, c.BuiltAt, c.PublishedAt}) {
				return
			}
		}
		if v := s.PostMerge.running(); v != nil {
			yield(Trial{v.Commit, v.Base, v.Branch, nil, v.Evidence, "", work.ForPostMerge, v.StartedAt, v.PublishedAt})
		}
	}
}

// checks yields every check of the work for the target.
func (s State) checks() iter.Seq2[Trial, Evidence] { return s.checksWith(keyed.Map[string, string]{}) }

// checksWith yields those, and then the checks of the proposals in an index.
func (s State) checksWith(proposals keyed.Map[string, string]) iter.Seq2[Trial, Evidence] {
	return func(yield func(Trial, Evidence) bool) {
		each := func(trial Trial) bool {
			return !slices.ContainsFunc(trial.Evidence, func(evidence Evidence) bool { return !yield(trial, evidence) })
		}
		for trial := range s.trials() {
			if !each(trial) {
				return
			}
		}
		for record := range s.Proposals.listed(proposals) {
			if !each(record.trial()) {
				return
			}
		}
	}
}

// Leased returns the running check that a lease was granted for.
func (s State) Leased(lease string) (Trial, Evidence, bool) {
	for trial, evidence := range s.checksWith(s.Proposals.Taken) {
		if lease != "" && evidence.Lease == lease && evidence.Status == CheckRunning {
			return trial, evidence, true
		}
	}
	return Trial{}, Evidence{}, false
}
