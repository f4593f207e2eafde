package e2e

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/internal/gittest"
)

// lettered is a target with the commits A to G above its root: enabled at A, disabled at D, and enabled at G.
type lettered struct {
	*queue
	root, a, b, c, d, e, f, g  repo.CommitID
	first, fromA, fromD, fromG enablementChange
}

func (s *server) newLettered() (l lettered) {
	s.t.Helper()
	l.queue = s.newQueue()
	l.root, l.first = l.remote.Head(), l.enablementHistory()[0]
	equal(s.t, "the first version", l.first, enablementChange{"DISABLED", nil, 1, l.first.ChangedAtMs})
	l.a, l.fromA = l.push("a"), l.enable(2)
	l.b, l.c = l.push("b"), l.push("c")
	l.d, l.fromD = l.push("d"), l.disable(3)
	l.e, l.f = l.push("e"), l.push("f")
	l.g, l.fromG = l.push("g"), l.enable(4)
	return l
}

func (l lettered) table() map[repo.CommitID]enablementChange {
	return map[repo.CommitID]enablementChange{
		l.root: l.first, l.a: l.fromA, l.b: l.fromA, l.c: l.fromA, l.d: l.fromD, l.e: l.fromD, l.f: l.fromD, l.g: l.fromG,
	}
}

func (l lettered) wantTable() {
	l.t.Helper()
	l.wantEnablement(l.fromG, noCommit)
	for commit, want := range l.table() {
		l.wantEnablement(want, l.uri(commit), commit, strings.ToUpper(string(commit)), commit[:7])
	}
	equal(l.t, "the history", l.enablementHistory(), []enablementChange{l.first, l.fromA, l.fromD, l.fromG})
}

func TestEachCommitHasTheEnablementOfItsTimeWhateverTheOperationalState(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s *server) {
		l := s.newLettered()
		equal(t, "whether asking for the present state changed it", decode[struct{ Changed bool }](l.command("enablement enable")).Changed, false)
		l.tryCommand("enablement disable", "--expected-version", "3").refused("ABORTED")
		s.beforeAndAfterAReplay(l.wantTable)

		for _, step := range [][2]string{{"pause", "PAUSED"}, {"drain", "DRAIN_ONLY"}, {"freeze", "FROZEN"}} {
			l.do(step[0])
			status, err := l.tryStatus(noCommit)
			must(t, err)
			equal(t, "the status", status, queueStatus{Enablement: l.fromG, OperationalState: step[1]})
		}
		s.beforeAndAfterAReplay(l.wantTable)
	})
}

func TestOnASharedBoundaryTheHighestVersionWins(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, s *server) {
		q := s.newQueue()
		before, enabled := q.push("before"), q.enable(2)
		shared := q.push("shared")
		q.disable(3)
		q.enable(4)
		last := q.disable(5)

		s.beforeAndAfterAReplay(func() {
			q.wantEnablement(enabled, before)
			q.wantEnablement(last, shared, noCommit)
		})
	})
}

func TestACommitPushedAMomentAgoResolves(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s *server) {
		q := s.newQueue()
		enabled := q.enable(2)

		s.beforeAndAfterAReplay(func() {
			q.wantEnablement(enabled, q.remote.Head())
			pushed := q.push(unique("late"))
			q.wantEnablement(enabled, pushed)
			status := decode[queueStatus](q.command("enablement status", "--commit", string(pushed)))
			equal(t, "the tip that the answer rests on", status.TipCommitURI, q.uri(pushed))
		})
	}, withoutPolling)
}

func TestASideBranchIsAnsweredOnlyByTheCommitThatMergedIt(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s *server) {
		q := s.newQueue()
		side := q.branch("side")
		q.push("boundary")
		enabled := q.enable(2)
		merge := q.remote.Commit("main", gittest.Files{"side.txt": "side\n"}, gittest.Merging("side"))

		s.beforeAndAfterAReplay(func() {
			q.wantNoStatus(side, "FAILED_PRECONDITION", "neither before nor after", "viaFirstParent")
			status := decode[queueStatus](q.command("enablement status", "--commit", string(side), "--via-first-parent"))
			equal(t, "the enablement", status.Enablement, enabled)
			equal(t, "the commits asked about and answered for", []string{status.CommitURI, status.AnsweredForCommitURI}, []string{q.uri(side), q.uri(merge)})
		})
	})
}

