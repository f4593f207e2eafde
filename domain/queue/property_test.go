package queue_test

import (
	"flag"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/queue"
)

// TestMain fixes the seed. Search further with, say: go test -run Random -rapid.seed=0 -rapid.checks=10000
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "200", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// A move is lines for the world. $b is one branch throughout, and $o any. A word with bars is any of its parts.
var (
	progress = []string{
		"add $b", "push $b; add $b", "build", "test", "land", "build; test", "build; test; land", "send; resolve", "wait 20s; resolve",
		"resume; add $b", "close-incident reason=checked; resume; add $b",
	}
	stacking = []string{
		"push $b; add $b", "push $b on=$o; add $b", "push $b on=$o with=$o; add $b", "push $b on=$o", "force-push $b; add $b",
		"point $b at=$o; add $b", "add $b $o", "push $b; add $b after=$o", "add $b priority=high|priority=emergency strategy=squash|strategy=",
		"remove $b", "remove $b; add $b", "retry $b", "hold $b", "release $b", "build; test failed", "build; test; submit", "send lost|refused; resolve",
		"push $b on=$o; add $b priority=emergency; build; test; submit; add a b c d; send refused; resolve",
		"force-push $b; add $b strategy=squash; point twin at=$b; add twin strategy=merge",
		"push $b file=shared|file=broken|file=docs/page; add $b", "prioritize $b normal|high",
	}
	checking = []string{
		"build; claim", "finish passed|passed|failed|errored|timed-out lease=|lease=L1|lease=L2", "build; claim; abandon",
		"build; test failed|errored; retry $b", "build; report passed|passed|running|failed|skipped|neutral job=|job=x|job=y ref=|ref=none; land",
		"build; report running job=x; report running job=y; report passed job=x; land", "report passed run=1|run=2|run=3 ref=|ref=none; land",
		"build; report passed commit=$b; land", "wait 1s|11m|2h", "build; discard; build; report passed run=previous ref=|ref=none; land",
		"force-push $b; add $b priority=emergency strategy=fast-forward; discard; build; report passed commit=$b; land",
		"build; test; policy strategy=merge|strategy=squash|strategy=fast-forward|external=ci|check=lint|remove=lint|slots=2; land", "policy-file",
	}
	pushing = []string{
		"build; test; submit; send lost|delayed|delayed|unanswered|refused|lying", "wait 20s; resolve; send lost|delayed", "arrive", "crash",
		"wait 20s; resolve; send lost; wait 20s; resolve; send lost; wait 20s; resolve; send lost; wait 20s; resolve",
		"remote keeps-permits; build; test; land lost; wait 1s; resolve; send delayed; remote with-permits; resolve; arrive",
		"build; test; land delayed; arrive", "build; test; submit", "resolve", "send; resolve wrong-tree", "remote without-permits|keeps-permits|with-permits", "bypass", "rewind",
		"live one|two|far@west", "build; test; submit; send delayed; live one|two; resolve; remove $b; arrive", "plan; record; live one|two",
		"authority one far@west site=west|site=default reason=why",
		"remove|hold|release $b", "pause|freeze|drain|resume",
	}
	racing = []string{
		"look", "observe late", "build; test; push|hold|remove $b; submit late", "observe", "plan", "record", "publish", "delete|push $b",
		"build missing|corrupt|refusal=denied", "add $b; merge-by-hand $b", "bypass file=shared", "trouble detail=|detail=down", "wait 2h; sweep",
		"credential deploy", "build; test; pause|bypass; land",
	}
	planning = []string{
		"add a b c d; fill", "fill", "fill", "fill; test; land", "test run=2|run=3|run=4|run=5|run=6|run=7", "fill; test failed|errored run=1|run=2|run=3|run=4|run=5",
		"push $b file=broken|file=left|file=right|file=shared|file=docs/page; add $b; fill", "push $b; add $b risk=high|risk=low; fill",
		"push $b on=$o; add $b; fill", "push $b; add $b priority=emergency; fill", "pause hotfixes", "resume", "override $b test|ci reason=why; fill",
		"outage; add a b c d; fill; test; fill; test; fill; test; fill; test; fill; test; fill; test; wait 6m", "outage over", "wait 1m|6m|7h",
		"bypass file=broken; add a b c d; fill; test; fill; test; fill; test; fill; test", "push $b file=mended; add $b; fill; test; land",
		"policy mode=serial|mode=speculative|mode=batch|mode=hybrid|mode=adaptive", "policy quarantine=ci|quarantine=test|unquarantine=ci|slots=1|slots=3",
		"fill; test; submit; remove|hold $b; send refused|lost; resolve", "plan; test; record", "fill refusal=denied",
		"policy glass=on; add $b; break-glass $b reason=why; build; land", "policy glass=on; add $b; pause|resume; break-glass $b reason=why",
		"policy glass=on; add $b; fill; break-glass $b reason=why; build; submit; freeze|hold|remove $b; send refused|lost; resolve", "policy glass=off",
	}
	validating = []string{
		"enable", "enable; validate", "bypass; bypass; disable", "capture", "enable|disable late as=ops|as=other", "capture; bypass; observe; disable late",
		"bypass; capture; bypass; observe; validate; disable late", "rewind; bypass; observe; validate; restart reason=meant", "restart reason=meant",
		"validate; rewind; bypass; observe; start; restart reason=meant", "bypass file=regression|file=cure|file=other; observe", "validate", "validate",
		"push $b; push $b file=regression|file=other; push $b; add $b strategy=rebase|strategy=merge; build; test; land", "start", "start; claim",
		"enable; validate; bypass; bypass file=regression; bypass; observe; validate", "bypass file=cure; observe; validate", "bisect", "advance",
		"start; judge passed|failed|errored|timed-out", "start missing|refusal=denied", "advance refusal=denied", "cancel", "rerun m0|m1|m2|t1|main",
		"pause|freeze|drain|resume", "drain; bypass; observe; disable|enable", "policy remove-post=smoke; start; policy post=smoke", "wait 11m",
		"start; tell passed|running|failed|skipped",
	}
	proposing = []string{
		"notice", "push $b; notice", "push $b; notice; prepare", "list", "notice late", "prepare", "prepare; claim", "vet", "vet", "add $b; vet",
		"prepare; claim; finish passed|failed|errored", "abandon", "ready|unready|recheck|retry $b", "point $b at=$o; notice; prepare; claim",
		"delete $b; notice", "push $b file=shared; bypass file=shared; observe; notice; prepare", "wait 169h", "policy-file",
	}
)

