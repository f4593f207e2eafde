package queue_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
)

// onForge is a queue on a forge that wants one approval, and the check build from ci.
type onForge struct {
	queue.State
	t   *testing.T
	now time.Time
}

func newOnForge(t *testing.T, file string) *onForge {
	rules, err := policy.Default().Amend(policy.Amendment{File: new("checks: [{name: build, producer: ci}]\nretries: {provider: 0}\n" + file)}, "admin")
	if err != nil {
		t.Fatal(err)
	}
	q := &onForge{t: t, now: time.Date(2025, time.March, 1, 12, 0, 0, 0, time.UTC)}
	remote := repo.Remote{URL: "https://git.example.com/team/app", Target: "trunk", Forge: string(forge.GitHub)}
	q.do(queue.Create{
		Definition: queue.Created{ID: "q", Name: "app", Remote: remote, Head: "base", Policy: rules, PolicyDigest: rules.Digest()},
		Protection: &forge.Protection{Gate: forge.Gate{WeMayPush: true}, Approvals: 1},
	})
	return q
}

func (q *onForge) do(command queue.Command) {
	q.t.Helper()
	stamp := event.Stamp{Actor: "someone", At: q.now}
	payloads, err := queue.Decide(q.State, stamp, command)
	if err != nil {
		q.t.Fatal(err)
	}
	for _, payload := range payloads {
		q.State = queue.Fold(q.State, event.Event{Stamp: stamp, Payload: payload})
	}
}

func approvedPull(number int, beneath ...repo.CommitID) queue.Applicant {
	head := repo.CommitID(fmt.Sprint("head", number))
	return queue.Applicant{
		NewID:  queue.ItemID(fmt.Sprint("item", number)),
		Change: repo.Change{Name: forge.Name(number), Ref: fmt.Sprint("refs/pull/", number), Revision: head, Commits: append([]repo.CommitID{head}, beneath...)},
		Dossier: &forge.Dossier{
			Pull:    forge.PullRequest{Number: number, State: forge.Open, Target: "trunk", Head: head},
			Reviews: forge.Reviews{Verdicts: []forge.Review{{Author: "ann", Verdict: forge.Approved, Revision: head}}}, Roles: map[string]forge.Role{"ann": forge.Writer},
		},
	}
}

func (q *onForge) enqueue(applicants ...queue.Applicant) { q.do(queue.Enqueue{Changes: applicants}) }

// test publishes the next candidate, as a commit.
func (q *onForge) test(commit repo.CommitID) {
	plan, _ := q.NextBuild()
	steps := make([]repo.Step, len(plan.Items))
	steps[len(steps)-1].Commit = commit
	q.do(queue.RecordBuild{Plan: plan, Build: repo.Build{Steps: steps}})
	candidate, _ := q.NextPublication()
	q.do(queue.RecordPublication{Candidate: candidate.ID, Publication: candidate.Publication()})
}

func (q *onForge) want(number int, state queue.ItemState, detail string) {
	q.t.Helper()
	if item := q.ItemOf(number); item.State != state || !strings.Contains(item.Detail, detail) {
		q.t.Errorf("#%d is %s (%s), want %s (%s)", number, item.State, item.Detail, state, detail)
	}
}

func builds(states ...forge.RunState) (runs []forge.Run) {
	for _, state := range states {
		runs = append(runs, forge.Run{Name: "build", Producer: "ci", State: state})
	}
	return runs
}

