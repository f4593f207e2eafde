package e2e

import (
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/internal/gittest"
)

const (
	firstAuthor  = "First Author <first@example.com>"
	secondAuthor = "Second Author <second@example.com>"
	committer    = "Merge Queue <queue@example.com>"

	authorFormat    = "%an <%ae>"
	committerFormat = "%cn <%ce>"
)

// writeFeature makes the branch feature, of two commits by two people.
func writeFeature(remote *gittest.Remote) repo.CommitID {
	remote.Branch("feature", "main", gittest.Files{"one.txt": "1\n"},
		gittest.Author("First Author", "first@example.com"), gittest.Message("Add one\n\nSigned-off-by: "+firstAuthor))
	return remote.Commit("feature", gittest.Files{"two.txt": "2\n"},
		gittest.Author("Second Author", "second@example.com"), gittest.Message("Add two\n\nSigned-off-by: "+secondAuthor))
}

func TestEachStrategyLandsItsOwnShapeAndKeepsAuthors(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s *server) {
		// land puts another change first, except where the strategy needs the feature to be up to date.
		land := func(strategy string, ahead ...string) (*gittest.Remote, repo.CommitID) {
			q := s.newQueue("--strategy", strategy)
			revision := writeFeature(q.remote)
			for _, change := range ahead {
				q.propose(change)
			}
			q.do("add", "feature")
			q.wantLanded(append(ahead, "feature")...)
			equal(t, strategy+": the content", q.remote.File("main", "one.txt")+q.remote.File("main", "two.txt"), "1\n2\n")
			return q.remote, revision
		}

		merged, revision := land("merge", "other")
		equal(t, "the merge's second parent", merged.Ref("main^2"), revision)
		equal(t, "the merge's author", merged.Show("main", authorFormat), secondAuthor)
		equal(t, "the merge's committer", merged.Show("main", committerFormat), committer)

		squashed, _ := land("squash", "other")
		equal(t, "the squashed history", squashed.Git("rev-list", "--count", "main"), "3")
		equal(t, "the squash's author", squashed.Show("main", authorFormat), firstAuthor)
		mentions(t, "the squash's message", squashed.Show("main", "%B"), "Add one", "Add two", "Co-authored-by: "+secondAuthor)

		rebased, _ := land("rebase", "other")
		equal(t, "the rebased history", rebased.Log("main"), []string{"Add two", "Add one", "Change other", "Initial commit"})
		for _, commit := range []string{"", "~1"} {
			const kept = authorFormat + " %aI %B"
			equal(t, "what a copy keeps", rebased.Show("main"+commit, kept), rebased.Show("feature"+commit, kept))
		}

		forwarded, revision := land("fast-forward")
		equal(t, "the head after a fast-forward", forwarded.Head(), revision)
	}, withFlags("--committer", committer))
}

func TestAStackLandsInOrderUnderSquashWithoutRepeatingItself(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s *server) {
		q := s.newQueue("--strategy", "squash")
		q.remote.Branch("bottom", "main", gittest.Files{"list.txt": "one\n"})
		// Merged from the old fork point, this edit would conflict with the squashed bottom.
		q.remote.Branch("top", "bottom", gittest.Files{"list.txt": "two\n"})

		q.do("add", "top", "bottom")

		q.wantLanded("bottom", "top")
		equal(t, "the history", q.remote.Log("main"), []string{"Change top", "Change bottom", "Initial commit"})
		equal(t, "the file", q.remote.File("main", "list.txt"), "two\n")
		equal(t, "mentions of the bottom in the top's message", strings.Count(q.remote.Show("main", "%B"), "bottom"), 0)
	})
}

func TestAStackWaitsForABottomThatFailed(t *testing.T) {
	t.Parallel()
	q := start(t).newQueueWithPolicy(externalPolicy)
	q.branch("bottom")
	q.remote.Branch("top", "bottom", gittest.Files{"top.txt": "top\n"})
	q.do("add", "bottom", "top")

	q.report(q.awaitCandidate("bottom"), "ci", "fail")
	q.awaitSetAside("top", "BLOCKED", "DEPENDENCY_BLOCKED", "bottom")

	q.do("retry", "bottom")
	q.pass("bottom", "top")
	q.wantLanded("bottom", "top")
}
