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
	wrongEjections   = 0.002
	mostMisjudged    = 0.02
	impatience       = 1.5
	heaviestMean     = 5.0
	clearingPerDoubt = 0.7
	mostClearing     = 3.0
	verdictWorth     = 0.3
	basePrice        = 0.33
	busyPrice        = 1.0
	loadPrice        = 0.5
	hedgeWorth       = 1.4
	leastChance      = 0.1
	stopShare        = 0.5
	cohort           = 0.3
	patience         = 1.5
	yielding         = 1.0
	leastRemaining   = 0.15
	leastBatchChance = 0.45
	doubtPerSlot     = 1.0
	leastDoubt       = 2.0
	mostDoubt        = 24.0
	cohortGrowth     = 0.5
	boldness         = 0.8
)
