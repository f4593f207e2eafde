package policy

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/interlock-mq/interlock/domain/form"
	"github.com/interlock-mq/interlock/domain/planner"
)

// Mode is how a queue chooses what to test.
type Mode = planner.Mode

// Modes lists the modes.
func Modes() []Mode {
	return []Mode{planner.Serial, planner.Speculative, planner.Batched, planner.Hybrid, planner.Adaptive}
}

// Recoveries lists what may follow a failed batch.
func Recoveries() []planner.Recovery {
	return []planner.Recovery{planner.Split, planner.OneByOne, planner.RemoveKnownBad, planner.Manual}
}

// Limits on the settings for planning.
const (
	MaxWaiting   = 20_000
	MaxRetries   = 10
	MaxOvertakes = 1000
	MaxSplitRuns = 1000
)

// What "auto" stands for.
const (
	fixedBatchSize       = 8
	adaptiveBatchSize    = 100
	adaptiveFlakeRetries = 3
)

// Limits bound the work under way. One that is nil follows the mode and the slots.
type Limits struct {
	// Waiting bounds the items in line. Later ones are deferred.
	Waiting int `json:"waiting" yaml:"waiting"`
	// Candidates bounds the current candidates, those that have passed included.
	Candidates *int `json:"candidates,omitempty" yaml:"candidates,omitempty"`
	// Depth bounds how many candidates stand one on another, and BatchSize the changes that each adds.
	Depth     *int `json:"depth,omitempty" yaml:"depth,omitempty"`
	BatchSize *int `json:"batchSize,omitempty" yaml:"batch_size,omitempty"`
}

// Batches says what the modes BATCH and HYBRID do when a batch fails.
type Batches struct {
	OnFailure planner.Recovery `json:"onFailure"`
	// SplitRuns is how many runs may go into splitting one batch before the rest go one by one.
	SplitRuns int `json:"splitRuns"`
}

// Risk sorts changes by the paths that they change.
type Risk struct {
	// High applies when any path matches, and Low when all do.
	High []string `json:"high,omitempty" yaml:"high,omitempty"`
	Low  []string `json:"low,omitempty" yaml:"low,omitempty"`
}

// Retries are the reruns that one check of one candidate may have, by cause.
type Retries struct {
	// Infrastructure is for a check that could not be run, and Provider for one that outside CI never started.
	Infrastructure int `json:"infrastructure" yaml:"infrastructure"`
	Provider       int `json:"provider" yaml:"provider"`
	// Flake is for one that failed, and belongs to the item. When nil, only ADAPTIVE reruns, as often as it sees cause.
	Flake *int `json:"flake,omitempty" yaml:"flake,omitempty"`
}

func orAuto(set *int, auto int) int {
	if set != nil {
		return *set
	}
	return auto
}

// MaxCandidates is Limits.Candidates, resolved.
func (p Policy) MaxCandidates() int { return orAuto(p.Limits.Candidates, 2*p.Slots) }

// Rules resolves the settings for the planner.
func (p Policy) Rules() planner.Rules {
	depth, batchSize, flakeRetries := p.Slots, fixedBatchSize, 0
	if p.Mode == planner.Adaptive {
		depth, batchSize, flakeRetries = MaxSlots, adaptiveBatchSize, adaptiveFlakeRetries
	}
	rules := planner.Rules{
		Mode: p.Mode, Slots: min(p.Slots, p.MaxCandidates()), Depth: orAuto(p.Limits.Depth, depth), BatchSize: orAuto(p.Limits.BatchSize, batchSize),
		Recovery: p.Batches.OnFailure, SplitRuns: p.Batches.SplitRuns, FlakeRetries: orAuto(p.Retries.Flake, flakeRetries),
	}
	if p.IsNative() {
		// The forge's commit is not the candidate's, so nothing can be built on that, or land with it.
		rules.Mode = planner.Serial
	}
	if rules.Mode == planner.Serial {
		rules.Slots, rules.Depth = 1, 1
	}
	if rules.Mode == planner.Serial || p.Mode == planner.Speculative {
		rules.BatchSize = 1
	}
	return rules
}