func TestEachCheckIsJudgedFromItsRuns(t *testing.T) {
	for name, c := range map[string]struct {
		runs   []forge.Run
		state  queue.ItemState
		detail string
	}{
		"a pass":                      {builds(forge.Passed), queue.ItemReady, ""},
		"skipped":                     {builds(forge.Skipped), queue.ItemBlocked, "was skipped"},
		"neutral":                     {builds(forge.Neutral), queue.ItemBlocked, "was neutral"},
		"cancelled":                   {builds(forge.Cancelled), queue.ItemBlocked, "was cancelled"},
		"a namesake that was skipped": {builds(forge.Passed, forge.Skipped), queue.ItemBlocked, "was skipped"},
		"a namesake that still runs":  {builds(forge.Passed, forge.Running), queue.ItemValidating, ""},
		"a namesake that failed":      {builds(forge.Passed, forge.Running, forge.Failed), queue.ItemFailed, "failed"},
		"another producer":            {[]forge.Run{{Name: "build", Producer: "author", State: forge.Passed}}, queue.ItemValidating, ""},
		"another branch":              {[]forge.Run{{Name: "build", Producer: "ci", State: forge.Passed, Branch: "feature"}}, queue.ItemValidating, ""},
	} {
		t.Run(name, func(t *testing.T) {
			q := newOnForge(t, "mode: serial")
			q.enqueue(approvedPull(1))
			q.test("candidate")
			q.do(queue.ObserveRuns{Commit: "candidate", Runs: c.runs})
			q.want(1, c.state, c.detail)
		})
	}
}

func TestARestartedCheckIsPendingAgain(t *testing.T) {
	q := newOnForge(t, "mode: serial")
	q.enqueue(approvedPull(1))
	q.test("candidate")
	q.do(queue.ObserveRuns{Commit: "candidate", Runs: builds(forge.Passed)})
	q.do(queue.ObserveRuns{Commit: "candidate", Runs: builds(forge.Queued)})
	q.want(1, queue.ItemValidating, "")
}

func TestAnEarlierRunOfTheSameCommitDoesNotCount(t *testing.T) {
	q := newOnForge(t, "mode: serial\nstrategy: fast-forward")
	q.enqueue(approvedPull(1))
	q.test("head1")
	for _, c := range []struct {
		began time.Duration
		state queue.ItemState
	}{{-time.Minute, queue.ItemValidating}, {0, queue.ItemValidating}, {time.Second, queue.ItemReady}} {
		q.do(queue.ObserveRuns{Commit: "head1", Runs: []forge.Run{{Name: "build", Producer: "ci", State: forge.Passed, StartedAt: q.now.Add(c.began)}}})
		q.want(1, c.state, "")
	}
}

func TestWaitingForARunnerOrForTheForgeIsNotNeverStarting(t *testing.T) {
	for name, cause := range map[string]queue.Command{
		"busy runners": queue.ObserveRuns{Commit: "candidate", Runs: builds(forge.Queued)}, "a rate limit": queue.NoteForgeTrouble{Detail: "throttled"},
	} {
		t.Run(name, func(t *testing.T) {
			q := newOnForge(t, "mode: serial")
			q.enqueue(approvedPull(1))
			q.test("candidate")
			q.do(cause)
			q.now = q.now.Add(time.Hour)
			q.do(queue.Expire{})
			q.do(queue.NoteForgeTrouble{})
			q.do(queue.Expire{})
			q.want(1, queue.ItemValidating, "")
			q.now = q.now.Add(time.Hour)
			q.do(queue.Expire{})
			q.want(1, queue.ItemBlocked, "never started")
		})
	}
}

func TestSilentCISaysWhereItsStatusWent(t *testing.T) {
	q, pull := newOnForge(t, "mode: serial"), approvedPull(1)
	q.enqueue(pull)
	q.test("candidate")
	q.now, pull.Dossier.HeadRuns = q.now.Add(time.Hour), builds(forge.Passed)
	q.do(queue.Assess{Item: pull.NewID, Dossier: *pull.Dossier})
	q.do(queue.Expire{})
	q.want(1, queue.ItemBlocked, "it reported on head1 instead")
}

func TestEachPullRequestOfABatchNeedsItsOwnApproval(t *testing.T) {
	q, second := newOnForge(t, "mode: batch"), approvedPull(2)
	q.enqueue(approvedPull(1), second)
	q.test("batch")
	q.do(queue.ObserveRuns{Commit: "batch", Runs: builds(forge.Passed)})
	q.want(2, queue.ItemReady, "")
	second.Dossier.Reviews.Verdicts = nil
	q.do(queue.Assess{Item: second.NewID, Dossier: *second.Dossier})
	q.want(1, queue.ItemWaiting, "")
	q.want(2, queue.ItemBlocked, "needs 1 approval")
}

