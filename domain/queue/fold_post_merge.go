package queue

import (
	"fmt"
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/enablement"
	"github.com/interlock-mq/interlock/domain/keyed"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/repo"
)

func (e EnablementChanged) fold(f *folding) {
	f.Enablement = enablement.Change{Version: e.Version, State: e.State, Boundary: e.Boundary, ChangedAt: e.ChangedAt, Actor: f.Actor, Reason: e.Reason}
	// A run on the boundary itself covers what is before it.
	if requested := f.PostMerge.Requested; e.LastCovered != "" && requested != e.LastCovered && requested != e.Boundary {
		f.PostMerge.Owed, f.PostMerge.Overtaken = e.LastCovered, e.Overtaken
	}
}

func (e LineageStarted) fold(f *folding) {
	f.Enablement = enablement.Change{
		Version: e.Version, State: e.State, Boundary: e.Boundary, StartsLineage: true, ChangedAt: e.ChangedAt, Actor: f.Actor, Reason: e.Reason,
	}
	f.PostMerge.Owed = ""
}

// changeValidation replaces an open validation with an edited copy, which leaves the state if it has ended.
func (f *folding) changeValidation(attempt int, edit func(*Validation)) *Validation {
	i := slices.IndexFunc(f.PostMerge.Open, func(v *Validation) bool { return v.Attempt == attempt })
	if i < 0 {
		panic(fmt.Sprintf("validation %d is not open", attempt))
	}
	validation := *f.PostMerge.Open[i]
	validation.Evidence = slices.Clone(validation.Evidence)
	edit(&validation)
	f.PostMerge.Open, f.Touched.Validation = slices.Clone(f.PostMerge.Open), &validation
	if f.PostMerge.Open[i] = &validation; !validation.State.IsOpen() {
		f.PostMerge.Open = slices.Delete(f.PostMerge.Open, i, i+1)
	}
	return &validation
}

func (f *folding) endValidation(attempt int, state ValidationState, detail string) *Validation {
	ended := f.changeValidation(attempt, func(v *Validation) {
		v.State, v.Detail, v.FinishedAt = state, detail, f.At
		for i := range v.Evidence {
			v.Evidence[i].cancelIfOpen(f.At)
		}
	})
	if !ended.StartedAt.IsZero() {
		f.PostMerge.Finished = ended
	}
	if ended.Branch != "" {
		f.Leftovers = f.Leftovers.With(keyed.Ordinal(int64(attempt)), Leftover{Attempt: attempt, Refs: []string{repo.BranchRef(ended.Branch)}, Since: f.At})
	}
	if breakage := f.PostMerge.Breakage; ended.Purpose == ForBisection && breakage != nil && breakage.State == Bisecting {
		f.changeBreakage(func(b *Breakage) {
			b.narrow(ended)
			b.suspect(f.PostMerge)
		})
	}
	return ended
}

func (b *Breakage) narrow(probe *Validation) {
	switch probe.State {
	case Green:
		b.Good = probe.Commit
	case Red:
		b.Bad = probe.Commit
	default:
		b.Undecided = append(slices.Clip(b.Undecided), probe.Commit)
	}
}

func (f *folding) changeBreakage(edit func(*Breakage)) {
	breakage := *f.PostMerge.Breakage
	edit(&breakage)
	if f.PostMerge.Breakage, f.Touched.Breakage = &breakage, &breakage; !breakage.ClosedAt.IsZero() {
		f.PostMerge.Breakage = nil
	}
}

func (e ValidationRequested) fold(f *folding) {
	validation := &Validation{Attempt: e.Attempt, Commit: e.Commit, Purpose: e.Purpose, State: ValidationWaiting, RequestedBy: f.Actor, RequestedAt: f.At}
	f.AttemptCount, f.PostMerge.Open, f.Touched.Validation = e.Attempt, append(slices.Clip(f.PostMerge.Open), validation), validation
	switch e.Purpose {
	case ForHead:
		f.PostMerge.Requested, f.PostMerge.Owed = e.Commit, ""
	case ForRerun:
		if f.PostMerge.Overtaken && e.Commit == f.PostMerge.Owed {
			f.PostMerge.Owed = ""
		}
	case ForBisection:
		f.changeBreakage(func(b *Breakage) { b.Runs++ })
	}
}

func (e ValidationWasSuperseded) fold(f *folding) {
	f.endValidation(e.Attempt, ValidationSuperseded, "the newer head "+e.By.Short()+" took its place")
}

