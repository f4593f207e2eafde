package projections

import (
	"crypto/sha1"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/planner"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
)

// story drives a queue with one external check, on a clock that moves only when told, so that figures can be worked out by hand.
type story struct {
	t        *testing.T
	state    queue.State
	start    time.Time
	minute   int
	occurred []occurrence
	trees    map[repo.CommitID]repo.TreeID
}

func newStory(t *testing.T, file string) *story {
	rules, err := policy.Default().Amend(policy.Amendment{File: &file, Checks: []policy.Check{{Name: "ci", External: true}}}, "ci")
	must(t, err)
	s := &story{t: t, trees: map[repo.CommitID]repo.TreeID{}, start: time.Date(2030, time.March, 1, 0, 0, 0, 0, time.UTC)}
	s.decide(queue.Create{Definition: queue.Created{
		ID: "id", Name: "app", Head: commitOf("root"), Policy: rules, PolicyDigest: rules.Digest(), Remote: repo.Remote{Tenant: tenant, URL: "/app.git", Target: "main"},
	}})
	return s
}

func commitOf(content string) repo.CommitID {
	return repo.CommitID(fmt.Sprintf("%x", sha1.Sum([]byte(content))))
}

func (s *story) at(minute int) *story {
	s.minute = minute
	return s
}

func (s *story) decide(command queue.Command) {
	s.t.Helper()
	stamp := event.Stamp{Actor: "ci", At: s.start.Add(time.Duration(s.minute) * time.Minute)}
	payloads, err := queue.Decide(s.state, stamp, command)
	if err != nil || len(payloads) == 0 {
		s.t.Fatalf("%T led to no event: %v", command, err)
	}
	for _, payload := range payloads {
		e := event.Event{Stamp: stamp, Payload: payload}
		s.state = queue.Fold(s.state, e)
		activity.changed(step{Event: e, state: &s.state}, func(occurred []occurrence) { s.occurred = append(s.occurred, occurred...) })
	}
}

func (s *story) add(names ...string) {
	for _, name := range names {
		change := repo.Change{Name: name, Revision: commitOf(name), Commits: []repo.CommitID{commitOf(name)}}
		s.decide(queue.Enqueue{Changes: []queue.Applicant{{NewID: queue.ItemID(name), Change: change}}})
	}
}

// build starts all the runs that are due.
func (s *story) build() {
	for plan, due := s.state.NextBuild(); due; plan, due = s.state.NextBuild() {
		report, err := s.state.Follow(plan, func(recipe repo.Recipe) (built repo.Build, _ error) {
			for _, step := range recipe.Steps {
				tree := repo.TreeID(commitOf(fmt.Sprint(s.trees[recipe.Onto], step.Revision)))
				recipe.Onto = commitOf(fmt.Sprint(recipe.Onto, step.Revision, step.At))
				s.trees[recipe.Onto] = tree
				built.Steps, built.Paths = append(built.Steps, repo.Step{Commit: recipe.Onto, Tree: tree}), append(built.Paths, step.Change)
			}
			return built, nil
		})
		must(s.t, err)
		s.decide(report)
	}
	s.publish()
}

func (s *story) publish() {
	for c, due := s.state.NextPublication(); due; c, due = s.state.NextPublication() {
		s.decide(queue.RecordPublication{Candidate: c.ID, Publication: c.Publication(), Published: repo.Published{Permitted: true}})
	}
}

// report is on the candidate that ends in a change.
func (s *story) report(last string, status queue.CheckStatus) {
	s.t.Helper()
	c := s.state.Candidates[slices.IndexFunc(s.state.Candidates, func(c *queue.Candidate) bool { return c.Steps[len(c.Steps)-1].Change == last })]
	s.decide(queue.Report{Commit: string(c.Commit), Branch: c.Publication().Branch, Check: "ci", Status: status})
	s.publish()
}