func TestAPullRequestWaitsForOneThatItContains(t *testing.T) {
	q, base, top := newOnForge(t, "pull_requests: {high_risk_labels: [schema]}"), approvedPull(1), approvedPull(2, "head1")
	top.Dossier.Others = []forge.PullRequest{base.Dossier.Pull}
	q.enqueue(top)
	q.want(2, queue.ItemBlocked, "it contains #1, which has not been queued")
	base.Dossier.Reviews.Verdicts = nil
	q.enqueue(base)
	top.Dossier.Pull.Labels = []string{"schema"}
	q.do(queue.Assess{Item: top.NewID, Dossier: *top.Dossier})
	q.want(2, queue.ItemBlocked, "it contains #1, which is blocked")
	if risk := q.ItemOf(2).Risk; risk != "HIGH" {
		t.Errorf("got the risk %s, want that of its label", risk)
	}
}

func TestPullRequestsThatDependOnEachOtherBothWait(t *testing.T) {
	q, first, second := newOnForge(t, ""), approvedPull(1), approvedPull(2)
	first.Dossier.Pull.Body, first.Dossier.Others = "Depends-On: #2", []forge.PullRequest{second.Dossier.Pull}
	second.Dossier.Pull.Body, second.Dossier.Others = "Depends-On: #1", []forge.PullRequest{first.Dossier.Pull}
	q.enqueue(first, second)
	q.want(1, queue.ItemBlocked, "depends on #2, which depends on it")
	q.want(2, queue.ItemBlocked, "must land after #1")
}

func TestNoPolicyMayWaitForTheQueuesOwnStatusOrGetPastProtection(t *testing.T) {
	q := newOnForge(t, "strategy: squash\nallowed_strategies: [squash]")
	q.do(queue.ObserveProtection{Protection: forge.Protection{LinearHistory: true}})
	for want, amendment := range map[string]policy.Amendment{
		"the queue's own status": {Checks: []policy.Check{{Name: forge.StatusName, External: true}}},
		"linear history":         {File: new("allow_no_checks: true")},
	} {
		_, err := queue.Decide(q.State, event.Stamp{Actor: "admin"}, queue.ChangePolicy{Amendment: amendment})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one about %s", err, want)
		}
	}
}

func TestAHeadThatIsItsOwnCandidateStillNeedsItsChecks(t *testing.T) {
	lint := func(state forge.RunState, branch string) []forge.Run {
		return append(builds(forge.Failed), forge.Run{Name: "lint", Producer: "ci", State: state, Branch: branch})
	}
	for name, c := range map[string]struct {
		runs   []forge.Run
		state  queue.ItemState
		detail string
	}{
		"started again by the candidate": {lint(forge.Running, ""), queue.ItemValidating, ""},
		"started again on the head":      {lint(forge.Running, "feature"), queue.ItemBlocked, "lint has not finished"},
		"failed":                         {lint(forge.Failed, ""), queue.ItemBlocked, "lint ended as failed"},
		"missing":                        {builds(forge.Passed), queue.ItemBlocked, "lint has not finished"},
	} {
		t.Run(name, func(t *testing.T) {
			q, pull := newOnForge(t, "mode: serial\nstrategy: fast-forward\npull_requests: {head_checks: [build, lint]}"), approvedPull(1)
			pull.Dossier.HeadRuns = append(builds(forge.Passed), forge.Run{Name: "lint", Producer: "ci", State: forge.Passed})
			q.enqueue(pull)
			q.test("head1")
			pull.Dossier.HeadRuns = c.runs
			q.do(queue.Assess{Item: pull.NewID, Dossier: *pull.Dossier})
			q.want(1, c.state, c.detail)
		})
	}
}

