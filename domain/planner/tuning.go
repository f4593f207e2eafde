package planner

import "time"

// The adaptive planner's settings. They were fitted in simulation, on workloads from 1 to 200 slots and with up to a
// quarter of changes bad or of runs flaky. None bears on what may land.

// What a queue assumes until its own history outweighs it, and how many changes and runs each assumption counts for.
const (
	assumedRunTime   = 10 * time.Minute
	assumedBadRate   = 0.05
	assumedChanges   = 12.0
	assumedFlakeRate = 0.03
	assumedRuns      = 15.0
)

// What multiplies a change's odds of being bad.
const (
	lowRiskOdds      = 0.4
	failedBeforeOdds = 6.0
	clearedOdds      = 0.18
	// leastSurvival bounds what one run that has lasted can do to them, and leastOdds what all runs can.
	leastSurvival = 0.2
	leastOdds     = 0.03
)

// The chance of a mistake that an ejection may carry, as a share of good changes and of ejections.
const (
	wrongEjections = 0.002
	mostMisjudged  = 0.02
)

// What a run is worth. The unit is the landing of one change that has just arrived.
const (
	// impatience is the power of a change's wait that its weight grows with. In a long line, weights are scaled down
	// to a mean of heaviestMean, so that prices keep their meaning.
	impatience   = 1.35
	heaviestMean = 5.5
	// precedence puts the earlier of two like suspects first, by more than the noise of sampling.
	precedence = 0.15
	// hedgeWorth multiplies a landing that makes up for a failure, which would otherwise have come much later.
	hedgeWorth = 1.8
	// Clearing a change is worth its weight times its doubt, for each other change in line, up to mostClearing.
	clearingPerDoubt = 0.5
	mostClearing     = 3.0
	// verdictWorth is that of showing a change to be bad, as a share of its weight.
	verdictWorth = 0.35
)

// What a slot costs, in the same unit.
const (
	basePrice = 0.28
	busyPrice = 1.1
	loadPrice = 0.5
	// A run is stopped when it is worth less than stopShare of the price of its remaining time.
	stopShare = 0.5
)

// Bounds on long shots.
const (
	// leastChance is that of a run's achieving anything.
	leastChance = 0.1
	// leastBatchChance is that of a batch's being all good. A failure that was expected says little.
	leastBatchChance = 0.42
	// The changes in play may be expected to hide so many bad ones.
	leastDoubt   = 2.0
	doubtPerSlot = 1.0
	mostDoubt    = 24.0
)

// overdueLandings is how many may go by before the changes of a failure are tried, whatever else is worth more.
const overdueLandings = 8

// Timing, in usual run times.
const (
	// A run that is younger than cohort is expected to wait for one that starts now. Congestion adds up to cohortGrowth.
	cohort       = 0.28
	cohortGrowth = 0.5
	// leastRemaining is what an overdue run is taken to have left.
	leastRemaining = 0.15
	// patience weighs what other runs would show against the delay of a landing that waits for them.
	patience = 1.3
)
