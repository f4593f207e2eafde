package server_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/internal/gittest"
)

// Outside scripts rely on these very names and types.
func TestThePublishedQueryAnswers(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.createQueue("app", externalCheck)
	s.enqueue("app", "good", "bad")
	s.report("good", "PASSED")
	s.report("bad", "FAILED")
	s.awaitItem("app", "bad", "FAILED")

	const query = `query ($name: String!, $first: Int, $after: String, $states: [ItemState!]) {
		queue(name: $name) {
			name
			items(first: $first, after: $after, states: $states) {
				nodes { id change revision state landedCommit }
				edges { cursor node { id change revision state landedCommit } }
				pageInfo { hasNextPage endCursor }
			}
		}
	}`
	type item struct {
		ID, Change, State string
		Revision          repo.CommitID
		LandedCommit      *repo.CommitID
	}
	all := s.ask(query, object{"name": "app"})
	items := pick[[]item](all, "queue.items.nodes")
	if len(items) != 2 || items[0].ID == items[1].ID {
		t.Fatalf("got %+v, want two items", items)
	}
	equal(t, "the name", pick[string](all, "queue.name"), "app")
	equal(t, "the items", items, []item{
		{items[0].ID, "good", "COMPLETED", s.remote.Ref("good"), new(s.remote.Head())},
		{items[1].ID, "bad", "FAILED", s.remote.Ref("bad"), nil},
	})
	equal(t, "the last edge", pick[item](all, "queue.items.edges.1.node"), items[1])

	for what, variables := range map[string]object{
		"the failed items": {"name": "app", "states": []string{"FAILED", "BLOCKED"}},
		"the second page":  {"name": "app", "first": 1, "after": pick[string](all, "queue.items.edges.0.cursor")},
	} {
		equal(t, what, pick[[]item](s.ask(query, variables), "queue.items.nodes"), items[1:])
	}
	equal(t, "an unknown queue", string(s.ask(query, object{"name": "absent"}).ok().Data), `{"queue":null}`)
}

func TestThePublishedStatusQueryAnswers(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.createQueue("app", externalCheck)
	s.operate("app", "FROZEN").ok()
	before := s.remote.Head()
	boundary := s.remote.Commit("main", gittest.Files{"a.txt": "a"})
	s.mutate("setEnablement", object{"queue": "app", "state": "ENABLED"}).ok()

	const query = `query ($queue: String!, $changeUri: String) {
		queueStatus(queue: $queue, changeUri: $changeUri) { enablement { state effectiveFromCommitUri version changedAtMs } operationalState }
	}`
	type enablement struct {
		State                  string
		EffectiveFromCommitURI *string
		Version                int
	}
	uri := "git://localhost" + strings.TrimSuffix(s.remote.Path, ".git") + "/refs%2Fheads%2Fmain/" + string(boundary)
	enabled := enablement{"ENABLED", &uri, 2}
	for selector, want := range map[any]enablement{nil: enabled, uri: enabled, boundary[:7]: enabled, before: {"DISABLED", nil, 1}} {
		answer := s.ask(query, object{"queue": "app", "changeUri": selector})
		equal(t, fmt.Sprint("the status of ", selector), encode(t, pick[enablement](answer, "queueStatus.enablement")), encode(t, want))
		equal(t, "the operational state", pick[string](answer, "queueStatus.operationalState"), "FROZEN")
		equal(t, "whether the change has a time", pick[int64](answer, "queueStatus.enablement.changedAtMs") > 0, true)
	}
}

func TestAClientReadsItsOwnWrites(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.createQueue("app", externalCheck)
	var last string
	for i := range 40 {
		state := []string{"PAUSED", "ACTIVE"}[i%2]
		written := s.ask(fmt.Sprintf(`mutation { set: setOperationalState(input: {queue: "app", state: %s}) { position queue { operationalState } } }`, state), nil)
		equal(t, "the mutation's own answer", pick[string](written, "set.queue.operationalState"), state)
		equal(t, "the next query", pick[string](s.ask(`{ queue(name: "app") { operationalState } }`, nil), "queue.operationalState"), state)
		position := pick[string](written, "set.position")
		if position <= last {
			t.Errorf("the position went from %s to %s", last, position)
		}
		last = position
	}
}

func TestEachMutationOfARequestSeesThoseBeforeIt(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.createQueue("app", externalCheck)
	s.operate("app", "FROZEN").ok()
	s.branch("change")
	answer := s.ask(`mutation {
		enqueue(input: {queue: "app", changes: ["change"]}) { admissions { item { ...Standing } } }
		holdItem(input: {queue: "app", item: "change"}) { item { ...Standing } }
		releaseItem(input: {queue: "app", item: "change"}) { item { ...Standing } }
	}
	fragment Standing on Item { state queue { depth } }`, nil)
	for path, want := range map[string]string{
		"enqueue.admissions.0.item": "WAITING 1", "holdItem.item": "BLOCKED 0", "releaseItem.item": "WAITING 1",
	} {
		equal(t, path, fmt.Sprint(pick[string](answer, path+".state"), " ", pick[int](answer, path+".queue.depth")), want)
	}
}

func TestWhatGitCannotAnswerLeavesTheRestOfTheAnswer(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.createQueue("app", externalCheck)
	check(t, os.Rename(s.remote.Path, s.remote.Path+".away"))
	answer := s.ask(`{ queue(name: "app") { name examination { readModelsLag } } }`, nil)
	equal(t, "the errors", len(answer.Errors), 1)
	equal(t, "the data", string(answer.Data), `{"queue":{"name":"app","examination":null}}`)
}
