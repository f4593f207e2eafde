package queuetest

import (
	"maps"
	"time"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/repository"
)

// Repository is a repository's stream, and a made-up remote whose target is main.
type Repository struct {
	*History
	State repository.State
	// Tips are the remote's refs.
	Tips map[string]repo.CommitID

	of       repository.Watched
	agreedAt time.Time
}

// Repository starts a repository that has not been looked at.
func (h *History) Repository(tenant string) *Repository {
	r := &Repository{History: h, of: repository.Watched{Tenant: tenant, Repository: "example.com/acme/app", URL: "https://example.com/acme/app.git"}}
	r.Tips = map[string]repo.CommitID{}
	r.Push("refs/heads/main")
	return r
}

// Try decides a command, and stores what it leads to.
func (r *Repository) Try(actor, cause string, command repository.Command) ([]event.Payload, error) {
	stamp := r.stamp(actor)
	payloads, err := repository.Decide(r.State, stamp, command)
	for _, payload := range payloads {
		r.State = repository.Fold(r.State, event.Event{Stamp: stamp, Payload: payload})
	}
	if len(payloads) > 0 {
		r.record(r.State.Stream(), r.of.Tenant, cause, stamp, r.Drafts(payloads...))
	}
	return payloads, err
}

// Do is Try for a command that must be accepted.
func (r *Repository) Do(actor, cause string, command repository.Command) []event.Payload {
	r.t.Helper()
	payloads, err := r.Try(actor, cause, command)
	Must(r.t, err)
	return payloads
}

// Push gives a ref a new commit.
func (r *Repository) Push(ref string) repo.CommitID {
	r.Tips[ref] = repo.CommitID(r.newHash(20))
	return r.Tips[ref]
}

// Sight is the command for a look at the remote as it is now. Each move of a branch brings one commit.
func (r *Repository) Sight() repository.Look {
	look := repository.Look{Of: r.of, AgreedAt: r.agreedAt, Sight: repository.Sight{Listing: repo.Listing{Tips: maps.Clone(r.Tips), At: r.Now}, Targets: []string{"refs/heads/main"}}}
	look.Moves = r.State.Moves(look.Sight)
	for i, move := range look.Moves {
		if move.To == "" {
			continue
		}
		arrival := repo.Arrival{Link: repo.Link{Commit: move.To}, Title: "Change something", Author: repo.Person{Name: "The author", Email: "author@example.com"}}
		if move.From != "" {
			arrival.Parents = []repo.CommitID{move.From}
		}
		look.Moves[i].Arrivals = []repo.Arrival{arrival}
	}
	return look
}

// Look records what has changed on the remote.
func (r *Repository) Look() []event.Payload {
	payloads := r.Do(access.SystemActor, "observe_repository", r.Sight())
	r.agreedAt = r.Now
	return payloads
}

// Fail records a look that failed.
func (r *Repository) Fail(code fault.Code) []event.Payload {
	return r.Do(access.SystemActor, "observe_repository", repository.NoteFailure{Of: r.of, Code: code, Detail: "the remote said no"})
}

// TourRepository has every event about a repository's refs and reach.
func (h *History) TourRepository(tenant string) {
	r := h.Repository(tenant)
	r.Push("refs/heads/old")
	r.Push("refs/tags/v1")
	r.Look()
	r.Fail(fault.Unavailable)
	r.Fail(fault.PermissionDenied)
	r.Push("refs/heads/main")
	r.Push("refs/heads/new")
	r.Push("refs/tags/v1")
	delete(r.Tips, "refs/heads/old")
	r.Look()
	r.Do(access.SystemActor, "observe_repository", repository.Unwatch{})
}
