package repository_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/repository"
	"github.com/interlock-mq/interlock/domain/work"
	"github.com/interlock-mq/interlock/internal/queuetest"
)

type files = map[string]string

const (
	everyCommit = "commands: make"
	hourly      = "schedule: {cron: 0 * * * *, time_zone: UTC}\ncommands: make"
	admin       = queuetest.Operator
)

func withPipelines(t *testing.T, pipelines files) *queuetest.Repository {
	r := newRepository(t)
	r.Look()
	r.Define("main", pipelines)
	return r
}

// started words the runs that some events request, as queue/pipeline:event.
func started(events []event.Payload) string {
	var runs []string
	for _, payload := range events {
		if run, is := payload.(repository.RunRequested); is {
			runs = append(runs, run.Queue+"/"+run.Pipeline+":"+run.Trigger.Event)
		}
	}
	return strings.Join(runs, " ")
}

func push(r *queuetest.Repository, ref string) []event.Payload {
	r.Push(ref)
	return r.Look()
}

func count(r *queuetest.Repository, state repository.RunState) (n int) {
	for _, run := range r.State.Runs.All() {
		if run.State == state {
			n++
		}
	}
	return n
}

func refusal(r *queuetest.Repository, command repository.Command) fault.Code {
	if _, err := r.Try(admin, "try", command); err != nil {
		return fault.CodeOf(err)
	}
	return ""
}

func TestAnEventStartsThePipelinesThatListenForIt(t *testing.T) {
	r := withPipelines(t, files{
		"a": everyCommit, "b": "branches: [topic/*]\n" + everyCommit, "c": "on: branch\n" + everyCommit, "d": "on: tag.created\ntags: v*\n" + everyCommit, "e": "{",
	})
	equal(t, "the target", started(push(r, trunk)), "main/c:branch.moved main/a:commit.created")
	equal(t, "a topic", started(push(r, "refs/heads/topic/x")), "main/c:branch.created main/b:commit.created")
	equal(t, "a release", started(push(r, "refs/tags/v1")), "main/d:tag.created")
	equal(t, "another tag", started(push(r, "refs/tags/mark")), "")

	r.Push(trunk)
	skipping := r.Sight()
	skipping.Moves[0].Arrivals[0].SkipsCI = true
	equal(t, "a commit that skips CI", started(r.Do(access.SystemActor, "look", skipping)), "main/c:branch.moved")
	delete(r.Tips, "refs/heads/topic/x")
	r.Look()
	equal(t, "what a deletion runs on", r.State.Touched.Commit, r.Tips[trunk])
}

func TestTargetsThatShareAPipelineRunItOnce(t *testing.T) {
	shared := files{"release": "on: [tag, branch.moved]\n" + everyCommit}
	r := withPipelines(t, shared)
	push(r, "refs/heads/legacy")
	r.Define("legacy", shared)
	equal(t, "a tag", started(push(r, "refs/tags/v1")), "main/release:tag.created")
	equal(t, "the second target", started(push(r, "refs/heads/legacy")), "legacy/release:branch.moved")
}

func TestAQueuesEventStartsAPipelineOnce(t *testing.T) {
	r := withPipelines(t, files{"notify": "on: queue\n" + everyCommit})
	equal(t, "an event from before the pipeline", started(r.Hear(0, queue.Paused{})), "")
	equal(t, "a new one", started(r.Hear(7, queue.Paused{})), "main/notify:queue.paused")
	equal(t, "the same again", started(r.Hear(7, queue.Paused{})), "")
}

// proposed stands for any event about a proposal.
type proposed struct {
	queue.Paused
	about work.Proposed
}

func (p proposed) Proposed() work.Proposed { return p.about }

func TestAProposalsCodeRunsOnlyIfItIsTrusted(t *testing.T) {
	r := withPipelines(t, files{"preview": "on: queue\n" + everyCommit, "after": "on: run.finished\n" + everyCommit})
	about := work.Proposed{PullRequest: 7, Ref: "refs/pull/7/head", Head: repo.CommitID(strings.Repeat("f", 40))}
	wantEvents(t, r.Hear(1, proposed{about: about}), "run.requested run.finished")
	equal(t, "an untrusted head", fmt.Sprint(r.State.Touched.State, r.Claim(), r.State.Verdicts.Len()), "SKIPPED<nil> 0")

	r.Hear(2, proposed{about: work.Proposed{PullRequest: 8, Ref: "refs/pull/8/head"}})
	equal(t, "what one with no head runs on", r.Claim().Commit, r.Tips[trunk])

	about.Trusted = true
	r.Hear(3, proposed{about: about})
	r.Finish(r.Claim(), work.Passed)
	_, verdict, _ := r.State.Verdicts.First()
	equal(t, "the reply", verdict.Reply(""), "<!-- interlock:main/preview -->\n\n**Run 3 of preview passed.**\n\nIt ran on "+string(about.Head)+".")
	equal(t, "its pull request", verdict.PullRequest, 7)
}