func TestAPullRequestMadeOfACandidateNeedsItsOwnHeadChecks(t *testing.T) {
	q, first := newOnForge(t, "mode: serial\npull_requests: {head_checks: [build]}"), approvedPull(1)
	first.Dossier.HeadRuns = builds(forge.Passed)
	q.enqueue(first)
	q.test("head2")
	q.enqueue(approvedPull(2))
	q.want(2, queue.ItemBlocked, "build has not finished")
}

// land takes the next item to the target, as a commit.
func (q *onForge) land(commit repo.CommitID) {
	q.test(commit)
	q.do(queue.ObserveRuns{Commit: commit, Runs: builds(forge.Passed)})
	q.do(q.submission())
	q.do(queue.Resolve{Submission: "push", Inspection: repo.Inspection{Head: commit, Landed: true}})
}

func (q *onForge) submission() queue.Submit {
	candidate, _, _ := q.NextLanding()
	step := candidate.Steps[0]
	seen := queue.Observation{Known: q.Head, Head: q.Head, Sightings: []queue.Sighting{{Item: step.Item, Revision: step.Revision}}}
	return queue.Submit{ID: "push", Candidate: candidate.ID, Attempt: candidate.Attempt, PolicyVersion: q.PolicyVersion, Observation: seen}
}

func TestALookFromBeforeAChangeOfPolicyLandsNothing(t *testing.T) {
	q := newOnForge(t, "mode: serial")
	q.enqueue(approvedPull(1))
	q.test("merged")
	q.do(queue.ObserveRuns{Commit: "merged", Runs: builds(forge.Passed)})
	submit := q.submission()
	q.do(queue.ChangePolicy{Amendment: policy.Amendment{AllowBreakGlass: new(true)}})
	if q.do(submit); q.Submission != nil {
		t.Fatal("it is being landed on the old look")
	}
	if q.do(q.submission()); q.Submission == nil {
		t.Error("it is not landed on a new look")
	}
}

func TestApprovalsOfAStackedPullRequestStandOnlyOverTheParentThatLanded(t *testing.T) {
	for parent, state := range map[repo.CommitID]queue.ItemState{"head1": queue.ItemWaiting, "dropped": queue.ItemBlocked} {
		q, base, top := newOnForge(t, "mode: serial"), approvedPull(1), approvedPull(2, parent)
		d := top.Dossier
		d.Pull.Target, d.Stack.PushedAt, d.Reviews.Verdicts[0].At = "base", q.now.Add(-time.Hour), q.now
		d.Others = []forge.PullRequest{{Number: 1, State: forge.Open, Target: "trunk", Branch: "base", Head: parent}}
		q.enqueue(base, top)
		q.land("landed")

		d.Others = nil
		if parent == "head1" {
			// The forge shows the parent as merged before the queue has retargeted anything.
			q.do(queue.Assess{Item: top.NewID, Dossier: *d})
			q.want(2, queue.ItemBlocked, "stacked on #1")
		}
		d.Pull.Target, d.Conversation.UnstackedAt = "trunk", q.now.Add(time.Minute)
		for range 2 {
			q.do(queue.Assess{Item: top.NewID, Dossier: *d})
			q.want(2, state, "")
		}
	}
}

func TestApprovingAFailedPullRequestAgainIsAnswered(t *testing.T) {
	q, pull := newOnForge(t, "mode: serial"), approvedPull(1)
	q.enqueue(pull)
	q.test("candidate")
	q.do(queue.ObserveRuns{Commit: "candidate", Runs: builds(forge.Failed)})
	q.do(queue.Assess{Item: pull.NewID, Dossier: *pull.Dossier})
	q.want(1, queue.ItemFailed, "")
	if feedback, _ := q.Feedback(pull.Dossier.Pull, ""); !strings.Contains(feedback.Advice, "Approving it again does not queue it") {
		t.Errorf("got the advice %q", feedback.Advice)
	}
}

