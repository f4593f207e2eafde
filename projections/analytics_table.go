package projections

import (
	"cmp"
	"time"

	"github.com/interlock-mq/interlock/domain/planner"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
)

// occurrence is one thing that analytics count: a candidate's end, an ejection or a bypass. It names no person.
// A year's worth is read at once, hence the short keys and the numbers for times.
type occurrence struct {
	AtMicros int64 `json:"t"`
	Revision int   `json:"r"`

	// Checks are those of a candidate that began. It was a run if there are any.
	Checks []checkOccurrence `json:"c,omitempty"`
	// Content abbreviates its tree, which a retried item gives again although its commits are new.
	Content string       `json:"k,omitempty"`
	Wasted  queue.Reason `json:"x,omitempty"`
	// Changes numbers the items that it landed, or that a failed check may be blamed on.
	Changes []planner.ID `json:"i,omitempty"`
	// Bare is true for a test of the target with no change on it.
	Bare bool `json:"o,omitempty"`
	// WaitsMillis has an entry for each change that the candidate landed.
	WaitsMillis []int64 `json:"w,omitempty"`

	Ejected  queue.Reason `json:"e,omitempty"`
	Bypassed bool         `json:"b,omitempty"`
	// Unrecorded is a move that was found after a restore. It is mostly the queue's own landings, so it counts as no bypass.
	Unrecorded bool `json:"u,omitempty"`
}

// checkOccurrence is one check of one candidate, with its reruns.
type checkOccurrence struct {
	Name       string `json:"n"`
	TookMillis int64  `json:"t"`
	Reruns     int    `json:"r,omitempty"`
	// Stopped is true when it ended without a result, and NotPassed when it has a result but no pass.
	Stopped   bool            `json:"s,omitempty"`
	NotPassed bool            `json:"f,omitempty"`
	Diagnosis queue.Diagnosis `json:"d,omitempty"`
}

func hourOf(at time.Time) int { return int(at.Truncate(time.Hour).Unix() / 3600) }

// activity has a row for each hour in which something occurred, so that a period is a range of the primary key.
var activity = &table[[]occurrence]{
	layout: layout{name: "activity", version: 3, appends: true},
	changed: func(s step, pass func([]occurrence)) {
		occurred := occurrences(s)
		for i := range occurred {
			occurred[i].AtMicros, occurred[i].Revision = s.At.UnixMicro(), int(s.revision)
		}
		if len(occurred) > 0 {
			pass(occurred)
		}
	},
	merge:    func(earlier, later []occurrence) []occurrence { return append(earlier, later...) },
	identify: func(occurred []occurrence) (int, bool) { return hourOf(time.UnixMicro(occurred[0].AtMicros)), false },
}

func occurrences(s step) (occurred []occurrence) {
	switch e := s.Payload.(type) {
	case queue.TargetBypassed:
		return []occurrence{{Bypassed: true, Unrecorded: e.Unrecorded}}
	case queue.ItemWasFailed:
		return []occurrence{{Ejected: e.Reason}}
	case queue.ItemWasBlocked:
		if s.state.Item(e.Item).WasTurnedAway() {
			return []occurrence{{Ejected: e.Reason}}
		}
	}
	for _, candidate := range s.state.Touched.Candidates {
		if isFinished(candidate) {
			occurred = append(occurred, candidateEnd(s.state, candidate))
		}
	}
	return occurred
}

func candidateEnd(state *queue.State, candidate *queue.Candidate) (end occurrence) {
	if candidate.Wasted() {
		end.Wasted = candidate.Reason
	}
	if candidate.State == queue.CandidateLanded {
		for _, step := range candidate.Remaining() {
			end.WaitsMillis = append(end.WaitsMillis, max(candidate.FinishedAt.Sub(state.Item(step.Item).AdmittedAt), 0).Milliseconds())
		}
	}
	isRed := state.Alarm != nil && state.Alarm.Failures > 0
	if candidate.State == queue.CandidateLanded || candidate.State == queue.CandidateFailed && !isRed {
		end.Changes = candidate.Changes
	}
	end.Bare = candidate.Purpose == queue.TargetTest
	all := candidate.AllEvidence()
	for _, latest := range candidate.Evidence {
		if check, occurred := checkEnd(candidate, latest.Check, all); occurred {
			end.Checks = append(end.Checks, check)
		}
	}
	// A test of the bare target has no tree on record.
	end.Content = cmp.Or(repo.CommitID(candidate.Tree), candidate.Commit).Short()
	return end
}

func checkEnd(candidate *queue.Candidate, name string, all []queue.Evidence) (check checkOccurrence, occurred bool) {
	var tries, results, passes int
	for _, evidence := range all {
		if evidence.Check != name {
			continue
		}
		took, began := candidate.Took(evidence)
		check.TookMillis, occurred = check.TookMillis+took.Milliseconds(), occurred || began
		tries++
		if evidence.Status != queue.CheckCancelled && evidence.Status != queue.CheckOverridden {
			results++
		}
		if evidence.Status == queue.CheckPassed {
			passes++
		}
	}
	check.Name, check.Reruns, check.Stopped, check.NotPassed = name, tries-1, results == 0, results > 0 && passes == 0
	if check.NotPassed || check.Reruns > 0 {
		check.Diagnosis = candidate.Diagnose(name)
	}
	return check, occurred || results > 0
}
