package planner

import (
	"slices"
	"time"
)

// Outlook is what to expect of one change.
type Outlook struct {
	// Suspicion is the chance, from 0 to 1, that it is bad. It is 0 for a change that is in no open failure.
	Suspicion float64
	// Wait runs from the Situation's Now to its landing. It is 0 when there is no history to tell by.
	Wait time.Duration
}

// Prospects are the outlooks of a whole line.
type Prospects struct {
	// Line goes with the Situation's.
	Line []Outlook
	// Pace is what each place beyond the horizon adds to the wait.
	Pace time.Duration
}

// Forecast says what to expect of every change.
func Forecast(s Situation) Prospects {
	atOnce := min(s.Slots, s.Depth)
	if s.Mode == Batched || s.Mode == Adaptive {
		atOnce = min(atOnce*s.BatchSize, MaxCarried)
	}
	runTime := s.Memory.RunTime
	prospects := Prospects{Line: make([]Outlook, len(s.Line)), Pace: runTime / time.Duration(atOnce)}
	for i, change := range s.Line {
		outlook := Outlook{Wait: runTime * time.Duration(1+i/atOnce)}
		for _, run := range s.Runs {
			if slices.Contains(run.Changes, change.ID) && runTime > 0 {
				outlook.Wait = min(outlook.Wait, max(run.Started.Add(runTime).Sub(s.Now), runTime/20))
			}
		}
		for _, failure := range s.Failures {
			if slices.Contains(failure.Changes, change.ID) {
				outlook.Suspicion = max(outlook.Suspicion, 1/float64(len(failure.Changes)))
			}
		}
		prospects.Line[i] = outlook
	}
	return prospects
}
