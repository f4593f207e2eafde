// Package sim compares ways of scheduling a merge queue on a virtual clock: Interlock's own queue, the rules that its
// peers publish, and an oracle.
package sim

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/sourcegraph/conc/pool"

	"github.com/interlock-mq/interlock/domain/planner"
)

// MaxSeeds bounds the draws of each workload.
const MaxSeeds = 1000

// Figures are a policy's medians over the seeds. Waits are minutes from a change's first arrival to its landing.
type Figures struct {
	P50                   float64 `json:"p50"`
	P95                   float64 `json:"p95"`
	CIMinutesPerChange    float64 `json:"ciMinutesPerChange"`
	WronglyEjectedPercent float64 `json:"wronglyEjectedPercent"`
}

// Result is how one policy did on one workload.
type Result struct {
	Workload, Policy string
	// Figures is nil if it could not keep up under some seed.
	Figures *Figures
}

// A contender is one way to schedule.
type contender interface {
	start(*world) (scheduler, error)
}

// Policy is judged by the best of its contenders.
type Policy struct {
	Name string
	// Extra policies are simulated only on request.
	Extra      bool
	contenders func(Workload) []contender
}

func only(c contender) func(Workload) []contender {
	return func(Workload) []contender { return []contender{c} }
}

// Policies lists them all.
func Policies() []Policy {
	return []Policy{
		{"serial", false, only(rule{slots: 1, window: 1})},
		{"train", false, func(w Workload) []contender { return []contender{rule{window: w.Slots}} }},
		{"zuul", false, only(rule{window: 20, elastic: true})},
		{"bors", false, only(rule{slots: 1, window: 1, batch: unbounded})},
		{"tuned", false, tunings},
		{"speculative", true, only(mode(planner.Speculative))},
		{"batch", true, only(mode(planner.Batched))},
		{"adaptive", false, only(mode(planner.Adaptive))},
		{"oracle", false, only(rule{clairvoyant: true, optimistic: true, batch: unbounded})},
	}
}

// PolicyNames goes with Policies.
func PolicyNames() (names []string) {
	for _, policy := range Policies() {
		names = append(names, policy.Name)
	}
	return names
}

// ChoosePolicies returns those that are named, or with no names all but the extra ones.
func ChoosePolicies(names []string) ([]Policy, error) {
	for _, name := range names {
		if !slices.Contains(PolicyNames(), name) {
			return nil, unknown("there is no policy", name, PolicyNames())
		}
	}
	return slices.DeleteFunc(Policies(), func(p Policy) bool { return !slices.Contains(names, p.Name) && (len(names) > 0 || p.Extra) }), nil
}

// Compare simulates every policy on one workload, under the seeds from 1 up. The same call gives the same results.
func Compare(ctx context.Context, workload Workload, policies []Policy, seeds int) (results []Result, err error) {
	for _, policy := range policies {
		result := Result{Workload: workload.Name, Policy: policy.Name}
		for _, c := range policy.contenders(workload) {
			figures, err := measure(ctx, workload, c, seeds)
			if err != nil {
				return nil, fmt.Errorf("simulate %s under %s: %w", workload.Name, policy.Name, err)
			}
			if figures != nil && (result.Figures == nil || figures.P95 < result.Figures.P95) {
				result.Figures = figures
			}
		}
		results = append(results, result)
	}
	return results, nil
}

func measure(ctx context.Context, workload Workload, c contender, seeds int) (*Figures, error) {
	draws := make([]*Figures, seeds)
	var overwhelmed atomic.Bool
	workers := pool.New().WithMaxGoroutines(runtime.GOMAXPROCS(0)).WithContext(ctx).WithCancelOnError().WithFirstError()
	for i := range draws {
		workers.Go(func(ctx context.Context) (err error) {
			if overwhelmed.Load() {
				return nil
			}
			if draws[i], err = simulate(ctx, workload, c, i+1); err != nil {
				return fmt.Errorf("seed %d: %w", i+1, err)
			}
			if draws[i] == nil {
				overwhelmed.Store(true)
			}
			return nil
		})
	}
	if err := workers.Wait(); err != nil || overwhelmed.Load() {
		return nil, err
	}
	median := func(of func(*Figures) float64) float64 {
		values := make([]float64, seeds)
		for i, draw := range draws {
			values[i] = of(draw)
		}
		slices.Sort(values)
		return math.Round(500*(values[(seeds-1)/2]+values[seeds/2])) / 1000
	}
	return &Figures{
		median(func(f *Figures) float64 { return f.P50 }),
		median(func(f *Figures) float64 { return f.P95 }),
		median(func(f *Figures) float64 { return f.CIMinutesPerChange }),
		median(func(f *Figures) float64 { return f.WronglyEjectedPercent }),
	}, nil
}

func simulate(ctx context.Context, workload Workload, c contender, seed int) (*Figures, error) {
	w := newWorld(workload, seed)
	s, err := c.start(w)
	if err != nil {
		return nil, err
	}
	return w.play(ctx, s)
}
