// Package policy is a queue's rules: what must pass, how changes land, and the limits. It reads and writes them
// as YAML. A policy is kept in the queue's log, never in the tree under test.
package policy

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/interlock-mq/interlock/domain/planner"
	"github.com/interlock-mq/interlock/domain/repo"
)

// Policy has every default filled in, so that a stored one means the same in any later release.
type Policy struct {
	Mode Mode `json:"mode"`
	// Slots bounds the candidates under test at once.
	Slots int `json:"slots"`
	// Strategy applies to items that ask for none. It is among AllowedStrategies.
	Strategy          repo.Strategy   `json:"strategy"`
	AllowedStrategies []repo.Strategy `json:"allowedStrategies"`
	Checks            []Check         `json:"checks"`
	// AllowNoChecks lets a candidate land that no check applies to.
	AllowNoChecks     bool `json:"allowNoChecks"`
	ChecksWhilePaused bool `json:"checksWhilePaused"`
	// AllowBreakGlass lets those who have the permission land a change without its evidence.
	AllowBreakGlass bool `json:"allowBreakGlass,omitempty"`
	// FailureBudget is how often one revision may fail before it is refused.
	FailureBudget int `json:"failureBudget"`
	// PriorityHeadStart is the wait that each step of priority is worth.
	PriorityHeadStart Duration `json:"priorityHeadStart"`
	// BranchGrace is how long a candidate's branch outlives the candidate.
	BranchGrace Duration `json:"branchGrace"`
	// MaxOvertakes bounds how many later items may get ahead of one by priority, emergencies aside.
	MaxOvertakes int `json:"maxOvertakes"`
	// FullRunEvery, unless 0, makes every so many candidates run the checks that their paths do not call for.
	FullRunEvery int `json:"fullRunEvery"`
	// EvidenceMaxAge, unless 0, is how long after its oldest result a candidate that has passed may still land.
	EvidenceMaxAge Duration `json:"evidenceMaxAge"`
	// RedTargetInterval is the longest pause between two tests of a target that is red.
	RedTargetInterval Duration `json:"redTargetInterval"`

	Limits        Limits         `json:"limits"`
	Batches       Batches        `json:"batches"`
	Risk          Risk           `json:"risk"`
	Retries       Retries        `json:"retries"`
	FreezeWindows []FreezeWindow `json:"freezeWindows,omitempty"`
	PostMerge     PostMerge      `json:"postMerge"`
	// Proposals is what is run on a change before it is queued.
	Proposals Proposals `json:"proposals,omitzero"`
	// PullRequests applies to a queue on a forge.
	PullRequests PullRequests `json:"pullRequests"`
	// SigningKey, unless empty, names the secret with the SSH key that signs Interlock's commits.
	SigningKey string `json:"signingKey,omitempty"`
}

// Check is one required check. Either Interlock's runners run its Command, or its Producer reports it.
type Check struct {
	Name     string `json:"name"`
	Command  string `json:"command,omitempty"`
	External bool   `json:"external,omitempty"`
	// Producer is the only actor whose reports count.
	Producer string `json:"producer,omitempty"`
	// Paths are globs. With any, the check is required only of candidates that change a matching path.
	Paths []string `json:"paths,omitempty"`
	// Labels are those that a runner must have to take the check.
	Labels []string `json:"labels,omitempty"`
	// Timeout runs from the check's start. StartTimeout, for an external check, runs from the branch's push.
	Timeout      Duration `json:"timeout"`
	StartTimeout Duration `json:"startTimeout,omitzero"`
	// AcceptSkipped and AcceptNeutral count those reports as a pass.
	AcceptSkipped bool `json:"acceptSkipped,omitempty"`
	AcceptNeutral bool `json:"acceptNeutral,omitempty"`
	// Quarantined checks run and are recorded, but no result of theirs stops a candidate.
	Quarantined bool `json:"quarantined,omitempty"`
	// StartHook is called for each attempt.
	StartHook *Hook `json:"startHook,omitempty"`
	// CancelHook is called for a run that is no longer wanted.
	CancelHook *Hook `json:"cancelHook,omitempty"`
}

// Default is the policy that a file or flags amend. It is not valid until it has a check.
func Default() Policy {
	return Policy{
		Mode: planner.Adaptive, Slots: 4, Strategy: repo.Merge, AllowedStrategies: repo.Strategies(),
		ChecksWhilePaused: true, FailureBudget: 3,
		PriorityHeadStart: Duration(time.Hour), BranchGrace: Duration(time.Hour), PostMerge: PostMerge{BisectRuns: 12},
		MaxOvertakes: 50, RedTargetInterval: Duration(5 * time.Minute), Limits: Limits{Waiting: 10_000},
		Batches: Batches{OnFailure: planner.Split, SplitRuns: 8}, Retries: Retries{Infrastructure: 2, Provider: 1},
		PullRequests: defaultPullRequests(),
	}
}

// Allows reports whether an item may land by strategy.
func (p Policy) Allows(strategy repo.Strategy) bool {
	return slices.Contains(p.AllowedStrategies, strategy)
}

// Required returns the checks that apply to a candidate which differs from the real target at paths.
func (p Policy) Required(paths []string) []Check {
	required := []Check{}
	for _, check := range p.Checks {
		if len(check.Paths) == 0 || slices.ContainsFunc(paths, func(path string) bool { return Covers(check.Paths, path) }) {
			required = append(required, check)
		}
	}
	return required
}

// Gates reports whether any of checks can stop a candidate.
func Gates(checks []Check) bool {
	return slices.ContainsFunc(checks, func(check Check) bool { return !check.Quarantined })
}

// Digest covers only what bears on mergeability, so that tuning a limit or a time-out wastes no test run.
func (p Policy) Digest() string {
	checks := slices.Clone(p.Checks)
	for i := range checks {
		checks[i].Timeout, checks[i].StartTimeout, checks[i].StartHook, checks[i].CancelHook = 0, 0, nil, nil
		checks[i].Paths = slices.Sorted(slices.Values(checks[i].Paths))
	}
	slices.SortFunc(checks, func(a, b Check) int { return strings.Compare(a.Name, b.Name) })
	hash := sha256.New()
	err := json.NewEncoder(hash).Encode(struct {
		Strategy      repo.Strategy   `json:"strategy"`
		Allowed       []repo.Strategy `json:"allowedStrategies"`
		Checks        []Check         `json:"checks,omitempty"`
		AllowNoChecks bool            `json:"allowNoChecks"`
		SigningKey    string          `json:"signingKey,omitempty"`
	}{p.Strategy, slices.Sorted(slices.Values(p.AllowedStrategies)), checks, p.AllowNoChecks, p.SigningKey})
	if err != nil {
		panic("a policy could not be encoded: " + err.Error())
	}
	return hex.EncodeToString(hash.Sum(nil))
}
