package repo

// Search asks which revisions reached a target between two of its heads.
type Search struct {
	Since, Head CommitID
	Revisions   []CommitID
	// Landed are commits that are known to have landed earlier, perhaps under other ids.
	Landed []CommitID
}

// Trace is what a target's history shows of one revision.
type Trace struct {
	Revision CommitID
	// As is the first-parent commit of the target that brought it, or for a doubtful trace the one that looks like it.
	As CommitID
	// Rewritten are its commits, children first, if they landed under other ids.
	Rewritten []CommitID
	// Doubtful is true when As has the author, date and subject of one of its commits, but not its content.
	Doubtful bool
}
