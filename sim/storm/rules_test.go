package storm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/interlock-mq/interlock/domain/planner"
	"github.com/interlock-mq/interlock/domain/policy"
)

// The checks. Only web has paths, and lint comes and goes with changes of policy.
const (
	unit = "unit"
	web  = "web"
	lint = "lint"
)

// rules are the policy as its author means it. The queue gets only the file, so checkers share no default with it.
type rules struct {
	mode                                     planner.Mode
	slots, candidates, depth, batch, waiting int
	recovery, strategy                       string
	splitRuns, maxOvertakes, fullRunEvery    int
	infrastructure, provider, flake          int
	checksWhilePaused                        bool
	evidenceMaxAge                           time.Duration
	checks, external                         []string
	window                                   window
}

// window is a freeze window. The zero value never opens.
type window struct {
	from, until   time.Time
	allowHotfixes bool
}

const redTargetInterval = 8 * time.Minute

func (s *storm) firstRules(mode planner.Mode) rules {
	r := rules{mode: mode, strategy: "merge", checks: []string{unit}, maxOvertakes: pick(s, 1, 3, 50), checksWhilePaused: s.chance(0.7)}
	if s.chance(0.6) {
		r.checks = append(r.checks, web)
	}
	for _, check := range []string{unit, web, lint} {
		if s.chance(0.4) {
			r.external = append(r.external, check)
		}
	}
	if s.chance(0.3) {
		r.window.from, r.window.allowHotfixes = s.now.Add(s.between(time.Hour, 5*time.Hour)).Truncate(time.Minute), s.chance(0.5)
		r.window.until = r.window.from.Add(s.between(10*time.Minute, 3*time.Hour)).Truncate(time.Minute)
	}
	r.evidenceMaxAge, r.fullRunEvery = pick(s, 0, 0, 45*time.Minute), pick(s, 0, 0, 5)
	return s.retuned(r)
}

// retuned draws all that does not bear on mergeability, but for the mode.
func (s *storm) retuned(r rules) rules {
	r.slots = pick(s, 1, 2, 3, 4, 4, 8)
	r.candidates, r.depth = pick(s, 2*r.slots, 2*r.slots, 1+s.random.IntN(2*r.slots)), pick(s, r.slots, 100, 1+s.random.IntN(r.slots))
	r.batch, r.waiting = pick(s, 1, 2, 5, 8, 8, 100), pick(s, 10_000, 10_000, 3, 12)
	r.recovery, r.splitRuns = pick(s, "split", "split", "serial", "remove-known-bad", "manual"), pick(s, 0, 2, 8)
	r.infrastructure, r.provider, r.flake = s.random.IntN(3), s.random.IntN(3), s.random.IntN(4)
	return r
}

func (s *storm) amended(r rules) rules {
	switch s.random.IntN(4) {
	case 0:
		r.strategy = pick(s, "merge", "squash")
	case 1:
		if others := slices.DeleteFunc(slices.Clone(r.checks), func(check string) bool { return check == lint }); len(others) < len(r.checks) {
			r.checks = others
		} else {
			r.checks = slices.Concat(others, []string{lint})
		}
	case 2:
		r.mode = pick(s, policy.Modes()...)
	default:
		r = s.retuned(r)
	}
	return r
}

// required lists the checks that must pass for some revisions to land together.
func (r rules) required(revisions []*revision) []string {
	touchesWeb := slices.ContainsFunc(revisions, func(r *revision) bool { return r.change.isUnder(web) })
	return slices.DeleteFunc(slices.Clone(r.checks), func(check string) bool { return check == web && !touchesWeb })
}

func (r rules) mostSlots() int {
	if r.mode == planner.Serial {
		return 1
	}
	return r.slots
}

func (r rules) largestBatch() int {
	if r.mode == planner.Serial || r.mode == planner.Speculative {
		return 1
	}
	return r.batch
}

func (w window) isOpen(now time.Time) bool { return !now.Before(w.from) && now.Before(w.until) }

func (r rules) file() string {
	var file strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&file, format+"\n", args...) }
	line("mode: %s\nslots: %d\nstrategy: %s\nfailure_budget: 100", policy.Spell(r.mode), r.slots, r.strategy)
	line("limits: {waiting: %d, candidates: %d, depth: %d, batch_size: %d}", r.waiting, r.candidates, r.depth, r.batch)
	line("batches: {on_failure: %s, split_runs: %d}", r.recovery, r.splitRuns)
	line("retries: {infrastructure: %d, provider: %d, flake: %d}", r.infrastructure, r.provider, r.flake)
	line("max_overtakes: %d\nfull_run_every: %d\nchecks_while_paused: %t", r.maxOvertakes, r.fullRunEvery, r.checksWhilePaused)
	line("evidence_max_age: %s\nred_target_interval: %s\nrisk: {high: [migrations], low: [docs]}", r.evidenceMaxAge, redTargetInterval)
	if w, layout := r.window, "2006-01-02 15:04"; !w.from.IsZero() {
		line("freeze_windows: [{name: release, from: %s, until: %s, time_zone: UTC, allow_hotfixes: %t}]", w.from.Format(layout), w.until.Format(layout), w.allowHotfixes)
	}
	line("checks:")
	for _, check := range r.checks {
		kind := "command: make"
		if slices.Contains(r.external, check) {
			kind = "producer: " + outsideCI
		}
		line("- {name: %s, %s, paths: %s}", check, kind, cmp.Or(map[string]string{web: "[web]"}[check], "[]"))
	}
	return file.String()
}
