package planner

import (
	"math"
	"slices"
	"time"
)

// Memory is what outlasts the changes that it was learned from.
type Memory struct {
	// RunTime is how long a passing run has lately taken, or 0 before the first, and FailTime a failing one.
	RunTime  time.Duration `json:"runTime,omitempty"`
	FailTime time.Duration `json:"failTime,omitempty"`
	// Changes counts those that landed and those found bad.
	Changes Tally `json:"changes,omitzero"`
	// Runs counts the attempts on good changes: those that passed, and the flakes.
	Runs Tally `json:"runs,omitzero"`
}

// Tally counts recent outcomes.
type Tally struct {
	Good int `json:"good,omitempty"`
	Bad  int `json:"bad,omitempty"`
}

// tallyWindow is the total at which a tally is halved, so that it follows a team whose habits change.
const tallyWindow = 512

func (t Tally) add(good, bad int) Tally {
	if t.Good+t.Bad >= tallyWindow {
		t = Tally{t.Good / 2, t.Bad / 2}
	}
	return Tally{t.Good + good, t.Bad + bad}
}

func (m Memory) passed(took time.Duration) Memory {
	m.RunTime, m.Runs = lately(m.RunTime, took), m.Runs.add(1, 0)
	return m
}

func lately(usual, took time.Duration) time.Duration {
	if usual == 0 {
		return max(took, 0)
	}
	return usual + (max(took, 0)-usual)/8
}

// usualRunTime is never 0.
func (m Memory) usualRunTime() time.Duration {
	switch {
	case m.RunTime > 0:
		return m.RunTime
	case m.FailTime > 0:
		return m.FailTime
	}
	return assumedRunTime
}

// survival is how much less likely a failing run is than a passing one to have lasted this share of a usual run.
func (m Memory) survival(progress float64) float64 {
	if m.RunTime == 0 || m.FailTime == 0 {
		return 1
	}
	// Failures are taken to be spread evenly around their mean, up to a little past the usual end.
	const latest = 1.15
	earliest := max(2*float64(m.FailTime)/float64(m.RunTime)-1, 0.1)
	if progress <= earliest || earliest >= 1 {
		return 1
	}
	return max((latest-progress)/(latest-earliest), leastSurvival, earliest-0.2)
}

// flakeRate is the chance that a run of good changes fails.
func (m Memory) flakeRate() float64 {
	return (float64(m.Runs.Bad) + assumedFlakeRate*assumedRuns) / (float64(m.Runs.Good+m.Runs.Bad) + assumedRuns)
}

// badRate is the chance that an untested change is bad. Ejections come late, so open failures count too: each of
// those that share no change says that it holds a bad one, or was a flake.
func (k Knowledge) badRate(failedSizes []int) float64 {
	bad := float64(k.Memory.Changes.Bad) + assumedBadRate*assumedChanges
	good := float64(k.Memory.Changes.Good+len(k.Cleared)) + (1-assumedBadRate)*assumedChanges
	if len(failedSizes) == 0 {
		return bad / (bad + good)
	}
	// The mean of the posterior, over rates that are evenly spaced in their log odds.
	var rates, scores [24]float64
	steady, odds := 1-k.Memory.flakeRate(), 0.001
	for i := range rates {
		rates[i], odds = odds/(1+odds), odds*1.45
		logGood, likelihood := math.Log(1-rates[i]), 1.0
		for _, size := range failedSizes {
			likelihood *= 1 - steady*math.Exp(float64(size)*logGood)
		}
		scores[i] = bad*math.Log(rates[i]) + good*logGood + math.Log(likelihood)
	}
	var sum, total float64
	top := slices.Max(scores[:])
	for i, rate := range rates {
		weight := math.Exp(scores[i] - top)
		sum, total = sum+weight*rate, total+weight
	}
	return sum / total
}
