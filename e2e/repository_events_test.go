package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/internal/gittest"
)

// happenings words the events of some names as "name subject", oldest first.
func (s *server) happenings(on ...string) (all []string) {
	s.t.Helper()
	for _, e := range decode[[]client.Event](s.cli("events", "--on", strings.Join(on, ","))) {
		var about struct {
			Branch, Tag, Title string
			Forced, Partial    bool
		}
		must(s.t, json.Unmarshal(e.Payload, &about))
		words := []string{e.Event, about.Branch, about.Tag, about.Title, map[bool]string{true: "forced"}[about.Forced], map[bool]string{true: "partial"}[about.Partial]}
		all = append(all, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	return all
}

func (q *queue) happenings() string { return q.server.cli("events", "--queue", q.name).stdout }

func (s *server) awaitHappening(wanted string) {
	s.t.Helper()
	name, _, _ := strings.Cut(wanted, " ")
	await(s.t, wanted, func() bool { return slices.Contains(s.happenings(name), wanted) })
}

func TestWhatHappensToRefsIsFoundEvenAfterAnAbsence(t *testing.T) {
	t.Parallel()
	s, remote := start(t, withLoopbackReceivers), gittest.NewRemote(t)
	for _, name := range []string{"release", "doomed", "amended"} {
		remote.Branch(name, "main", gittest.Files{name: name})
	}
	remote.SetRef("refs/tags/v0", "main")
	hook := s.subscribe(accepting, "--on", "tag.created")
	s.newQueueOn(remote, "true")
	s.cli("queue", "create", "second", "--repo", "file://"+remote.Path, "--target", "release", "--check", "ok=true")
	s.awaitHappening("repository.surveyed")

	s.stop()
	remote.Branch("topic", "main", gittest.Files{"a": "a"}, gittest.Message("First"))
	remote.Commit("topic", gittest.Files{"b": "b"}, gittest.Message("Second"))
	remote.Amend("amended", gittest.Files{"c": "c"}, gittest.Message("Amended"))
	remote.DeleteBranch("doomed")
	remote.Git("tag", "-d", "v0")
	remote.Git("-c", "user.name=Tagger", "-c", "user.email=tagger@example.com", "tag", "-a", "-m", "One", "v1", "topic")
	remote.Git("tag", "not-a-commit", "main^{tree}")
	s.restart()

	s.awaitHappening("tag.created v1")
	equal(t, "the events", s.happenings("repository", "commit", "branch", "tag"), []string{
		"repository.watched", "repository.surveyed", "branch.moved amended forced", "commit.created amended Amended", "branch.deleted doomed", "tag.removed v0",
		"branch.created topic", "commit.created topic First", "commit.created topic Second", "tag.created v1",
	})
	var sent string
	await(t, "the webhook", func() bool {
		hook.mu.Lock()
		defer hook.mu.Unlock()
		if len(hook.accepted) > 0 {
			sent = hook.accepted[0].body
		}
		return sent != ""
	})
	mentions(t, "what the webhook was sent", sent, `"queue":null`, `"repo":"`+remote.Path, string(remote.Ref("topic")))
	export := filepath.Join(t.TempDir(), "audit.json")
	writeFile(t, export, s.cli("audit", "export").stdout)
	mentions(t, "the audit export", readFile(t, export), `"tag.created"`)
	s.cli("audit", "verify", export)
	s.run(call{args: []string{"events", "--on", "commit", "--queue", "second"}}).refused("INVALID_ARGUMENT", "belong to no queue")
}

func TestALandingRaisesItsCommitWithoutAPollAndNothingOfInterlocksOwn(t *testing.T) {
	t.Parallel()
	s, remote := start(t, withoutPolling), gittest.NewRemote(t)
	remote.Branch("a", "main", gittest.Files{"a.txt": "a"}, gittest.Message("Add a"))
	q := s.newQueueOn(remote, "true", "--strategy", "fast-forward")
	s.awaitHappening("repository.surveyed")

	q.do("add", "a", "--wait")

	s.awaitHappening("branch.moved main")
	equal(t, "the events", s.happenings("commit", "branch", "tag"), []string{"branch.moved main", "commit.created main Add a"})
}

func TestALongPushRaisesItsNewestCommitsAndLostAccessIsRecorded(t *testing.T) {
	t.Parallel()
	s := start(t, withFlags("--poll-interval", "50ms"))
	q := s.newQueue()
	s.awaitHappening("repository.surveyed")
	q.remote.Branch("interlock/hidden", "main", gittest.Files{"n": "0"})
	for n := 1; n <= 51; n++ {
		q.remote.Commit("interlock/hidden", gittest.Files{"n": fmt.Sprint(n)}, gittest.Message(fmt.Sprint("Step ", n)))
	}
	q.remote.SetRef("refs/heads/long", "interlock/hidden")
	s.awaitHappening("branch.created long partial")
	commits := s.happenings("commit")
	equal(t, "the commits", fmt.Sprint(len(commits), " ", commits[0]), "50 commit.created long Step 2")

	must(t, os.Rename(q.remote.Path, q.remote.Path+".away"))
	s.awaitHappening("repository.access_lost")
	must(t, os.Rename(q.remote.Path+".away", q.remote.Path))
	s.awaitHappening("repository.access_restored")
}
