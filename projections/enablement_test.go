package projections

import (
	"slices"
	"testing"

	"github.com/interlock-mq/interlock/domain/enablement"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/internal/queuetest"
)

// toggled is a queue whose target has a root and the commits A to G. It was enabled at A, disabled at D and enabled at G.
func toggled(s *site) (Reader, *Queue, *straightTarget) {
	target, q := &straightTarget{}, s.history.Queue(tenant, "app")
	for _, state := range []enablement.State{"", enablement.Enabled, "", "", enablement.Disabled, "", "", enablement.Enabled} {
		if head := target.push(); state != "" {
			q.Decide(queuetest.Operator, "set_enablement", queue.ChangeEnablement{
				EnablementRequest: queue.EnablementRequest{State: state, Version: q.State.Enablement.Version},
				Capture:           queue.Capture{Observation: queue.Observation{Known: q.State.Head, Head: head}, At: q.Now},
			})
		}
	}
	reader := s.start().settle().Projector.Reader(target)
	summary, err := reader.Queue(s.t.Context(), View{Key: q.Key})
	must(s.t, err)
	return reader, summary, target
}

func TestGitIsAskedOnlyAboutAWellFormedCommit(t *testing.T) {
	reader, q, target := toggled(onPostgres(t))
	change, err := reader.Enablement(t.Context(), q)
	must(t, err)
	wantSame(t, "the change in force", []any{change.State, change.Version, change.Boundary}, []any{enablement.Enabled, 4, target.commits[7]})
	lookup, err := reader.Lookup(t.Context(), q, []string{"main"}, false)
	must(t, err)
	wantFault(t, lookup.Answers[0].Err, fault.InvalidArgument, "not a commit URI")
	_, err = reader.Lookup(t.Context(), q, slices.Repeat(texts(target.commits[:1]), MaxCommitsPerLookup+1), false)
	wantFault(t, err, fault.InvalidArgument, "the limit is 1000")
	wantSame(t, "the reads", len(target.reads), 0)
}

func TestEachCommitOfALookupHasItsOwnAnswer(t *testing.T) {
	reader, q, target := toggled(onPostgres(t))
	lookup, err := reader.Lookup(t.Context(), q, append(texts(target.commits), "main", "fffffff"), false)
	must(t, err)
	var versions []int
	for _, answer := range lookup.Answers[:8] {
		must(t, answer.Err)
		versions = append(versions, answer.Version)
	}
	wantSame(t, "the versions", versions, []int{1, 2, 2, 2, 3, 3, 3, 4})
	wantFault(t, lookup.Answers[8].Err, fault.InvalidArgument, "not a commit URI")
	wantFault(t, lookup.Answers[9].Err, fault.FailedPrecondition, "has no commit")
	wantSame(t, "the tip", lookup.Tip, target.commits[7])

	rewound := reader.Reader(&straightTarget{commits: target.commits[:7]})
	_, err = rewound.Lookup(t.Context(), q, texts(target.commits[:1]), false)
	wantFault(t, err, fault.FailedPrecondition, "was rewritten")
}

func TestADamagedHistoryIsInternal(t *testing.T) {
	s := onPostgres(t)
	reader, q, target := toggled(s)
	table := queueLog.qualified(live)
	disable := "UPDATE " + table + " SET body = replace(body::text, 'ENABLED', 'DISABLED')::json WHERE number = "
	for _, damage := range [][2]string{
		{disable + "2", "version 2 does not follow"},
		{"DELETE FROM " + table + " WHERE number = 2", "3 of 4 versions"},
		{disable + "4", "disagree on version 4"},
		{"DELETE FROM " + table + " WHERE number = 4", "version 4 is missing"},
	} {
		s.exec(damage[0])
		_, err := reader.Lookup(t.Context(), q, texts(target.commits), false)
		wantFault(t, err, fault.Internal, damage[1])
	}
	_, err := reader.Enablement(t.Context(), q)
	wantFault(t, err, fault.Internal, "version 4 is missing")
}