// spin runs all that can be run, with each run doing something, and returns how many there were.
func spin(t *testing.T, r *queuetest.Repository, during, after func()) (runs int) {
	for run := r.Claim(); run != nil; run = r.Claim() {
		if runs++; runs > 2*repository.MaxDepth {
			t.Fatal("the loop has no end")
		}
		during()
		r.Finish(run, work.Passed)
		r.Look()
		after()
	}
	return runs
}

func nothing() {}

func TestALoopEnds(t *testing.T) {
	tags, revision := 0, int64(0)
	tag := func(r *queuetest.Repository) { tags++; r.Push(fmt.Sprint("refs/tags/v", tags)) }
	startTheOther := func(r *queuetest.Repository) {
		if r.State.Touched.Pipeline == "a" {
			tag(r)
		} else {
			r.Push(trunk)
		}
	}
	for what, c := range map[string]struct {
		pipelines files
		during    func(*queuetest.Repository)
	}{
		"by pushing":             {files{"a": everyCommit}, func(r *queuetest.Repository) { push(r, trunk) }},
		"by a push found later":  {files{"a": everyCommit}, func(r *queuetest.Repository) { r.Push(trunk) }},
		"by two pipelines":       {files{"a": everyCommit, "b": "on: tag\n" + everyCommit}, startTheOther},
		"by a queue's events":    {files{"a": "on: [commit, queue]\n" + everyCommit}, func(r *queuetest.Repository) { revision++; r.Hear(revision, queue.Paused{}) }},
		"by a tag for each turn": {files{"a": "on: [commit, tag]\n" + everyCommit}, tag},
	} {
		t.Run(what, func(t *testing.T) {
			r := withPipelines(t, c.pipelines)
			push(r, trunk)
			runs := spin(t, r, func() { c.during(r) }, nothing)
			equal(t, "the runs, and those that are held", fmt.Sprint(runs, count(r, repository.RunIsHeld)), "20 1")
		})
	}
}

func TestALoopThroughTheQueueEnds(t *testing.T) {
	r := withPipelines(t, files{"bump": everyCommit})
	push(r, trunk)
	land := func() {
		r.Now = r.Now.Add(time.Hour)
		r.Look()
		landed := r.Push(trunk)
		look := r.Sight()
		look.Landed = map[repo.CommitID]repo.CommitID{landed: r.Tips["refs/heads/bump"]}
		r.Do(access.SystemActor, "look", look)
	}
	equal(t, "the runs", spin(t, r, func() { r.Push("refs/heads/bump") }, land), repository.MaxDepth)
}

func TestFinishedRunsStartEachPipelineOnce(t *testing.T) {
	chained := "on: run.finished\n" + everyCommit
	r := withPipelines(t, files{"first": everyCommit, "a": chained, "b": chained})
	push(r, trunk)
	equal(t, "the runs: first, a and b after it, and each after the other", spin(t, r, nothing, nothing), 5)
}

func TestWhatNoRunCanHaveCausedReleasesWhatIsHeld(t *testing.T) {
	r := withPipelines(t, files{"a": everyCommit})
	push(r, trunk)
	spin(t, r, func() { push(r, trunk) }, nothing)
	wantEvents(t, push(r, "refs/heads/other"), "branch.created commit.created")
	wantEvents(t, push(r, trunk), "branch.moved commit.created run.released run.requested")
	equal(t, "the runs", spin(t, r, nothing, nothing), 2)
}

func TestRunsForOneRefGoOneAtATimeAndAreBounded(t *testing.T) {
	r := withPipelines(t, files{"a": "on: [commit, tag]\n" + everyCommit})
	push(r, trunk)
	push(r, trunk)
	push(r, "refs/tags/v0")
	first := r.Claim()
	equal(t, "what is taken", fmt.Sprint(first.Run, r.Claim().Run, r.Claim()), "1 3 <nil>")
	r.Finish(first, work.Failed)
	equal(t, "what follows", r.Claim().Run, 2)

	for n := range 150 {
		r.Push(fmt.Sprint("refs/tags/w", n))
	}
	dropped := 0
	for _, payload := range settle(r) {
		drop, _ := payload.(repository.RunsDropped)
		dropped += drop.Count
	}
	equal(t, "the open and the dropped", fmt.Sprint(r.State.Runs.Len(), dropped), "100 52")
	r.Now = r.Now.Add(7 * 24 * time.Hour)
	r.Do(access.SystemActor, "tick", repository.Tick{})
	equal(t, "what is open after a week", r.State.Runs.Len(), count(r, repository.RunIsRunning))
}

