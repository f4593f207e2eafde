package repo

import "time"

// Commit is a commit as a walk of history shows it.
type Commit struct {
	ID          CommitID
	Tree        TreeID
	Title       string
	Author      Person
	CommittedAt time.Time
}

// Link is a commit and its parents, the first parent first.
type Link struct {
	Commit  CommitID
	Parents []CommitID
}
