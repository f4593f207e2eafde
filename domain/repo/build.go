package repo

import "time"

// Strategy is how a change becomes commits on the target.
type Strategy string

// The strategies.
const (
	Merge       Strategy = "MERGE"
	Squash      Strategy = "SQUASH"
	Rebase      Strategy = "REBASE"
	FastForward Strategy = "FAST_FORWARD"
	// ProviderNative has the forge merge. What is tested is a merge commit, whose tree the forge's result must have.
	ProviderNative Strategy = "PROVIDER_NATIVE"
)

// Strategies lists those by which Interlock pushes its own commits.
func Strategies() []Strategy { return []Strategy{Merge, Squash, Rebase, FastForward} }

// AllStrategies lists every strategy.
func AllStrategies() []Strategy { return append(Strategies(), ProviderNative) }

// Recipe is everything that determines a candidate's commits: the same recipe gives the same ids anywhere.
type Recipe struct {
	// Base is the real target commit. Changed paths are counted from it.
	Base CommitID
	// Onto is where the first step goes: Base, or a parent candidate's commit.
	Onto  CommitID
	Steps []StepRecipe
	// SigningKey, unless empty, names the secret that signs every commit made.
	SigningKey string
}

// StepRecipe applies one change.
type StepRecipe struct {
	Change   string
	Revision CommitID
	Strategy Strategy
	// Since are the heads of changes beneath this one in a stack, nearest first, which the commit being built on
	// already carries, though perhaps rewritten. Only what Revision adds to them is applied.
	Since []CommitID
	// Message is the merge commit's message. Squash and rebase take theirs from the pinned commits.
	Message string
	// At is the committer date of every commit that the step makes.
	At time.Time
}

// Step is one applied change.
type Step struct {
	// Commit is the step's last commit, and Tree its tree.
	Commit CommitID
	Tree   TreeID
}

// Build is the result of following a recipe.
type Build struct {
	// Steps are the steps that succeeded, in order.
	Steps []Step
	// Obstacle stopped the step after those. It is nil when every step succeeded.
	Obstacle *Obstacle
	// Paths differ between Base and the last step, sorted, with both names of a rename. Empty with an Obstacle.
	Paths []string
}

// ObstacleKind is why a step could not be made.
type ObstacleKind string

// The obstacles.
const (
	// Conflict: the change does not apply cleanly.
	Conflict ObstacleKind = "CONFLICT"
	// Unsuitable: the strategy cannot land this history, such as a fast-forward to a change that is behind.
	Unsuitable ObstacleKind = "UNSUITABLE"
	// NothingToLand: the commit being built on contains the change, or a squash or rebase comes out empty.
	NothingToLand ObstacleKind = "NOTHING_TO_LAND"
	// Corrupt: the commits that were made disagree with a separate merge of the same inputs. The fault is ours.
	Corrupt ObstacleKind = "CORRUPT"
)

// Obstacle explains a step that could not be made.
type Obstacle struct {
	Kind ObstacleKind
	// Detail is a sentence for the change's author, saying what to do. A conflict's files are in Paths, not here.
	Detail string
	// Paths are the conflicting files, sorted.
	Paths []string
}

// Reversal undoes all that lies between Over and Landed, a commit of the target above it.
type Reversal struct {
	Landed, Over CommitID
	Message      string
}
