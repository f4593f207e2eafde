package browser_test

import (
	"testing"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/internal/browsertest"
)

// drawn writes the railway as each carriage's changes, with those behind it in brackets.
const drawn = `(function draw(run) {
	return [...run.querySelectorAll(":scope > .branches > .run")].map((next) =>
		next.querySelector(".load .change").innerText + (draw(next) && "(" + draw(next) + ")")).join(" ")
})(document.querySelector(".railway > .run"))`

func TestTheRailwayCouplesEachCandidateBehindItsParent(t *testing.T) {
	s := newSite(t)
	s.createQueue(client.PolicyInput{File: new("{mode: speculative, slots: 4}"), Checks: []client.CheckInput{outsideCI}})
	for _, branch := range []string{"a", "b", "c", "urgent"} {
		s.push(branch, "Change "+branch)
	}
	s.enqueue("a", "b", "c")
	s.signIn("/queues/app", s.token)
	s.Await(drawn+" === %s", "a(b(c))")

	s.report("a", client.ReportedStatusPassed)
	s.Await(drawn+" === %s", "b(c)")
	s.Sees("#line tbody tr", "b")
	s.Await(`document.querySelector("#line [data-label='Lands in'] time")`)

	must(s.api.Enqueue(t.Context(), client.EnqueueInput{Queue: "app", Changes: []string{"urgent"}, Priority: new(client.PriorityEmergency)}))(t)
	s.Sees(".carriage", "Hotfix", "urgent")

	// Shapes that the planner makes only by chance: a candidate that has outlived its parent, and branches at two depths.
	const layOut = `import(new URL("../dashboard/parts/track.js", location.href)).then(({layTrack}) => {
		const candidate = (attempt, purpose, changes, inherited) => ({
			id: changes, attempt, purpose, commit: changes, parentId: changes.slice(0, inherited),
			steps: [...changes].map((change, i) => ({change, commit: changes.slice(0, i + 1), inherited: i < inherited, landedSince: change === "z"})),
		});
		const draw = (runs) => runs.map(({steps, behind}) => steps.map(({change}) => change).join("") + (behind.length ? "(" + draw(behind) + ")" : "")).join(" ");
		window.laidOut = draw(layTrack([
			candidate(1, "PROBE", "zx", 1), candidate(2, "BATCH", "zab", 1), candidate(3, "HEDGE", "zabd", 3), candidate(4, "TRAIN", "zabcd", 4),
		]));
	})`
	s.Await(layOut)
	s.Await("window.laidOut")
	if got, want := browsertest.Evaluate[string](s.Browser, "laidOut"), "ab(cd d) x"; got != want {
		t.Errorf("got the track %q, want %q", got, want)
	}
}