func (s *story) land() {
	s.t.Helper()
	c, _, _ := s.state.NextLanding()
	s.decide(queue.Submit{ID: string(c.ID), Candidate: c.ID, Attempt: c.Attempt, PolicyVersion: s.state.PolicyVersion, Observation: queue.Observation{Known: s.state.Head, Head: s.state.Head}})
	s.decide(queue.Resolve{Submission: string(c.ID), Inspection: repo.Inspection{Head: c.Commit, Landed: true, Tree: c.Tree}})
}

// count covers the first two hours, in two buckets.
func (s *story) count() *Analytics {
	counted := newCounter(s.start, s.start.Add(2*time.Hour), time.Hour)
	for _, occurred := range s.occurred {
		counted.add(occurred)
	}
	return counted.analytics()
}

func TestTheFiguresOfATrain(t *testing.T) {
	s := newStory(t, "mode: speculative\nslots: 3\nretries: {flake: 1}")
	s.at(0).add("a", "b", "c")
	s.build()
	// a flakes and passes after 20 minutes. b has passed after 10, and lands with it.
	s.at(10).report("a", queue.CheckFailed)
	s.report("b", queue.CheckPassed)
	s.at(20).report("a", queue.CheckPassed)
	s.land()
	// c has run for 25 minutes when the target is moved.
	s.at(25).decide(queue.Observe{Observation: queue.Observation{Known: s.state.Head, Head: commitOf("direct")}})
	s.at(30).add("d")
	s.build()
	// c fails twice in 20 minutes, which are wasted on d.
	s.at(40).report("c", queue.CheckFailed)
	s.at(50).report("c", queue.CheckFailed)
	s.build()
	// d cannot be run after 5 minutes, and passes after 15 more.
	s.at(55).report("d", queue.CheckErrored)
	s.at(70).report("d", queue.CheckPassed)
	s.land()
	s.at(75).add("held")
	s.decide(queue.Hold{Item: "held"})
	s.at(120).decide(queue.Observe{Observation: queue.Observation{Known: s.state.Head, Head: commitOf("too late")}})

	got, hour := s.count(), s.start.Add(time.Hour)
	wantSame(t, "the totals", got.Totals, Figures{
		Since: s.start, Until: hour.Add(time.Hour), Landed: 3, Landings: 2, Ejected: 1, Runs: 6, Bypasses: 1,
		// The waits are 20, 20 and 40 minutes.
		MedianWaitSeconds: new(20 * 60.0), P95WaitSeconds: new(38 * 60.0), LandedPerDay: 36, LandedPerRun: new(0.5), LandedPerLanding: new(1.5),
		CISeconds: (20 + 10 + 25 + 20 + 20 + 20) * 60, WastedCISeconds: (25 + 20) * 60, WastedShare: new(45.0 / 115), BypassRate: new(1.0 / 3),
	})
	wantSame(t, "the second bucket", got.Buckets[1:], []Figures{{
		Since: hour, Until: hour.Add(time.Hour), Landed: 1, Landings: 1, Runs: 1, MedianWaitSeconds: new(40 * 60.0), P95WaitSeconds: new(40 * 60.0),
		LandedPerDay: 24, LandedPerRun: new(1.0), LandedPerLanding: new(1.0), CISeconds: 20 * 60, WastedShare: new(0.0), BypassRate: new(0.0),
	}})
	wantSame(t, "the failures", got.FailureCauses, []FailureCause{{queue.RequiredCheckFailed, 1}})
	wantSame(t, "the waste", got.WasteCauses, []WasteCause{{queue.TargetChanged, 1, 25 * 60}, {queue.RequiredCheckFailed, 1, 20 * 60}})
	wantSame(t, "the checks", got.Checks, []CheckFigures{{Name: "ci", Runs: 4, Reruns: 3, Deterministic: 1, SuspectedFlaky: 1, Infrastructure: 1, CISeconds: 115 * 60}})
}