// NeedsPaths reports whether Of looks at a change's paths.
func (r Risk) NeedsPaths() bool { return len(r.High)+len(r.Low) > 0 }

// Of classes a change. What was asked for, if anything, decides, but never lowers a class that its paths make high.
func (r Risk) Of(paths []string, asked planner.Risk) planner.Risk {
	switch {
	case slices.ContainsFunc(paths, func(path string) bool { return Covers(r.High, path) }):
		return planner.HighRisk
	case asked != "":
		return asked
	case len(paths) > 0 && !slices.ContainsFunc(paths, func(path string) bool { return !Covers(r.Low, path) }):
		return planner.LowRisk
	}
	return planner.NormalRisk
}

func (l *Limits) read(node *yaml.Node) error {
	return form.Mapping(node,
		form.Key("waiting", form.Integer(&l.Waiting)),
		form.Key("candidates", automatic(&l.Candidates)),
		form.Key("depth", automatic(&l.Depth)),
		form.Key("batch_size", automatic(&l.BatchSize)),
	)
}

func (b *Batches) read(node *yaml.Node) error {
	return form.Mapping(node, form.Key("on_failure", enum(&b.OnFailure, Recoveries())), form.Key("split_runs", form.Integer(&b.SplitRuns)))
}

func (r *Risk) read(node *yaml.Node) error {
	err := form.Mapping(node, form.Key("high", form.List(&r.High, pattern)), form.Key("low", form.List(&r.Low, pattern)))
	r.High, r.Low = nilIfEmpty(r.High), nilIfEmpty(r.Low)
	return err
}

func (r *Retries) read(node *yaml.Node) error {
	return form.Mapping(node,
		form.Key("infrastructure", form.Integer(&r.Infrastructure)),
		form.Key("provider", form.Integer(&r.Provider)),
		form.Key("flake", automatic(&r.Flake)),
	)
}

// automatic reads a whole number, or the word auto.
func automatic(into **int) form.Reader {
	return func(node *yaml.Node) error {
		if *into = nil; strings.EqualFold(strings.TrimSpace(node.Value), "auto") {
			return nil
		}
		*into = new(int)
		return form.Integer(*into)(node)
	}
}

// nilIfEmpty gives a list as it reads back from the log, so that a repeated request is seen to change nothing.
func nilIfEmpty[T any](values []T) []T {
	if len(values) == 0 {
		return nil
	}
	return values
}

type batchesFile struct {
	OnFailure string `yaml:"on_failure"`
	SplitRuns int    `yaml:"split_runs"`
}

func (p Policy) validatePlanning() error {
	patterns := slices.Concat(p.Risk.High, p.Risk.Low)
	for _, pattern := range patterns {
		if err := CheckPattern("risk", pattern); err != nil {
			return err
		}
	}
	return cmp.Or(
		inRange("the number of paths under risk", len(patterns), 0, 2*MaxPathsPerCheck),
		inRange("slots", p.Slots, 1, MaxSlots),
		inRange("limits.waiting", p.Limits.Waiting, 1, MaxWaiting),
		inRange("limits.candidates", p.MaxCandidates(), 1, 2*MaxSlots),
		inRange("limits.depth", orAuto(p.Limits.Depth, 1), 1, MaxSlots),
		inRange("limits.batch_size", orAuto(p.Limits.BatchSize, 1), 1, planner.MaxCarried),
		inRange("batches.split_runs", p.Batches.SplitRuns, 0, MaxSplitRuns),
		inRange("retries.infrastructure", p.Retries.Infrastructure, 0, MaxRetries),
		inRange("retries.provider", p.Retries.Provider, 0, MaxRetries),
		inRange("retries.flake", orAuto(p.Retries.Flake, 0), 0, MaxRetries),
		inRange("max_overtakes", p.MaxOvertakes, 1, MaxOvertakes),
		inRange("full_run_every", p.FullRunEvery, 0, 1_000_000),
	)
}
