package history

import (
	"strings"
	"time"

	"github.com/interlock-mq/interlock/domain/repo"
)

// Standing is how a commit got to the target.
type Standing string

// The standings.
const (
	Verified    Standing = "VERIFIED"
	Overridden  Standing = "OVERRIDDEN"
	BreakGlass  Standing = "BREAK_GLASS"
	Bypass      Standing = "BYPASS"
	Unexplained Standing = "UNEXPLAINED"
)

// Standings lists every standing.
func Standings() []Standing { return []Standing{Verified, Overridden, BreakGlass, Bypass, Unexplained} }

// LostInRestore is all that can be said of a commit that a restored log knows nothing of.
const LostInRestore = "it arrived after the backup that the log was restored from, so any record of its landing is lost"

// Move is the log's record of the target going from one head to another.
type Move struct {
	From, To repo.CommitID
	At       time.Time
	// Submission is empty for a move by another hand.
	Submission string
	// Tested is a landing's candidate. It is To, unless the forge made that commit, and empty if it had no check.
	Tested repo.CommitID
	// Waivers name the checks that let a landing through without having passed.
	Waivers []string
	// BreakGlass is true when it landed on a person's word, which Waivers then give.
	BreakGlass bool
	// Unrecorded is true for a move that was found after a restore.
	Unrecorded bool
	// Beneath is, for a rewrite, the earlier move that brought From, its fork. It may be nil.
	Beneath *Move
}

// Account is how one commit got to the target.
type Account struct {
	Standing  Standing
	Detail    string
	ArrivedAt time.Time
	// Tested and Submission are set for a commit that the queue landed.
	Tested     repo.CommitID
	Submission string
	// Earlier is true for a commit that was there before the queue.
	Earlier bool
}

// Accountant explains the target's first-parent commits, which it must be given newest first.
type Accountant struct {
	// Inherited has the target's tip when the queue was created, at CreatedAt. It needs that tip's first parents too
	// if a rewrite may have taken it away.
	Inherited map[repo.CommitID]bool
	CreatedAt time.Time
	// Arrival starts as the present. A commit that the log lacks arrived no later than the one above it.
	Arrival time.Time

	// within is the move that brought the commits being walked, or nil.
	within  *Move
	earlier bool
}

// Account explains the next commit. Its own date counts only where the log can know nothing, since anyone can
// write any date into a commit. arrival is the move that ended at the commit, or nil; a landing outranks a bypass.
func (a *Accountant) Account(commit repo.Commit, arrival *Move) Account {
	if a.earlier = a.earlier || a.Inherited[commit.ID]; a.earlier {
		arrivedAt := commit.CommittedAt
		if arrivedAt.After(a.CreatedAt) {
			arrivedAt = a.CreatedAt
		}
		return Account{Standing: Unexplained, Detail: "it was on the target before the queue was created", ArrivedAt: arrivedAt, Earlier: true}
	}
	if arrival != nil {
		a.within, a.Arrival = arrival, arrival.At
	}
	for a.within != nil && a.within != arrival && commit.ID == a.within.From {
		a.within = a.within.Beneath
	}
	move := a.within
	if move != nil && commit.ID == move.From {
		// The target was pushed back to this commit, which brought no other.
		a.within = move.Beneath
	}
	switch {
	case move == nil:
		return Account{Standing: Unexplained, Detail: "the log has no record of it", ArrivedAt: a.Arrival}
	case move.Unrecorded:
		return Account{Standing: Unexplained, Detail: LostInRestore, ArrivedAt: move.At}
	case move.Submission == "":
		return Account{Standing: Bypass, Detail: "it was pushed outside the queue", ArrivedAt: move.At}
	}
	return move.landed(commit.ID)
}

func (m *Move) landed(commit repo.CommitID) Account {
	account := Account{Standing: Verified, Detail: "it was tested, landed and read back", ArrivedAt: m.At, Tested: m.Tested, Submission: m.Submission}
	switch {
	case m.Tested == "":
		account.Detail = "it was landed and read back"
	case m.Tested != m.To:
		account.Detail = "the forge merged it, and the target was read back with the tree of " + m.Tested.Short() + ", which was tested"
	case m.To != commit:
		account.Detail = "it landed beneath " + m.To.Short() + ", which was tested"
	}
	if m.BreakGlass {
		account.Standing, account.Detail, account.Tested = BreakGlass, "it was landed and read back, after "+strings.Join(m.Waivers, "; "), ""
	} else if len(m.Waivers) > 0 {
		account.Standing, account.Detail = Overridden, account.Detail+", but "+strings.Join(m.Waivers, "; ")
	}
	return account
}