func TestOnlyAForgeThatSeesTheLandedHeadIsWaitedFor(t *testing.T) {
	now := time.Now()
	ending := queue.Ending{Strategy: repo.Rebase, Revision: "revision", LandedCommit: "landed", At: now}
	if !ending.MayYetBeDetected("landed", now) || ending.MayYetBeDetected("revision", now) || ending.MayYetBeDetected("landed", now.Add(time.Hour)) {
		t.Error("a rebase should be waited for only while the pull request's head is what landed, and not for long")
	}
}

func TestBreakGlassWaivesAReviewButNotADraft(t *testing.T) {
	q, unreviewed, draft := newOnForge(t, "allow_break_glass: true"), approvedPull(1), approvedPull(2)
	unreviewed.Dossier.Reviews, draft.Dossier.Pull.Draft = forge.Reviews{}, true
	q.enqueue(unreviewed, draft)
	if _, err := queue.Decide(q.State, event.Stamp{}, queue.BreakGlass{Item: draft.NewID, Reason: "an outage"}); err == nil || !strings.Contains(err.Error(), "draft") {
		t.Errorf("for a draft: got %v", err)
	}
	lacking := q.ItemOf(1).Detail
	q.do(queue.BreakGlass{Item: unreviewed.NewID, Reason: "an outage"})
	q.do(queue.Assess{Item: unreviewed.NewID, Dossier: *unreviewed.Dossier})
	q.test("candidate")
	if _, _, lands := q.NextLanding(); !lands || !slices.Contains(q.BrokenGlass.Missing, lacking) {
		t.Errorf("it lands: %t, and %q is not among %q", lands, lacking, q.BrokenGlass.Missing)
	}
	q.do(queue.ChangePolicy{Amendment: policy.Amendment{AllowBreakGlass: new(false)}})
	q.want(1, queue.ItemBlocked, lacking)
}

func TestACancelledRunOfAQuarantinedCheckStopsNothing(t *testing.T) {
	q := newOnForge(t, "mode: serial")
	q.do(queue.ChangePolicy{Amendment: policy.Amendment{File: new("retries: {provider: 0}\nchecks: [{name: build, producer: ci}, {name: e2e, producer: ci, quarantined: true}]")}})
	q.enqueue(approvedPull(1))
	q.test("candidate")
	q.do(queue.ObserveRuns{Commit: "candidate", Runs: append(builds(forge.Passed), forge.Run{Name: "e2e", Producer: "ci", State: forge.Cancelled})})
	q.want(1, queue.ItemReady, "")
}

func TestAFreezeHoldsBackAStartHookAndItsDeadline(t *testing.T) {
	q := newOnForge(t, "mode: serial")
	q.do(queue.ChangePolicy{Amendment: policy.Amendment{File: new("retries: {provider: 0}\nchecks: [{name: build, producer: ci, start_hook: {url: 'https://ci.example.com'}}]")}})
	q.enqueue(approvedPull(1))
	q.test("candidate")
	for hooks, state := range []queue.OperationalState{queue.OperationFrozen, queue.Active} {
		q.do(queue.Operate{State: state, Reason: "a test", Caller: access.Caller{Role: access.Admin}})
		q.do(queue.Expire{})
		if due := q.Unrequested(); len(due) != hooks {
			t.Errorf("while %s, %d hooks are due, want %d", state, len(due), hooks)
		}
		if q.AtRest() != (hooks == 0) {
			t.Errorf("while %s, it is at rest: %t", state, q.AtRest())
		}
		q.want(1, queue.ItemValidating, "")
		q.now = q.now.Add(time.Hour)
		q.do(queue.Expire{})
	}
	q.want(1, queue.ItemBlocked, "never started")
}

func TestNothingLandsWhileTheForgeFails(t *testing.T) {
	q := newOnForge(t, "mode: serial")
	q.enqueue(approvedPull(1))
	q.test("candidate")
	q.do(queue.ObserveRuns{Commit: "candidate", Runs: builds(forge.Passed)})
	for _, trouble := range []string{"throttled", ""} {
		q.do(queue.NoteForgeTrouble{Detail: trouble})
		if _, _, lands := q.NextLanding(); lands != (trouble == "") {
			t.Errorf("with the trouble %q, it lands: %t", trouble, lands)
		}
	}
}

