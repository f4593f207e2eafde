package repo

// Publication offers a candidate to the remote: its branch for CI, and the permit that a landing push consumes.
type Publication struct {
	Commit CommitID
	// Branch is a branch's name. It is created, never moved.
	Branch string
	// Permit is a full ref name outside refs/heads/, or empty.
	Permit string
}

// Published is the remote's answer to a Publication.
type Published struct {
	// Refusal is the remote's reason for refusing the branch. It is empty when the branch is there.
	Refusal string
	// Permitted is true when the permit is there too, and the remote takes atomic pushes.
	Permitted bool
}

// Landing moves the target from Expected to Commit, and nowhere else.
type Landing struct {
	Expected CommitID
	Commit   CommitID
	// Permit, unless empty, is deleted by the same atomic push, which therefore fails once the permit is gone.
	Permit string
}

// PushOutcome is what a landing push reported. Only reading the target back says what happened.
type PushOutcome string

// The outcomes of a push.
const (
	PushAccepted PushOutcome = "ACCEPTED"
	// PushRefused: the push is over and moved nothing, by a lost lease or the remote's refusal.
	PushRefused PushOutcome = "REFUSED"
	// PushUnclear: there was no answer, so the push may have taken effect or may yet.
	PushUnclear PushOutcome = "UNCLEAR"
)

// Push is a landing push's report.
type Push struct {
	Outcome PushOutcome
	// Detail is what git and the remote said, unless the push was accepted.
	Detail string
}

// Inspection is the target as read back after a landing push.
type Inspection struct {
	// Head is the target's tip. It is empty when the branch is gone.
	Head CommitID
	// Landed is true when the pushed commit is Head or on its first-parent chain.
	Landed bool
	// Tree is the tree of the pushed commit as found there. It is empty unless Landed.
	Tree TreeID
}

// BranchMove takes a branch of Interlock's forward, or creates it.
type BranchMove struct {
	Branch string
	To     CommitID
	// Ours is where Interlock last put the branch. From there, and only there, it may also move sideways.
	Ours CommitID
}
