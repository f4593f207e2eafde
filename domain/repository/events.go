package repository

import (
	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/repo"
)

// Events are the events of a repository's stream.
var Events = event.NewCatalog(
	Watched{}, Surveyed{}, Unwatched{}, Restored{}, AccessLost{}, AccessRestored{}, MirrorFailed{}, MirrorRecovered{},
	CommitCreated{}, BranchCreated{}, BranchMoved{}, BranchDeleted{}, TagCreated{}, TagRemoved{},
	PipelineDefined{}, PipelineRejected{}, PipelineRemoved{}, ScheduleEnabled{}, ScheduleDisabled{},
	RunRequested{}, RunsDropped{}, RunReleased{}, RunStarted{}, RunAbandoned{}, RunFinished{}, VerdictPublished{},
)

// Watched is a repository's first event.
type Watched struct {
	// Tenant is the tenant whose queues land in it.
	Tenant string `json:"tenant"`
	// Repository is its identity, the same for every spelling of its URL.
	Repository string `json:"repository"`
	// URL is its address, as the queue that first looked has it.
	URL string `json:"url"`
}

// Surveyed lists branches and tags that were there at the first look. They raise no events of their own.
type Surveyed struct {
	// Refs are up to 1,000 of them.
	Refs []RefTip `json:"refs"`
	// Complete is true when no more follow.
	Complete bool `json:"complete"`
}

// RefTip is a branch or tag, and where it points.
type RefTip struct {
	// Ref is its full name.
	Ref string `json:"ref"`
	// Commit is where it points.
	Commit repo.CommitID `json:"commit"`
}

// Unwatched records that no queue lands in the repository any more. A later one starts with a new survey.
type Unwatched struct{}

// AccessLost records that the remote refuses the credential, or says that there is no such repository.
type AccessLost struct {
	Detail string `json:"detail"`
}

// AccessRestored records that the remote lets Interlock in again.
type AccessRestored struct{}

// MirrorFailed records that the repository's refs or commits cannot be read, for another reason than access.
type MirrorFailed struct {
	Detail string `json:"detail"`
}

// MirrorRecovered records that the repository can be read again. The events of what changed meanwhile come with it.
type MirrorRecovered struct{}

// CommitCreated records a commit among a branch's first parents that is new to the repository, or new to a queue's target.
type CommitCreated struct {
	Branch string `json:"branch"`
	// Commit is its id.
	Commit repo.CommitID `json:"commit"`
	// Parents are its parents, the first parent first.
	Parents []repo.CommitID `json:"parents"`
	// Title is its subject line.
	Title string `json:"title"`
	// Author is its author.
	Author repo.Person `json:"author"`
	// SkipsCI is true when its message has a marker such as `[skip ci]`. It then starts no pipeline.
	SkipsCI bool `json:"skipsCi,omitempty"`
	// Depth is how many runs of pipelines in a row may have led to it.
	Depth int `json:"depth,omitempty"`
}

// BranchCreated records a new branch.
type BranchCreated struct {
	Branch string `json:"branch"`
	// Commit is its tip.
	Commit repo.CommitID `json:"commit"`
	// Partial is true when it brought more than 50 commits, and the older ones raise no event.
	Partial bool `json:"partial,omitempty"`
}

// BranchMoved records that a branch has another tip. Pushes between two looks are one move.
type BranchMoved struct {
	Branch string `json:"branch"`
	// From is the tip that was last recorded.
	From repo.CommitID `json:"from"`
	// To is the tip that was found.
	To repo.CommitID `json:"to"`
	// Forced is true when To does not contain From.
	Forced bool `json:"forced,omitempty"`
	// Partial is true when it gained more than 50 commits, and the older ones raise no event.
	Partial bool `json:"partial,omitempty"`
}

// BranchDeleted records that a branch is gone.
type BranchDeleted struct {
	Branch string `json:"branch"`
	// Commit is the tip that was last recorded.
	Commit repo.CommitID `json:"commit"`
}

// TagCreated records a new tag of a commit. One that moves is removed, and created again.
type TagCreated struct {
	// Tag is its name.
	Tag string `json:"tag"`
	// Commit is the commit that it names.
	Commit repo.CommitID `json:"commit"`
}

// TagRemoved records that a tag is gone.
type TagRemoved struct {
	// Tag is its name.
	Tag string `json:"tag"`
	// Commit is the commit that it named.
	Commit repo.CommitID `json:"commit"`
}

func (Watched) EventName() string         { return "repository.watched" }
func (Surveyed) EventName() string        { return "repository.surveyed" }
func (Unwatched) EventName() string       { return "repository.unwatched" }
func (AccessLost) EventName() string      { return "repository.access_lost" }
func (AccessRestored) EventName() string  { return "repository.access_restored" }
func (MirrorFailed) EventName() string    { return "mirror.failed" }
func (MirrorRecovered) EventName() string { return "mirror.recovered" }
func (CommitCreated) EventName() string   { return "commit.created" }
func (BranchCreated) EventName() string   { return "branch.created" }
func (BranchMoved) EventName() string     { return "branch.moved" }
func (BranchDeleted) EventName() string   { return "branch.deleted" }
func (TagCreated) EventName() string      { return "tag.created" }
func (TagRemoved) EventName() string      { return "tag.removed" }
