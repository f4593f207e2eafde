package server_test

import (
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/internal/gittest"
)

func TestSearchingItemsAndCandidates(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.createQueue("app", externalCheck)
	revision := string(s.remote.Branch("fix/signals", "main", gittest.Files{"a.txt": "a"}, gittest.Message("Mend 100% of the Points")))
	s.mutate("enqueue", object{"queue": "app", "changes": []string{"fix/signals"}}).ok()
	s.report("fix/signals", "PASSED")
	s.awaitItem("app", "fix/signals", "COMPLETED")
	head, tree := string(s.remote.Head()), string(s.remote.Tree("main"))

	const query = `query ($text: String) { queue(name: "app") {
		items(search: $text) { nodes { id } }
		candidates(search: $text) { nodes { all: evidence { check } absent: evidence(check: "absent") { check } } }
	} }`
	count := func(answer reply, path string) int { return len(pick[[]object](answer, "queue."+path)) }
	for text, want := range map[string][2]int{
		"x/SIG": {1, 0}, " the points ": {1, 0}, "0% of": {1, 0}, revision[:7]: {1, 0}, strings.ToUpper(head): {1, 1}, tree[:7]: {0, 1},
		revision[:6]: {0, 0}, revision[1:]: {0, 0}, "fix_signals": {0, 0}, "M%d": {0, 0}, "' OR true --": {0, 0}, "?\x00": {0, 0},
	} {
		answer := s.ask(query, object{"text": text})
		equal(t, "the items and candidates for "+text, [2]int{count(answer, "items.nodes"), count(answer, "candidates.nodes")}, want)
	}
	answer := s.ask(query, nil)
	equal(t, "the evidence of every check, and of one that it lacks", [2]int{count(answer, "candidates.nodes.0.all"), count(answer, "candidates.nodes.0.absent")}, [2]int{1, 0})
}
