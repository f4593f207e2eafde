package work

import (
	"cmp"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/text"
)

// Limits on what a runner sends.
const (
	MaxSlots = 1000
	// MaxWait is the longest that a poll is held open. Proxies commonly give up after a minute.
	MaxWait = 50 * time.Second
	// MaxHaves bounds the commits that a clone may say it has.
	MaxHaves = 64

	maxRunnerNameBytes = 100
)

// Profile is how a runner describes itself.
type Profile struct {
	// Name tells apart the runners that share a token.
	Name   string   `json:"name"`
	Slots  int      `json:"slots"`
	Labels []string `json:"labels,omitempty"`
}

// Check refuses a profile that is not fit to be shown or matched.
func (p Profile) Check() error {
	if p.Name == "" || p.Slots < 1 || p.Slots > MaxSlots {
		return fault.New(fault.InvalidArgument, "a runner needs a name, and from 1 to %d slots", MaxSlots)
	}
	return cmp.Or(text.CheckLine("a runner's name", p.Name, maxRunnerNameBytes), CheckLabels(p.Labels))
}

// Call is the body of every request that a runner makes. Each path reads the fields that it needs.
type Call struct {
	Runner Profile `json:"runner,omitzero"`
	// Key is chosen anew for each check that is wanted, so that a claim whose answer was lost is found again.
	Key   string `json:"key,omitempty"`
	Queue string `json:"queue,omitempty"`
	Lease string `json:"lease,omitempty"`
	// Candidate, instead of Lease, names the source that a person wants.
	Candidate string `json:"candidate,omitempty"`
	// Have are commits whose whole history the caller's clone has.
	Have   []repo.CommitID `json:"have,omitempty"`
	Offset int64           `json:"offset,omitempty"`
	Output []byte          `json:"output,omitempty"`
	Result Result          `json:"result,omitzero"`
}

// Reply is the answer to a Call. Job is nil when a poll ends without one.
type Reply struct {
	Job *Job `json:"job,omitempty"`
}

// The paths of the protocol. Each takes a POST.
const (
	ClaimPath   = "/runner/claim"
	RenewPath   = "/runner/renew"
	WatchPath   = "/runner/watch"
	OutputPath  = "/runner/output"
	ReportPath  = "/runner/report"
	ReleasePath = "/runner/release"
	// ObjectsPath answers with a git pack, and ExtrasPath with a tar of submodules and LFS files.
	ObjectsPath = "/source/objects"
	ExtrasPath  = "/source/extras"
)
