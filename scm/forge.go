// Package scm is the port through which Interlock talks to a forge. Its folders hold git itself, an adapter for each
// kind of forge, and the contract that every adapter passes.
package scm

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/repo"
)

// Options connect an adapter to a repository. Making an adapter sends no request.
type Options struct {
	// URL is the repository's HTTP(S) address, without a user, ".git" or a final slash.
	URL string
	// Secret is a token, or whatever else the forge's guide says to store. It has no surrounding space.
	Secret string
	// HTTP carries every request.
	HTTP *http.Client
}

// TokenIn takes the token out of a secret, which git also accepts as user:token.
func TokenIn(secret string) string { return secret[strings.LastIndex(secret, ":")+1:] }

// Forge is one repository on a forge. It is safe for concurrent use.
//
// Every list is whole: an adapter reads all pages, or fails. It neither retries nor waits out a rate limit, except that
// Gitea's Merge waits for its conflict check, and GitHub's writes are spaced. Its errors come from forge.Failure and
// forge.Throttled, and never hold the secret.
type Forge interface {
	PullRequests
	CI
	Setup

	Repository(ctx context.Context) (forge.Repository, error)
	// GitCredential is good for some minutes at least.
	GitCredential(ctx context.Context) (forge.GitCredential, error)
	// Role is forge.Stranger for a login that nobody has.
	Role(ctx context.Context, login string) (forge.Role, error)
	// Members lists the logins in a team, named as Protection names it, or as CODEOWNERS does after the @.
	// There are none in a team that does not exist.
	Members(ctx context.Context, team string) ([]string, error)
}

// PullRequests reads and writes pull requests. A write that has nothing left to do succeeds, except for Merge.
type PullRequests interface {
	// OpenPullRequests lists those to every target.
	OpenPullRequests(ctx context.Context) ([]forge.PullRequest, error)
	PullRequest(ctx context.Context, number int) (forge.PullRequest, error)
	// Reviews may leave out what rules have no use for.
	Reviews(ctx context.Context, pull forge.PullRequest, rules forge.Protection) (forge.Reviews, error)
	Conversation(ctx context.Context, pull forge.PullRequest) (forge.Conversation, error)
	// PushedAt is no earlier than the push that gave the pull request its head, or zero if the forge does not say yet.
	PushedAt(ctx context.Context, pull forge.PullRequest) (time.Time, error)

	// SetStatus sets a status on the pull request's head. Any other commit can be given as the Head of an empty one.
	SetStatus(ctx context.Context, pull forge.PullRequest, status forge.Status) error
	// WriteComment edits a comment, or adds one when id is zero, and returns its id. A deleted one is NotFound.
	WriteComment(ctx context.Context, number int, id int64, body string) (int64, error)
	RemoveLabel(ctx context.Context, number int, label string) error
	Retarget(ctx context.Context, number int, target string) error
	Close(ctx context.Context, number int) error
	// MarkMerged records that a commit which is on the target landed the pull request. A forge that only ever finds
	// that out by itself, from the head becoming reachable, answers forge.ErrUnsupported.
	MarkMerged(ctx context.Context, number int, landed repo.CommitID) error
	// Merge has the forge merge the pull request now, under its own rules, and returns the target's new head.
	// It leaves the branch. An error for which forge.IsRefusal holds means that nothing was merged.
	Merge(ctx context.Context, merge forge.Merge) (repo.CommitID, error)
	DeleteBranch(ctx context.Context, branch string) error
}

// CI reads and steers the runs on a commit.
type CI interface {
	// Runs lists the runs on a commit, for every branch. One that a rerun or its producer's later status has replaced is
	// left out; different jobs of one name are all there.
	Runs(ctx context.Context, commit repo.CommitID) ([]forge.Run, error)
	// CancelRun stops an open run, and Rerun starts a finished one again. Each may answer forge.ErrUnsupported.
	CancelRun(ctx context.Context, run forge.Run) error
	Rerun(ctx context.Context, run forge.Run) error
}

// Setup reads and changes a repository's settings.
type Setup interface {
	// Protection fails unless it could read every rule that applies to the branch.
	Protection(ctx context.Context, branch string) (forge.Protection, error)
	// Protect lets the credential push to the branch, shuts out others and force pushes as far as the forge can, and
	// turns on what MarkMerged needs. It keeps every other rule.
	Protect(ctx context.Context, branch string) error
	// SaveSettings returns all that Protect may change, in a form of the adapter's own that holds no secret.
	// RestoreSettings puts that back, also from another process and with another credential.
	SaveSettings(ctx context.Context, branch string) (json.RawMessage, error)
	RestoreSettings(ctx context.Context, branch string, saved json.RawMessage) error

	Webhooks(ctx context.Context) ([]forge.Webhook, error)
	// SetWebhook makes the one webhook with this URL work, with this secret.
	SetWebhook(ctx context.Context, url, secret string) error
	DeleteWebhook(ctx context.Context, url string) error
	// ReadDelivery answers forge.ErrForgedDelivery unless the call proves that it knows the secret. It sends no request.
	ReadDelivery(header http.Header, body []byte, secret string) (forge.Delivery, error)
}

// Forges finds the adapter for a queue's remote.
type Forges interface {
	// Detect says which kind of forge a remote is on. It is empty for a plain git server, and without a credential.
	// It fails when the server is too busy to say.
	Detect(ctx context.Context, remote repo.Remote) (forge.Kind, error)
	// Open returns the same adapter for as long as the credential is the same.
	Open(ctx context.Context, remote repo.Remote) (Forge, error)
}