var policyFiles = []string{
	"checks: [{name: test, command: make}]",
	"checks: [{name: ci, producer: ci}]\nstrategy: squash",
	"checks: [{name: ci, producer: ci, accept_skipped: true}]\nstrategy: fast-forward\nchecks_while_paused: false",
	"checks: [{name: test, command: make}, {name: ci, producer: ci, paths: [docs, a.txt]}]\nallowed_strategies: [merge]\nfailure_budget: 1",
	"checks: [{name: ci, producer: ci, paths: [a.txt, b.txt]}]\npriority_head_start: 0s",
	"allow_no_checks: true",
}

var planningSections = []string{
	"mode: serial\nretries: {infrastructure: 0, provider: 0}",
	"mode: serial\nretries: {flake: 1}\nevidence_max_age: 1m",
	"mode: speculative\nlimits: {waiting: 3}\nfull_run_every: 2",
	"mode: speculative\nslots: 2\nretries: {flake: 1}\nfreeze_windows: [{name: night, from: '00:05', until: '00:20', time_zone: UTC, allow_hotfixes: true}]",
	"mode: batch\nlimits: {batch_size: 3}\nbatches: {split_runs: 1}",
	"mode: batch\nslots: 2\nbatches: {on_failure: manual}",
	"mode: batch\nbatches: {on_failure: remove-known-bad}\nlimits: {candidates: 2}",
	"mode: hybrid\nrisk: {high: shared, low: [a.txt, b.txt, docs]}\nbatches: {on_failure: serial}",
	"mode: adaptive",
	"mode: adaptive\nslots: 2\nlimits: {waiting: 2}\nrisk: {high: shared}\nfull_run_every: 3",
	"mode: adaptive\nslots: 1\nretries: {flake: 0}\nevidence_max_age: 5m",
}

var postMergeSections = []string{
	"post_merge: {checks: [{name: smoke, command: make smoke}], verified_branch: verified}",
	"post_merge: {checks: [{name: smoke, command: make smoke}, {name: soak, producer: ci}], bisect_runs: 2}",
	"post_merge: {checks: [{name: test, command: make}, {name: ci, producer: ci}], reuse_candidate_evidence: true}",
	"",
}

var proposalSections = []string{
	"", "", "",
	"proposals: {branches: ['*'], checks: [{name: lint, command: make lint}]}",
	"proposals: {branches: [a, b], required: true, checks: [{name: lint, command: make lint}, {name: test, command: make, paths: a.txt}]}",
}

// pick chooses evenly, where rapid's own sampling favours the first few.
func pick[T any](t *rapid.T, choices ...T) T {
	octet := rapid.Custom(func(t *rapid.T) (n int) {
		for range 8 {
			if n *= 2; rapid.Bool().Draw(t, "bit") {
				n++
			}
		}
		return n
	})
	return choices[octet.Draw(t, "choice")*len(choices)/256]
}