func (q *onForge) instruct(verb forge.Verb, comment int64, pull queue.Applicant) (reply string) {
	asked := forge.Instruction{Cursor: forge.Cursor{Comment: comment}, Actor: "ann", Verb: verb}
	q.do(queue.Instruct{Instruction: asked, Role: forge.Writer, Applicant: pull})
	memory, _ := q.PullRequests.Get(pull.Change.Name)
	return memory.Reply
}

func TestACancellationBeforeThereIsAnItemKeepsThatHeadFromQueueingItself(t *testing.T) {
	q, pull := newOnForge(t, "pull_requests: {auto_enqueue: true}"), approvedPull(1)
	q.instruct(forge.Cancel, 1, pull)
	if q.do(queue.AutoEnqueue{Applicant: pull}); q.ItemOf(1) != nil {
		t.Fatal("it was queued")
	}
	if pull.Dossier.Pull.Head = "pushed"; !q.MayAutoEnqueue(pull.Dossier.Pull) {
		t.Error("its next revision would not be queued")
	}
}

func TestARevisionThatIsRemovedWhileAnEarlierOneLandsDoesNotQueueItself(t *testing.T) {
	q, later := newOnForge(t, "mode: serial\npull_requests: {auto_enqueue: true}"), approvedPull(2, "head1")
	later.Change.Name, later.Dossier.Pull.Number = "#1", 1
	q.enqueue(approvedPull(1))
	q.test("merged")
	q.do(queue.ObserveRuns{Commit: "merged", Runs: builds(forge.Passed)})
	q.do(q.submission())
	q.enqueue(later)
	q.do(queue.Cancel{Item: later.NewID})
	q.do(queue.Resolve{Submission: "push", Inspection: repo.Inspection{Head: "merged", Landed: true}})
	if q.MayAutoEnqueue(later.Dossier.Pull) {
		t.Error("the removed revision would be queued")
	}
}

func TestADependencyThatIsCancelledAndMergedByHandHoldsNothingUp(t *testing.T) {
	q, first, second := newOnForge(t, "mode: serial"), approvedPull(1), approvedPull(2)
	second.Dossier.Pull.Body, second.Dossier.Others = "Depends-On: #1", []forge.PullRequest{first.Dossier.Pull}
	q.enqueue(first, second)
	q.do(queue.Cancel{Item: first.NewID})
	q.want(2, queue.ItemBlocked, "#1")
	second.Dossier.Others[0].State = forge.Merged
	q.do(queue.Assess{Item: second.NewID, Dossier: *second.Dossier})
	q.want(2, queue.ItemWaiting, "")
}

func TestOnlyAPullRequestThatWasMergedIntoTheTargetIsInIt(t *testing.T) {
	for target, want := range map[string]queue.Reason{"trunk": queue.AlreadyInTarget, "release": queue.ProposalClosed} {
		q, pull := newOnForge(t, ""), approvedPull(1)
		pull.Dossier.Pull.State, pull.Dossier.Pull.Target = forge.Merged, target
		events, err := queue.Decide(q.State, event.Stamp{At: q.now}, queue.Enqueue{Changes: []queue.Applicant{pull}})
		if got := q.Admission(events, pull.Change).Reason; err != nil || got != want {
			t.Errorf("merged into %s: got %s and %v, want %s", target, got, err, want)
		}
	}
}

func TestACancellationThatComesTooLateIsToldSo(t *testing.T) {
	q := newOnForge(t, "mode: serial")
	q.enqueue(approvedPull(1))
	q.test("merged")
	q.do(queue.ObserveRuns{Commit: "merged", Runs: builds(forge.Passed)})
	q.do(q.submission())
	if reply := q.instruct(forge.Cancel, 1, approvedPull(1)); !strings.Contains(reply, "already being pushed") {
		t.Errorf("a cancellation on the forge was answered %q", reply)
	}
}
