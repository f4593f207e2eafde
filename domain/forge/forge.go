// Package forge holds what a forge says of pull requests, people, CI and branch protection, in words that are the same
// for every forge, and judges it. The adapters under scm produce these values.
package forge

import (
	"slices"
	"strings"

	"github.com/interlock-mq/interlock/domain/repo"
)

// Kind is a family of forges that share an API.
type Kind string

// The kinds. Gitea also stands for Forgejo.
const (
	Gitea  Kind = "GITEA"
	GitHub Kind = "GITHUB"
	GitLab Kind = "GITLAB"
)

// Name is how the forge's makers write it.
func (k Kind) Name() string {
	return map[Kind]string{Gitea: "Gitea", GitHub: "GitHub", GitLab: "GitLab"}[k]
}

// MarksAnyCommit reports whether the forge can be told which commit landed a pull request. The others show one as merged
// only once its head is on the target.
func (k Kind) MarksAnyCommit() bool { return k == Gitea }

// Role is what a user may do in a repository.
type Role string

// The roles, from least to most.
const (
	// Stranger has no access, or does not exist.
	Stranger Role = "STRANGER"
	// Reader also stands for GitHub's triage, and GitLab's guest, planner and reporter.
	Reader Role = "READER"
	// Writer is GitLab's developer.
	Writer     Role = "WRITER"
	Maintainer Role = "MAINTAINER"
	// Admin is GitLab's owner.
	Admin Role = "ADMIN"
)

// AtLeast reports whether the role includes another.
func (r Role) AtLeast(other Role) bool {
	order := []Role{Stranger, Reader, Writer, Maintainer, Admin}
	return slices.Index(order, r) >= slices.Index(order, other)
}

// SameUser compares logins, which no forge tells apart by letter case.
func SameUser(a, b string) bool { return a != "" && strings.EqualFold(a, b) }

// Repository is a repository, as the queue's credential sees it.
type Repository struct {
	DefaultBranch string
	// Self is the login under which the credential's comments and statuses appear.
	Self string
	// Lacks says, a sentence each, which permissions the queue needs and the credential does not have, and how to grant them.
	Lacks []string
	// MarkingOff is true when a setting keeps the forge from recording our landings as merges. Protect mends it.
	MarkingOff bool
}

// GitCredential signs git in over HTTP.
type GitCredential struct{ User, Password string }

// Webhook is a subscription to a repository's events.
type Webhook struct {
	URL string
	// Working is false when it is switched off, or misses events that the queue wants.
	Working bool
}

// Delivery is a webhook's call, once verified. It is only a hint of what to read again.
type Delivery struct {
	// ID stays the same when the delivery is repeated. It may be empty.
	ID string
	// PullRequest is zero unless the event is about one.
	PullRequest int
	// Commit is empty unless the event is about a run on one.
	Commit repo.CommitID
}
