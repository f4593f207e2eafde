package planner

import "time"

// What a queue assumes until its own history outweighs it.
const (
	assumedRunTime = 10 * time.Minute
)

const (
	assumedBadRate   = 0.05
	assumedChanges   = 12.0
	assumedFlakeRate = 0.03
	assumedRuns      = 15.0
	lowRiskOdds      = 0.4
	failedBeforeOdds = 6.0
	clearedOdds      = 0.15
	leastSurvival    = 0.2
	leastOdds        = 0.03
	certainty        = 0.98
	impatience       = 1.5
	heaviestMean     = 4.0
	clearingPerDoubt = 0.5
	mostClearing     = 0.8
	verdictWorth     = 0.3
	basePrice        = 0.25
	busyPrice        = 1.0
	loadPrice        = 0.5
	hedgeWorth       = 1.0
	leastChance      = 0.08
	stopShare        = 0.4
	cohort           = 0.3
	patience         = 1.0
	yielding         = 1.0
	leastRemaining   = 0.15
	leastBatchChance = 0.4
	doubtPerSlot     = 1.0
	leastDoubt       = 2.0
	mostDoubt        = 24.0
	boldness         = 1.0
)