// pushMany adds empty commits to the target with one git, and returns them oldest first.
func (q *queue) pushMany(count int) []string {
	q.t.Helper()
	const commit = "commit refs/heads/main\ncommitter Default Author <author@example.com> 1700000000 +0000\ndata 0\n"
	before := string(q.remote.Head())
	q.remote.GitWithInput(commit+"from "+before+"\n"+strings.Repeat(commit, count-1), "fast-import", "--quiet")
	return strings.Fields(q.remote.Git("rev-list", "--reverse", before+"..main"))
}

func TestOneCallAnswersForAThousandCommitsAndNoMore(t *testing.T) {
	const query = `query($queue: String!, $commits: [String!]!) { queueStatuses(queue: $queue, changeUris: $commits) {
	  changeUri status { enablement { state effectiveFromCommitUri version changedAtMs } } error { code }
	} }`
	type result struct {
		ChangeURI string
		Status    struct{ Enablement enablementChange }
		Error     struct{ Code string }
	}
	onBothLogs(t, func(t *testing.T, s *server) {
		q := s.newQueue()
		commits := slices.Concat([]string{"main", strings.Repeat("0", 40)}, q.pushMany(499))
		changes := []enablementChange{q.enablementHistory()[0], q.enable(2)}
		boundary := len(commits) - 1
		commits = append(commits, q.pushMany(499)...)
		want := make([]result, len(commits))
		for i, commit := range commits {
			want[i].ChangeURI = commit
			if i >= 2 {
				want[i].Status.Enablement = changes[min(i/boundary, 1)]
			}
		}
		want[0].Error.Code, want[1].Error.Code = "INVALID_ARGUMENT", "FAILED_PRECONDITION"

		s.beforeAndAfterAReplay(func() {
			var data struct{ QueueStatuses []result }
			s.query(query, variables{"queue": q.name, "commits": commits}, &data)
			equal(t, "the number of answers", len(data.QueueStatuses), 1000)
			for i, got := range data.QueueStatuses {
				equal(t, fmt.Sprintf("answer %d", i), got, want[i])
			}
			err := s.tryQuery(query, variables{"queue": q.name, "commits": append(slices.Clip(commits), commits[2])}, &data)
			wantCode(t, err, "INVALID_ARGUMENT", "1001", "1000")
		})
	})
}

// toggle asks for each state in turn, and returns the changes that it made. Losing to another caller is no failure.
func (q *queue) toggle(times int) (made []enablementChange) {
	const mutation = `mutation($input: SetEnablementInput!) { setEnablement(input: $input) {
	  changed enablement { state effectiveFromCommitUri version changedAtMs }
	} }`
	for i := range times {
		var data struct {
			SetEnablement struct {
				Changed    bool
				Enablement enablementChange
			}
		}
		input := variables{"queue": q.name, "state": []string{"ENABLED", "DISABLED"}[i%2], "reason": unique("reason")}
		if err := q.server.tryQuery(mutation, variables{"input": input}, &data); err != nil && codeOf(err) != "ABORTED" {
			q.t.Errorf("a change of enablement failed: %v", err)
		} else if data.SetEnablement.Changed {
			made = append(made, data.SetEnablement.Enablement)
		}
	}
	return made
}

func TestCompetingChangesAmidLandingsLeaveNoGapInTheVersions(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s *server) {
		q := s.newQueue()
		want, changes := q.enablementHistory(), q.stream(3)
		made := make([][]enablementChange, 3)
		var callers sync.WaitGroup
		t.Cleanup(callers.Wait)
		for i := range made {
			callers.Go(func() {
				for landed := false; !landed && t.Context().Err() == nil; {
					made[i] = append(made[i], q.toggle(4)...)
					state, _ := q.tryState()
					landed = state.item(changes[len(changes)-1]).State == "COMPLETED"
				}
			})
		}
		q.do("resume")
		q.wantLanded(changes...)
		callers.Wait()

		want = append(want, slices.Concat(made...)...)
		slices.SortFunc(want, func(a, b enablementChange) int { return a.Version - b.Version })
		chain, reached := strings.Fields(q.remote.Git("rev-list", "--first-parent", "--reverse", "main")), 0
		for i, change := range want[1:] {
			equal(t, "the version", change.Version, i+2)
			equal(t, "the state", change.State, []string{"ENABLED", "DISABLED"}[i%2])
			place := slices.Index(chain, path.Base(*change.EffectiveFromCommitURI))
			equal(t, "whether the boundary descends from the one before", place >= reached, true)
			reached = place
		}
		equal(t, "whether it was both enabled and disabled", len(want) >= 3, true)
		s.beforeAndAfterAReplay(func() {
			equal(t, "the history", q.enablementHistory(), want)
			equal(t, "the landings taken for bypasses", len(q.state().Bypasses.Nodes), 0)
		})
	})
}