func TestARunIsDeliveredFiveTimes(t *testing.T) {
	r := withPipelines(t, files{"a": everyCommit})
	push(r, trunk)
	var last *repository.Run
	for run := r.Claim(); run != nil; run = r.Claim() {
		_, err := r.Try("another", "finish", repository.FinishRun{Lease: run.Lease, Result: work.Result{Verdict: work.Passed}})
		equal(t, "whether another's report is refused", errors.Is(err, work.ErrLeaseLost), true)
		r.Do(queuetest.Runner, "abandon", repository.AbandonRun{Lease: run.Lease, Detail: "it died"})
		if last = r.State.Touched; last.State.IsOpen() {
			_, err = r.Try(queuetest.Runner, "claim", repository.ClaimRun{Queue: "main", Lease: run.Lease})
			equal(t, "whether a claim under the old lease is refused", errors.Is(err, work.ErrLeaseLost), true)
		}
	}
	equal(t, "its end", fmt.Sprint(last.State, ": ", last.Detail), "ERRORED: none of 5 runners finished it; the last time, it died")
}

func TestAScheduleFiresOnlyWithConsentToItsPresentDefinition(t *testing.T) {
	r := withPipelines(t, files{"a": hourly})
	after := func(wait time.Duration) []event.Payload {
		r.Now = r.Now.Add(wait)
		return r.Do(access.SystemActor, "tick", repository.Tick{})
	}
	enable := repository.SetSchedule{Queue: "main", Pipeline: "a", Enabled: true}
	wantEvents(t, after(2*time.Hour), "")
	wantEvents(t, r.Do(admin, "enable", enable), "schedule.enabled")
	wantEvents(t, after(0), "")

	due := r.State.NextTick()
	wantEvents(t, after(30*time.Hour), "run.requested")
	equal(t, "the time that the run after an outage stands for", r.State.Touched.ScheduledFor, due)
	wantEvents(t, after(time.Hour), "")
	r.Finish(r.Claim(), work.Passed)
	wantEvents(t, after(0), "run.requested")
	r.Finish(r.Claim(), work.Passed)
	wantEvents(t, after(0), "")

	wantEvents(t, r.Define("main", files{"a": "# A comment.\n" + hourly}), "")
	enable.Digest = r.State.PipelinesOf("main")[0].Digest
	wantEvents(t, r.Define("main", files{"a": hourly + " else"}), "schedule.disabled pipeline.defined")
	wantEvents(t, after(2*time.Hour), "")
	equal(t, "consent to what was replaced", refusal(r, enable), fault.Aborted)
}

func TestTheCeilingOnSchedulesIsTheRepositorys(t *testing.T) {
	many := files{}
	for n := range repository.MaxSchedules {
		many[fmt.Sprint("p", n)] = hourly
	}
	r := withPipelines(t, many)
	r.Define("legacy", many)
	for name := range many {
		r.Do(admin, "enable", repository.SetSchedule{Queue: "main", Pipeline: name, Enabled: true})
	}
	another := repository.SetSchedule{Queue: "legacy", Pipeline: "p0", Enabled: true}
	equal(t, "one more", refusal(r, another), fault.ResourceExhausted)
	r.Do(access.SystemActor, "retire", repository.Retire{Queue: "main"})
	equal(t, "once the other queue is archived", refusal(r, another), "")
}

func TestRequestsThatCannotBeMetAreRefused(t *testing.T) {
	r := withPipelines(t, files{"plain": everyCommit, "broken": "{"})
	push(r, trunk)
	got := []fault.Code{
		refusal(r, repository.Dispatch{Queue: "main", Pipeline: "plain"}), refusal(r, repository.Dispatch{Queue: "main", Pipeline: "broken"}),
		refusal(r, repository.SetSchedule{Queue: "main", Pipeline: "plain", Enabled: true}), refusal(r, repository.Dispatch{Queue: "other", Pipeline: "plain"}),
		refusal(r, repository.Cancel{Queue: "other", Run: 1}), refusal(r, repository.Release{Queue: "main", Run: 2}),
	}
	want := slices.Concat(slices.Repeat([]fault.Code{fault.FailedPrecondition}, 3), slices.Repeat([]fault.Code{fault.NotFound}, 3))
	equal(t, "the refusals", fmt.Sprint(got), fmt.Sprint(want))
}

func TestARunHasTheDefaultsThatItsRequestDoesNotRepeat(t *testing.T) {
	r := withPipelines(t, files{"build": everyCommit + "\non: commit.created\ndispatch: true\ninputs: [{name: to, default: staging}]"})
	for _, payload := range push(r, trunk) {
		if request, is := payload.(repository.RunRequested); is {
			equal(t, "the inputs in the event", len(request.Inputs), 0)
		}
	}
	equal(t, "the run's input", r.Claim().Inputs[0], work.Value{Name: "to", Value: "staging"})
}
