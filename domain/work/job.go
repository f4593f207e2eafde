// Package work holds what passes between the server and a runner: a claimed check, and its result.
package work

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/interlock-mq/interlock/domain/repo"
)

// LeaseDuration is how long a claim lasts without being renewed.
const LeaseDuration = 60 * time.Second

// MaxOutputBytes bounds the output that is stored for one run of a check.
const MaxOutputBytes = 4 << 20

// ErrLeaseLost is wrapped when a claim is over: it lapsed, or its candidate is no longer wanted.
var ErrLeaseLost = errors.New("the claim on this check is over")

// Claim names one delivery of one check to one runner.
type Claim struct {
	Tenant string `json:"tenant"`
	Queue  string `json:"queue"`
	Lease  string `json:"lease"`
}

// Job is a claimed check, with all that its command may want to know.
type Job struct {
	Claim
	Check   string        `json:"check"`
	Command string        `json:"command"`
	Timeout time.Duration `json:"timeoutNanoseconds"`
	// Repository is the same for all jobs that can share a clone.
	Repository string `json:"repository"`

	// Candidate is empty for a post-merge check, whose Base is the last green ancestor, or empty when there is none.
	Candidate string `json:"candidate"`
	// Proposal, instead of Candidate, names the change whose head is merged with Base.
	Proposal string        `json:"proposal,omitempty"`
	Attempt  int           `json:"attempt"`
	Branch   string        `json:"branch"`
	Commit   repo.CommitID `json:"commit"`
	// Target is the target branch, and Base its real commit that the whole candidate should be compared with.
	Target string        `json:"target"`
	Base   repo.CommitID `json:"base"`
	// Changes are all that the candidate adds to Base, in order.
	Changes []Change `json:"changes"`

	// Run is nil unless the job is a run of a pipeline, which Check then names.
	Run *Run `json:"run,omitempty"`
}

// Run is what a pipeline's commands may want to know.
type Run struct {
	Number int     `json:"number"`
	Source string  `json:"source"`
	Actor  string  `json:"actor"`
	Ref    string  `json:"ref"`
	Inputs []Value `json:"inputs,omitempty"`
	// Event is the name of the event that started it, if one did, and Envelope is all of that event.
	Event    string          `json:"event,omitempty"`
	Envelope json.RawMessage `json:"envelope,omitempty"`
}

// Value is an input of a run.
type Value struct {
	// Name is the input's name.
	Name string `json:"name"`
	// Value is its value, which may be empty.
	Value string `json:"value"`
}

// Change is one change carried by a Job's candidate.
type Change struct {
	Name     string        `json:"name"`
	Revision repo.CommitID `json:"revision"`
}

// Verdict is how a run ended.
type Verdict string

// The verdicts that a runner gives.
const (
	Passed   Verdict = "PASSED"
	Failed   Verdict = "FAILED"
	TimedOut Verdict = "TIMED_OUT"
	// Errored: the command could not be run, which says nothing about the candidate.
	Errored Verdict = "ERRORED"
)

// Result ends a claim.
type Result struct {
	Verdict Verdict `json:"verdict"`
	// Detail is a short phrase, such as "exit status 2".
	Detail string `json:"detail,omitempty"`
}
