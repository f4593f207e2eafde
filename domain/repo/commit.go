package repo

import (
	"slices"
	"time"
)

// Commit is a commit as a walk of history shows it.
type Commit struct {
	ID          CommitID
	Tree        TreeID
	Title       string
	Author      Person
	CommittedAt time.Time
	// Merge is true for a commit with more than one parent.
	Merge bool
}

// Link is a commit and its parents, the first parent first.
type Link struct {
	Commit  CommitID
	Parents []CommitID
}

// Beneath follows first parents from a commit to the first that links, parents first, lack. It is empty when they reach a root.
func Beneath(links []Link, commit CommitID) CommitID {
	for _, link := range slices.Backward(links) {
		if link.Commit != commit {
			continue
		}
		if len(link.Parents) == 0 {
			return ""
		}
		commit = link.Parents[0]
	}
	return commit
}