func (e ValidationWasCancelled) fold(f *folding) {
	ended := f.endValidation(e.Attempt, ValidationCancelled, e.Detail)
	// A head that found no checks to run is still owed when the policy has some again.
	if p := &f.PostMerge; ended.Purpose == ForHead && e.Commit == p.Requested && len(f.Policy.PostMerge.Checks) == 0 {
		if p.Requested = ""; p.Owed == "" {
			p.Owed, p.Overtaken = e.Commit, false
		}
	}
}

func (e ValidationStarted) fold(f *folding) {
	f.changeValidation(e.Attempt, func(v *Validation) {
		v.State, v.Base, v.Branch, v.StartedAt = ValidationRunning, e.Base, e.Branch, f.At
		for _, name := range e.Checks {
			check := f.Policy.PostMerge.Checks[slices.IndexFunc(f.Policy.PostMerge.Checks, func(c policy.Check) bool { return c.Name == name })]
			evidence := Evidence{Definition: check, Status: CheckPending}
			if landed := f.PostMerge.Landed; slices.Contains(e.Reused, name) {
				evidence = landed.Evidence[landed.evidenceIndex(name)]
				evidence.Definition, evidence.Detail = check, fmt.Sprintf("reused from candidate %s, which had the same tree", landed.ID.Short())
			}
			evidence.Run = Run{PostMerge: e.Commit, Attempt: e.Attempt, Check: name}
			v.Evidence = append(v.Evidence, evidence)
		}
	})
}

func (e ValidationPublished) fold(f *folding) {
	f.changeValidation(e.Attempt, func(v *Validation) { v.PublishedAt = f.At })
}

func (e ValidationFinished) fold(f *folding) {
	ended := f.endValidation(e.Attempt, e.State, e.Detail)
	if p := &f.PostMerge; e.State == Green {
		if e.Commit == f.Head || p.isSinceRewrite(ended) {
			p.Diverged = p.LastGreen != "" && ended.Base != p.LastGreen && e.Commit != p.LastGreen
		}
		others := slices.DeleteFunc(slices.Clone(p.Greens), func(green repo.CommitID) bool { return green == e.Commit })
		p.Greens = append([]repo.CommitID{e.Commit}, others[:min(len(others), greensRemembered-1)]...)
	}
}

func (e LastGreenMoved) fold(f *folding) {
	f.PostMerge.LastGreen, f.PostMerge.LastGreenAt, f.PostMerge.Diverged, f.PostMerge.RewrittenSinceGreen = e.To, f.At, false, false
}

func (LastGreenReset) fold(f *folding) {
	f.PostMerge.LastGreen, f.PostMerge.LastGreenAt, f.PostMerge.Diverged = "", time.Time{}, false
	f.doubtValidations()
}

// doubtValidations keeps the runs asked for so far from speaking for a rewritten target, and has its head validated afresh.
func (f *folding) doubtValidations() {
	f.PostMerge.DoubtedUpTo, f.PostMerge.Requested, f.PostMerge.RewrittenSinceGreen = f.AttemptCount, "", true
}

func (e VerifiedBranchMoved) fold(f *folding) { f.PostMerge.Verified = e }

func (e BreakageOpened) fold(f *folding) {
	f.PostMerge.BreakageCount++
	breakage := &Breakage{Number: f.PostMerge.BreakageCount, State: Bisecting, Detected: e.Commit, Good: e.LastGreen, Bad: e.Commit, OpenedAt: f.At}
	breakage.suspect(f.PostMerge)
	f.PostMerge.Breakage, f.Touched.Breakage = breakage, breakage
}

func (e BreakageBisected) fold(f *folding) {
	f.changeBreakage(func(b *Breakage) { b.State, b.Culprit, b.Detail = e.State, e.Culprit, e.Detail })
}

func (e BreakageClosed) fold(f *folding) {
	f.changeBreakage(func(b *Breakage) { b.FixedBy, b.ClosedAt = e.FixedBy, f.At })
}

// noteLanding remembers what post-merge validation may later need to know of a candidate that has landed.
func (f *folding) noteLanding(candidate *Candidate, head repo.CommitID) {
	if f.PostMerge.Landed = nil; f.Policy.PostMerge.ReuseCandidateEvidence {
		f.PostMerge.Landed = candidate
	}
	if f.Enablement.State == enablement.Enabled || f.PostMerge.LastGreen != "" {
		over := candidate.Over()
		for _, step := range candidate.Remaining() {
			if step.Strategy == repo.ProviderNative {
				step.Commit = head
			}
			f.PostMerge.Heads = f.PostMerge.Heads.With(step.Commit, LandedHead{Subject{step.Item, step.Change}, over}, headsRemembered)
			over = step.Commit
		}
	}
}
