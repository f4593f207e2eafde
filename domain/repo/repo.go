// Package repo holds what Interlock asks of a git repository and what git answers, as plain values.
// Decisions take these as inputs; scm/git produces them.
package repo

import (
	"errors"
	"net/url"
	"strings"
)

// CommitID is a full commit id in lower case.
type CommitID string

// Short abbreviates the id for a sentence.
func (id CommitID) Short() string { return string(id[:min(len(id), 10)]) }

// TreeID is a full tree id in lower case.
type TreeID string

// Remote is a repository, the branch that a queue lands on, and how to sign in.
type Remote struct {
	// Tenant owns the credential and the mirror.
	Tenant string `json:"tenant"`
	// URL is an absolute path or an HTTP(S), SSH or git URL. It never holds a password.
	URL string `json:"url"`
	// Target is the branch's name, without refs/heads/.
	Target string `json:"target"`
	// Credential names a secret, or is empty.
	Credential string `json:"credential,omitempty"`
	// Forge is GITEA, GITHUB or GITLAB, or empty for a plain git remote.
	Forge string `json:"forge,omitempty"`
}

// TargetRef is the target's full ref name.
func (r Remote) TargetRef() string { return BranchRef(r.Target) }

// Page is the address of a repository on a forge: its URL without a user, ".git" or a final slash.
// It is empty unless the URL is an HTTP(S) one.
func (r Remote) Page() string {
	address, err := url.Parse(r.URL)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" {
		return ""
	}
	return address.Scheme + "://" + address.Host + strings.TrimSuffix(strings.TrimRight(address.EscapedPath(), "/"), ".git")
}

// BranchRef is a branch's full ref name.
func BranchRef(branch string) string { return BranchPrefix + branch }

// Probe is what a first look at a remote found.
type Probe struct {
	// Identity is the same for every spelling of one repository: "host[:port]/path", without user, default port
	// or ".git", with host "localhost" and symbolic links resolved for a local path.
	Identity string
	// Head is the target's tip.
	Head CommitID
}

// Person is a commit's author.
type Person struct {
	Name  string `json:"name"`
	Email string `json:"email"`
}

// Limits on a Change.
const (
	MaxCommitsPerChange = 5000
	MaxTitleBytes       = 200
)

// Change is a branch, ref or commit as it stood when it was looked up.
type Change struct {
	// Name is the branch's name, the full name of any other ref, or the full commit id.
	Name string `json:"name"`
	// Ref is the full ref to watch for new pushes. It is empty for a commit.
	Ref      string   `json:"ref,omitempty"`
	Revision CommitID `json:"revision"`
	// Commits are those of Revision that the target lacks, children before parents.
	// There are none when the target already contains the change.
	Commits []CommitID `json:"commits"`
	// Title and Author are Revision's subject and author, as valid UTF-8 without control characters.
	Title  string `json:"title"`
	Author Person `json:"author"`
}

// Ancestry says how one commit stands to another.
type Ancestry string

// The ways in which a commit can stand to a head.
const (
	// FirstParent: the commit is the head, or on its first-parent chain.
	FirstParent Ancestry = "FIRST_PARENT"
	// Merged: the commit is an ancestor only through a second parent.
	Merged Ancestry = "MERGED"
	// Absent: the commit is no ancestor.
	Absent Ancestry = "ABSENT"
)

// ErrMissingCommit is wrapped when neither the mirror nor the remote has a commit that an operation needs.
var ErrMissingCommit = errors.New("missing commit")

// ErrMissingTarget is wrapped by the error for a repository that was read, and has no target branch.
var ErrMissingTarget = errors.New("missing target")
