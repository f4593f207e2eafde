package forge_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/scm/gitea/giteatest"
	"github.com/interlock-mq/interlock/scm/github/githubtest"
	"github.com/interlock-mq/interlock/server"
)

func TestTheDoctorFixesTheForgeAndThatCanBeUndone(t *testing.T) {
	deaf := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(deaf.Close)
	s := newStory(t, onGitea, func(c *server.Config) { c.PublicURL = deaf.URL })
	stage := s.Stage.(*giteatest.Stage)
	dir := t.TempDir()
	run := s.cli(dir)
	must(0, os.WriteFile(filepath.Join(dir, "policy.yaml"), []byte("pull_requests: {on_drift: freeze}"), 0o600))(t)
	create := fmt.Sprintf("queue create app --repo %s.git --credential forge --external-check build=ci --policy policy.yaml", s.Options().URL)

	stage.Grant(giteatest.Bot, "write")
	run(1, create, "is not an administrator of the repository")
	stage.Grant(giteatest.Bot, "admin")
	s.Protect(trunk, forge.Protection{Other: []string{"any"}})
	run(1, create, "cannot enforce: protected file patterns")
	s.Protect(trunk, forge.Protection{SignedCommits: true})
	run(1, create, "requires signed commits", "set signing_key")
	s.Protect(trunk, forge.Protection{Approvals: 1})
	before := must(s.Forge.Protection(t.Context(), trunk))(t)
	run(0, create, "lands changes on trunk", "Set up Gitea")

	run(1, "queue doctor app", "the queue may not push to it", "as closed, not merged", "no working webhook", "interlock queue doctor app --fix")
	run(1, "queue doctor app --dry-run", "Plan: Let only queue-bot push")
	run(1, "queue doctor app --fix --backup policy.yaml", "nothing was changed")
	s.equal("the protection", must(s.Forge.Protection(t.Context(), trunk))(t), before)
	run(0, "queue doctor app --fix --backup saved.json", "Plan: Add a signed webhook", "interlock queue restore-forge saved.json", "only the queue moves trunk")
	pull := s.Propose("by-number")
	run(0, "queue add app 1", "needs 1 approval")
	run(0, "queue explain app "+pull.URL, "It joins the line by itself")

	s.stop()
	run(0, "queue restore-forge saved.json", "as it was before the fix")
	s.equal("the restored protection", must(s.Forge.Protection(t.Context(), trunk))(t), before)
	s.equal("the webhooks", len(must(s.Forge.Webhooks(t.Context()))(t)), 0)

	s.start()
	s.await("the drift freezes the queue", func() bool { return s.queue().OperationalState == client.OperationalStateFrozen })
	s.contains("the drift", string(s.events("protection.drifted")[0].Payload), "others may merge into it")
}

func TestTheDoctorWorksAroundWebhooksThatItMayNotSee(t *testing.T) {
	deaf := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(deaf.Close)
	s := newStory(t, onGitHub, func(c *server.Config) { c.PublicURL = deaf.URL })
	s.Stage.(*githubtest.Site).WithAccess(func(a *githubtest.Access) { delete(a.Permissions, "repository_hooks") })
	must(0, s.createAt(s.Options().URL, "strategy: squash"))(t)
	run := s.cli(t.TempDir())
	run(1, "queue doctor app", "others may push to it", "could not list the webhooks", "update_branches")
	run(1, "queue doctor app --fix", "only the queue moves trunk", "let the credential manage webhooks")
}