func drawMove(t *rapid.T, moves []string) []string {
	branches := []string{"a", "b", "c", "d"}
	fields := strings.Fields(strings.NewReplacer("$b", pick(t, branches...), ";", " ;").Replace(pick(t, moves...)))
	for i, field := range fields {
		if strings.Contains(field, "$o") {
			fields[i] = strings.Replace(field, "$o", pick(t, branches...), 1)
		} else if strings.Contains(field, "|") {
			fields[i] = pick(t, strings.Split(field, "|")...)
		}
	}
	return strings.Split(strings.Join(fields, " "), " ; ")
}

// playRandomHistory returns its log, having checked every rule along the way.
func playRandomHistory(t *rapid.T) []event.Event {
	w := newWorld(t)
	var story []string
	defer func() { t.Logf("the story:\n%s", strings.Join(story, "\n")) }()
	play := func(written string) {
		l := parseLine(written)
		if verb, hasFile := strings.CutSuffix(l.verb, "-file"); hasFile {
			l.verb, l.file = verb, pick(t, policyFiles...)+"\n"+pick(t, planningSections...)+"\n"+pick(t, postMergeSections...)+"\n"+pick(t, proposalSections...)
		}
		story = append(story, strings.TrimSpace(l.verb+" "+strings.Join(strings.Fields(written)[1:], " ")+"\n"+l.file))
		w.perform(l)
		story = append(story, "----\n"+w.output())
	}
	play("create-file")
	play("remote " + pick(t, "with-permits", "without-permits", "keeps-permits"))
	play("add a b")
	// Each history dwells on one theme, so that its rarer moves meet each other.
	themes := [][]string{stacking, checking, pushing, racing, planning, planning, validating, proposing}
	theme := pick(t, themes...)
	kinds := append([][]string{progress, progress, progress, theme, theme, theme, theme, theme}, themes...)
	moves := rapid.Custom(func(t *rapid.T) []string { return drawMove(t, pick(t, kinds...)) })
	for _, move := range rapid.SliceOfN(moves, 25, 60).Draw(t, "moves") {
		for _, written := range move {
			play(written)
		}
	}
	w.checkComesToRest(play)
	checkReplay(t, w.log, w.state)
	return w.log
}

// FuzzCommands lets the fuzzer choose the moves.
func FuzzCommands(f *testing.F) {
	for seed := range byte(3) {
		choices := make([]byte, 1<<17)
		_, _ = rand.NewChaCha8([32]byte{seed}).Read(choices)
		f.Add(choices)
	}
	f.Fuzz(rapid.MakeFuzz(func(t *rapid.T) { playRandomHistory(t) }))
}

func TestRandomHistoriesKeepEveryRule(t *testing.T) {
	reached := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		for _, e := range playRandomHistory(t) {
			reached[e.Payload.EventName()]++
		}
	})
	t.Logf("events reached: %v", reached)
	// These histories are on a plain remote, and are never restored.
	unreached := []string{
		"item.retired", "queue.archived", "pull_request.instructed", "item.assessed", "pull_request.concluded", "protection.observed",
		"protection.drifted", "forge.failed", "forge.recovered", "check.requested", "check.queued", "candidate.runs_ended",
		"queue.restored", "landing.recognized", "queue.reconciled",
	}
	for _, name := range queue.Events.Names() {
		if reached[name] == 0 && !slices.Contains(unreached, name) && !t.Failed() {
			t.Errorf("no history reached %s", name)
		}
	}
}

// checkComesToRest stops the faults. AtRest must be true neither too early nor too late.
func (w *world) checkComesToRest(play func(string)) {
	play("outage over")
	play("live one far@west")
	play("arrive")
	play("run")
	// Time alone may end a freeze window, or age evidence.
	events, timed := len(w.log), len(w.state.Policy.FreezeWindows) > 0 || w.state.Policy.EvidenceMaxAge > 0
	if w.round(); len(w.log) > events && !timed {
		w.t.Fatalf("the queue was at rest, and then: %s", w.output())
	}
	play("close-incident reason=checked")
	play("resume")
	play("run")
	for tries := 0; w.state.Line.Len() > 0 && tries < 5; tries++ {
		if w.state.Alarm != nil {
			play("bypass file=mended")
		}
		play("wait 20m")
		play("run")
	}
	for id, item := range w.state.Items.All() {
		if !item.State.IsSetAside() || item.Reason == "" || item.Detail == "" {
			w.t.Fatalf("%s rests as %s, for the reason %q", id, item.State, item.Reason)
		}
		if item.Reason == queue.DependencyBlocked && len(item.Dependencies) == 0 || item.Reason == queue.ManualHold && item.Hold == nil {
			w.t.Fatalf("%s is blocked by nothing", id)
		}
	}
	if w.state.Head != w.remote.head() {
		w.t.Fatalf("the queue rests at %s, and the target at %s", w.state.Head, w.remote.head())
	}
	play("policy post=smoke")
	play("validate")
	w.audit.checkNothingIsOwed()
}
