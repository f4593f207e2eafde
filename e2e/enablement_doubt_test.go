package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/internal/gittest"
)

func TestASelectorThatNamesNoCommitOfTheTargetIsAnError(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s *server) {
		q := s.newQueue()
		head, unlanded := q.remote.Head(), q.branch("unlanded")
		uri, elsewhere := q.uri(head), &queue{t: t, server: s, name: "nowhere", remote: gittest.NewRemote(t)}
		q.enable(2)

		s.beforeAndAfterAReplay(func() {
			for _, malformed := range []any{"", "main", head[:6], head + "0", "--all", q.uri(head[:7]), uri + "?x", "https" + uri[3:], "git://" + head} {
				q.wantNoStatus(malformed, "INVALID_ARGUMENT", "a URI looks like")
			}
			elsewhere.wantNoStatus(noCommit, "NOT_FOUND")
			elsewhere.wantNoStatus(head, "NOT_FOUND")
			q.wantNoStatus(strings.Repeat("0", 40), "FAILED_PRECONDITION", "has no commit")
			q.wantNoStatus(unlanded, "FAILED_PRECONDITION", "has no commit")
			q.wantNoStatus(elsewhere.uri(head), "FAILED_PRECONDITION", "another repository")
			q.wantNoStatus(strings.Replace(uri, "%2Fmain", "%2Funlanded", 1), "FAILED_PRECONDITION", "another repository or branch")
			q.tryCommand("enablement status", "--commit", string(unlanded)).refused("FAILED_PRECONDITION")
		})
	})
}

func TestAfterARewriteANewLineageAnswersOnlyWhatItCanVouchFor(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, s *server) {
		l := s.newLettered()
		l.remote.SetRef(mainRef, string(l.e))
		beneath, tip := l.push("beneath"), l.push("tip")

		s.beforeAndAfterAReplay(func() {
			for _, commit := range []any{tip, l.g, l.c, l.root} {
				l.wantNoStatus(commit, "FAILED_PRECONDITION", "rewritten", "enablement restart")
			}
			l.wantEnablement(l.fromG, noCommit)
			l.tryCommand("enablement disable").refused("FAILED_PRECONDITION", "rewritten")
		})

		restarted := l.change("restart", "ENABLED", 5, "--reason", "removed a key")
		later := l.push("later")
		s.beforeAndAfterAReplay(func() {
			l.wantEnablement(restarted, noCommit, tip, later)
			l.wantEnablement(l.fromD, l.d)
			l.wantEnablement(l.fromA, l.a, l.c)
			l.wantEnablement(l.first, l.root)
			l.wantNoStatus(l.g, "FAILED_PRECONDITION", "has no commit")
			l.wantNoStatus(beneath, "FAILED_PRECONDITION", "older than the lineage")
			l.wantNoStatus(l.e, "FAILED_PRECONDITION", "older than the lineage")
		})
		l.disable(6)
	})
}

func TestADamagedHistoryIsAnInternalErrorUntilItIsReplayed(t *testing.T) {
	const (
		remove = "DELETE FROM read_models.queue_log"
		alter  = "UPDATE read_models.queue_log SET body = (body::jsonb || "
	)
	onBothLogs(t, func(t *testing.T, s *server) {
		l := s.newLettered()
		damage := func(statement string, version int) {
			t.Helper()
			equal(t, "the rows damaged", s.execute(statement+" WHERE queue = $1 AND number = $2", l.name, version), 1)
		}
		mend := func() {
			t.Helper()
			s.dropAndReplay()
			l.wantEnablement(l.fromG, noCommit)
			l.wantEnablement(l.fromA, l.c)
		}
		for _, statement := range []string{remove, alter + `'{"state": "DISABLED"}')::json`} {
			damage(statement, 4)
			l.wantNoStatus(noCommit, "INTERNAL")
			l.wantNoStatus(l.c, "INTERNAL")
			mend()
		}
		for _, statement := range []string{remove, alter + `jsonb_build_object('boundary', repeat('f', 40)))::json`} {
			damage(statement, 2)
			l.awaitNoStatus(l.c, "INTERNAL")
			mend()
		}
	})
}

func TestARemoteThatIsGoneLeavesOnlyThePresentAnswerable(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s *server) {
		q := s.newQueue()
		head, enabled := q.remote.Head(), q.enable(2)
		q.wantEnablement(enabled, head)
		must(t, os.Rename(q.remote.Path, q.remote.Path+".away"))

		s.beforeAndAfterAReplay(func() {
			q.wantNoStatus(strings.Repeat("0", 40), "UNAVAILABLE")
			q.awaitNoStatus(head, "UNAVAILABLE")
			q.tryCommand("enablement disable").refused("UNAVAILABLE")
			q.wantEnablement(enabled, noCommit)
		})

		must(t, os.Rename(q.remote.Path+".away", q.remote.Path))
		q.wantEnablement(enabled, head)
	})
}

func TestAStatusWithoutACommitCallsNoGit(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s *server) {
		q := s.newQueue()
		enabled, calls := q.enable(2), filepath.Join(s.dir, "git-calls")
		// With git failing, no answer can come from an earlier call either.
		s.interceptGit("*", "echo >> '"+calls+"'; exit 1")
		callsGit := func(ask func()) bool {
			before := readFile(t, calls)
			ask()
			return readFile(t, calls) != before
		}

		s.beforeAndAfterAReplay(func() {
			// The queue's own work may call git at the same moment, but not every time.
			await(t, "a status without a call of git", func() bool { return !callsGit(func() { q.wantEnablement(enabled, noCommit) }) })
			equal(t, "whether a commit's status calls git", callsGit(func() { q.wantNoStatus(q.remote.Head(), "UNAVAILABLE") }), true)
		})
	}, withGitWrapper, withoutPolling)
}
