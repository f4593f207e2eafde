package e2e

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/interlock-mq/interlock/internal/gittest"
)

// historyQuery adds times, notes and links to what stateQuery and postMergeQuery ask.
const historyQuery = `query($name: String!) { queue(name: $name) {
  createdAt operationalVersion operationalNote { actor reason at } depth setAside policy { version digest file } lastGreen { at }
  enablementHistory(first: 10) { edges { cursor node { state effectiveFromCommitUri version changedAtMs actor reason } } }
  items(first: 20) { edges { cursor node {
    admittedAt updatedAt closed reverts { id } revertedBy { id } explanation { summary details waitsFor advice }
    timeline(first: 40) { nodes { event actor at state reason detail candidateId } }
  } } }
  submissions(first: 20) { nodes { id preparedAt resolvedAt items { id } } }
  validations(first: 20) { nodes { requestedBy requestedAt startedAt finishedAt evidence { startedAt finishedAt output { text } } } }
  breakages(first: 10) { nodes { number detail openedAt closedAt } }
  incidents(first: 10) { nodes { openedAt closure { at } } }
  bypasses(first: 10) { nodes { at } }
} }`

// runAPipelineAndAProposal leaves something in the read models that liveThroughEverything does not reach.
func (s *server) runAPipelineAndAProposal() {
	s.t.Helper()
	piped := s.newQueueWithPipelines(gittest.NewRemote(s.t), map[string]string{"build": "{dispatch: true, commands: 'true'}"})
	s.cli("pipeline", "dispatch", piped.name, "build", "--wait")
	proposed, _ := s.newQueueForProposals("true", "")
	proposed.awaitProposal("f/a", proposed.branch("f/a"), "PASSED")
}

// liveThroughEverything leaves something in every other read model, and nothing more to do.
func (v validated) liveThroughEverything() {
	v.t.Helper()
	v.enableGreen()
	v.remote.Branch("broken", "main", brokenFiles)
	v.remote.Branch("rival", "main", gittest.Files{"feature.txt": "rival\n"})
	v.branch("feature")
	v.do("add", "feature", "broken", "rival")
	v.awaitSetAside("broken", "FAILED", "REQUIRED_CHECK_FAILED")
	v.awaitSetAside("rival", "BLOCKED", "CONFLICT")
	v.do("policy set", "--check", "lint=true", "--reason", "lint is clean")
	v.awaitRun(v.push("bypass"), "GREEN")

	v.propose("bad")
	v.awaitRun(v.awaitItem("bad", "COMPLETED").LandedCommit, "RED")
	v.do("revert", "bad", "--wait")
	green := v.awaitRun(v.remote.Head(), "GREEN").Commit
	await(v.t, "the verified branch to follow", func() bool { return v.remote.Ref("verified/main") == green })
	v.push("uncovered")
	v.disable(3)

	v.remote.Hook("post-receive", "git update-ref "+mainRef+" "+string(v.remote.Head()))
	v.propose("rewound")
	raised := v.awaitHealth("FROZEN").Incidents.Nodes[0]
	v.remote.RemoveHook("post-receive")
	v.do("incident close", raised.ID, "--reason", "a hook reset the branch")
	v.do("resume")
	last := v.awaitItem("rewound", "COMPLETED").LandedCommit
	v.settle()
	await(v.t, "the repository's record to have the last landing", func() bool {
		return strings.Contains(v.server.cli("events", "--on", "branch.moved").stdout, string(last))
	})
}

// readModels lists the rows of each table.
func (s *server) readModels() map[string][]string {
	s.t.Helper()
	database := s.database()
	defer database.Close()
	column := func(query string) []string {
		rows, _ := database.Query(s.t.Context(), query)
		values, err := pgx.CollectRows(rows, pgx.RowTo[string])
		must(s.t, err)
		return values
	}
	tables := map[string][]string{}
	for _, name := range column("SELECT tablename::text FROM pg_tables WHERE schemaname = 'read_models'") {
		tables[name] = column("SELECT t::text FROM " + pgx.Identifier{"read_models", name}.Sanitize() + " t ORDER BY 1")
	}
	return tables
}

// traces is what the queue has done to the world and to the log.
func (v validated) traces() []string {
	v.t.Helper()
	events := v.server.events()
	return []string{
		v.remote.Git("for-each-ref"), v.remote.Git("log", "--walk-reflogs", "--format=%H %gs", mainRef, "--"),
		readFile(v.t, v.passes), readFile(v.t, v.record), events[len(events)-1].Position.String(),
	}
}

func TestAReplayGivesTheSameRowsAndAnswersAndRepeatsNothing(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s *server) {
		s.runAPipelineAndAProposal()
		v := s.newValidated("verified_branch: verified/main")
		v.liveThroughEverything()
		answers := func() string {
			return v.rawAnswer(stateQuery) + v.rawAnswer(postMergeQuery) + v.rawAnswer(historyQuery)
		}
		traces, rows, answered := v.traces(), s.readModels(), answers()

		s.dropAndReplay()

		replayed := s.readModels()
		equal(t, "the number of tables", len(replayed), len(decode[[]struct{}](s.cli("projections", "status"))))
		for table, got := range replayed {
			equal(t, "whether the history left rows in "+table, len(got) > 0, true)
			equal(t, "the rows of "+table, strings.Join(got, "\n"), strings.Join(rows[table], "\n"))
		}
		equal(t, "the answers", answers(), answered)
		equal(t, "the refs, the pushes, the checks' records and the log's head", v.traces(), traces)
	})
}

func TestLandingsAndQueriesGoOnDuringAReplay(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s *server) {
		check := newGate(t)
		q := s.newQueueOn(gittest.NewRemote(t), check.hold(":"))
		q.propose("first", "second")
		check.awaitArrival()
		database := s.database()
		defer database.Close()
		// A reader of an old table keeps the replay from ending.
		reader, err := database.Begin(t.Context())
		must(t, err)
		defer func() { _ = reader.Rollback(t.Context()) }()
		_, err = reader.Exec(t.Context(), "LOCK TABLE read_models.queue_log IN ACCESS SHARE MODE")
		must(t, err)

		s.cli("projections", "replay", "--no-wait")
		await(t, "the replay to wait for the reader", func() bool {
			return s.execute(`SELECT FROM pg_locks JOIN pg_database d ON d.oid = database
				WHERE datname = current_database() AND relation = 'read_models.queue_log'::regclass AND NOT granted`) > 0
		})
		check.open()
		q.wantLanded("first", "second")

		must(t, reader.Rollback(t.Context()))
		s.cli("projections", "replay")
		q.wantLanded("first", "second")
	})
}