func TestAFailureIsSuspectedFlakyOnceARetryPassesOnTheSameTree(t *testing.T) {
	s := newStory(t, "mode: serial")
	s.at(0).add("a")
	s.build()
	s.at(10).report("a", queue.CheckFailed)
	wantSame(t, "the checks", s.count().Checks, []CheckFigures{{Name: "ci", Runs: 1, Deterministic: 1, CISeconds: 600}})
	s.at(30).decide(queue.Retry{Item: "a", Change: s.state.Item("a").Change})
	s.build()
	s.at(40).report("a", queue.CheckPassed)
	s.land()
	wantSame(t, "the checks", s.count().Checks, []CheckFigures{{Name: "ci", Runs: 2, SuspectedFlaky: 1, CISeconds: 1200}})
	wantSame(t, "the wait, from the first admission", s.count().Totals.MedianWaitSeconds, 40*60)
}

func TestAFailureIsSuspectedFlakyOnceAllItsChangesLandInOtherTrees(t *testing.T) {
	s := newStory(t, "mode: batch\nslots: 1")
	s.at(0).add("a", "b")
	s.build()
	s.at(10).report("b", queue.CheckFailed)
	s.build()
	s.at(20).report("a", queue.CheckPassed)
	s.land()
	wantSame(t, "the checks while b is in doubt", s.count().Checks, []CheckFigures{{Name: "ci", Runs: 2, Deterministic: 1, CISeconds: 1200}})
	overtaking := repo.Change{Name: "c", Revision: commitOf("c"), Commits: []repo.CommitID{commitOf("c")}}
	s.decide(queue.Enqueue{Changes: []queue.Applicant{{NewID: "c", Change: overtaking}}, Priority: queue.ReleaseCritical})
	for _, next := range []string{"c", "b"} {
		s.build()
		s.at(s.minute+10).report(next, queue.CheckPassed)
		s.land()
	}
	wantSame(t, "the checks", s.count().Checks, []CheckFigures{{Name: "ci", Runs: 4, SuspectedFlaky: 1, CISeconds: 2400}})
}

func TestFailuresOnARedTargetAreNoFlakesWhenTheirChangesLand(t *testing.T) {
	failed, passed := []checkOccurrence{{Name: "ci", NotPassed: true, Diagnosis: queue.Deterministic}}, []checkOccurrence{{Name: "ci"}}
	for name, c := range map[string]struct {
		between occurrence
		landing []checkOccurrence
		want    []string
	}{
		"nothing between":   {occurrence{}, passed, []string{"ci"}},
		"the target passes": {occurrence{Bare: true, Checks: passed}, passed, []string{"ci"}},
		"the target fails":  {occurrence{Bare: true, Checks: failed}, passed, nil},
		"a bypass":          {occurrence{Bypassed: true}, passed, nil},
		"an override":       {occurrence{}, []checkOccurrence{{Name: "ci", Stopped: true}}, nil},
	} {
		finder := newFlakeFinder()
		finder.find(occurrence{Content: "before", Changes: []planner.ID{1}, Checks: failed})
		finder.find(c.between)
		wantSame(t, name, finder.find(occurrence{Content: "after", Changes: []planner.ID{1}, Checks: c.landing, WaitsMillis: []int64{1}}), c.want)
	}
}

func TestAQueueThatDidNothingHasNoRatios(t *testing.T) {
	s := newStory(t, "mode: serial")
	wantSame(t, "the totals", s.count().Totals, Figures{Since: s.start, Until: s.start.Add(2 * time.Hour)})
}

func TestAMoveThatARestoreFindsIsNoBypass(t *testing.T) {
	s := newStory(t, "")
	for _, unrecorded := range []bool{false, true} {
		s.occurred = append(s.occurred, occurrences(step{Event: event.Event{Payload: queue.TargetBypassed{Unrecorded: unrecorded}}})...)
	}
	for i := range s.occurred {
		s.occurred[i].AtMicros = s.start.UnixMicro()
	}
	wantSame(t, "the bypasses", s.count().Totals.Bypasses, 1)
}
