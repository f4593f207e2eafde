package repo

import "time"

// The folders of branches and tags.
const (
	BranchPrefix = "refs/heads/"
	TagPrefix    = "refs/tags/"
)

// Listing is a remote's branches and tags, without Interlock's own. Tags are followed to their ends.
type Listing struct {
	// Tips are by full ref name.
	Tips map[string]CommitID
	// At is when the remote was asked, so the listing has every push that had ended by then.
	At time.Time
}

// RefMove is a ref that is no longer where it was. From is empty for a new ref, and To for one that is gone.
type RefMove struct {
	Ref      string
	From, To CommitID
	// Target is true for the target of a queue.
	Target bool

	// The rest is git's account of a branch. Forced is true when To does not contain From.
	Forced bool
	// Arrivals are oldest first. Partial is true when there were older ones too.
	Arrivals []Arrival
	Partial  bool
}

// Arrival is a commit among a branch's first parents that is new to the repository, or new to a target.
type Arrival struct {
	Link
	Title  string
	Author Person
	// SkipsCI is true when its message has a marker such as [skip ci].
	SkipsCI bool
}

// MaxArrivals bounds the Arrivals of one move.
const MaxArrivals = 50
