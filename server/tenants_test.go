package server_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
)

func (s *site) lend(tenant string, loans ...string) {
	s.t.Helper()
	s.mutate("setTenant", object{"name": tenant, "lend": loans}).ok()
}

func (s *site) takeBack(tenant string, loans ...string) {
	s.t.Helper()
	s.mutate("setTenant", object{"name": tenant, "takeBack": loans}).ok()
}

func (s *site) setQuota(tenant string, quota access.Quota, limit any) {
	s.t.Helper()
	s.mutate("setTenant", object{"name": tenant, "quotas": []object{{"quota": quota, "limit": limit}}}).ok()
}

func (c caller) awaitHealth(health string) (notices string) {
	c.t.Helper()
	eventually(c.t, "the queue to be "+health, func() bool {
		answer := c.ask(`{ queue(name: "app") { health notices } }`, nil)
		notices = answer.body
		return pick[string](answer, "queue.health") == health
	})
	return notices
}

func TestALocalPathNeedsALoanForAsLongAsItIsUsed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.createQueue("app", externalCheck)
	acme := s.newTwin("acme")
	folder := filepath.Dir(acme.remote.Path)
	check(t, os.Symlink(s.remote.Path, filepath.Join(folder, "link.git")))
	create := func(path string) reply {
		return acme.mutate("createQueue", object{"name": "second", "repo": path, "target": "main", "policy": externalCheck})
	}
	outside, err := filepath.Rel(folder, s.remote.Path)
	check(t, err)
	for _, path := range []string{s.remote.Path, "file://" + s.remote.Path, folder + "/" + outside, folder + "/link.git", folder + "/link", folder + "-not", "/absent"} {
		create(path).refused(path, fault.PermissionDenied, "the tenant acme may not use that path")
	}

	acme.createQueue("app", externalCheck)
	acme.enqueue("app", "change")
	tested := acme.awaitItem("app", "change", "VALIDATING")
	s.takeBack("acme", "folder:"+folder)
	acme.report("change", "PASSED")
	equal(t, "whether the notices say why", strings.Contains(acme.awaitHealth("UNHEALTHY"), "--lend folder:"), true)
	equal(t, "whether it has landed without the loan", string(acme.remote.Head()) == tested.Commit, false)
	s.lend("acme", "folder:"+folder, "folder:"+s.remote.Path)
	acme.awaitItem("app", "change", "COMPLETED")

	taken := create(s.remote.Path)
	taken.refused("another tenant's target", fault.AlreadyExists, "cannot be given a queue")
	equal(t, "whether the refusal names the holder", strings.Contains(taken.body, "app") || strings.Contains(taken.body, "default"), false)
}

func TestTheServersRunnersServeOnlyWhileLentAndWithinTheQuota(t *testing.T) {
	t.Parallel()
	config := newConfig(t)
	config.Runners = 3
	s := startSite(t, config)
	acme, gate := s.newTwin("acme"), filepath.Join(t.TempDir(), "gate")
	waits := fmt.Sprintf("until [ -e %s ]; do sleep 0.05; done", gate)
	acme.createQueue("app", object{"file": serially, "checks": []object{{"name": "a", "command": waits}, {"name": "b", "command": waits}}})
	acme.enqueue("app", "change")
	acme.awaitHealth("DEGRADED")
	// Once the runner has been through the site's own check, it has seen the tenant's, which is older.
	passOver := func(change string) {
		s.enqueue("app", change)
		s.awaitItem("app", change, "COMPLETED")
	}
	s.createQueue("app", object{"file": serially, "checks": []object{{"name": "test", "command": "true"}}})
	statuses := func() string {
		return fmt.Sprint(pick[[]struct{ Status string }](acme.ask(`{ queue(name: "app") { currentCandidates { evidence { status } } } }`, nil), "queue.currentCandidates.0.evidence"))
	}
	passOver("first")
	equal(t, "the checks without the loan", statuses(), "[{PENDING} {PENDING}]")
	equal(t, "the runners without the loan", len(pick[[]object](acme.ask(`{ runners { name } }`, nil), "runners")), 0)

	s.setQuota("acme", access.ServerChecks, 1)
	s.lend("acme", "runners")
	eventually(t, "a check to run", func() bool { return strings.Contains(statuses(), "RUNNING") })
	passOver("second")
	equal(t, "the checks under the quota", statuses(), "[{RUNNING} {PENDING}]")
	equal(t, "the site's own share", fmt.Sprint(pick[[]object](s.ask(`{ runners { busy slots } }`, nil), "runners")), "[map[busy:0 slots:3]]")

	s.takeBack("acme", "runners")
	eventually(t, "the running check to be stopped", func() bool { return statuses() == "[{PENDING} {PENDING}]" })
	check(t, os.WriteFile(gate, nil, 0o600))
	s.lend("acme", "runners")
	acme.awaitItem("app", "change", "COMPLETED")
}

func TestATenantReachesAPrivateAddressOnlyByLoan(t *testing.T) {
	t.Parallel()
	config := newConfig(t)
	config.WebhookNetworks = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
	s := startSite(t, config)
	var requests atomic.Int32
	inside := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	t.Cleanup(inside.Close)
	acme := s.newTenant("acme")
	acme.mutate("setSecret", object{"name": "key", "value": "a-value"}).ok()
	acme.mutate("createOutgoingWebhook", object{"name": "hook", "url": inside.URL, "on": []string{"remote.failed"}}).ok()
	// The site's own request leaves a connection open, which the tenant must not be handed.
	s.mutate("createOutgoingWebhook", object{"name": "hook", "url": inside.URL, "on": []string{"remote.failed"}}).ok()
	s.mutate("pingOutgoingWebhook", object{"name": "hook"}).ok()

	create := object{"name": "app", "repo": inside.URL + "/team/app.git", "target": "main", "policy": externalCheck}
	attempts := map[string]func() reply{
		"git": func() reply { return acme.mutate("createQueue", create) },
		"a forge": func() reply {
			return acme.mutate("createQueue", with(with(create, "credential", "key"), "forge", "GITEA"))
		},
		"finding the forge": func() reply { return acme.mutate("createQueue", with(create, "credential", "key")) },
		"a webhook": func() reply {
			return acme.ask(`mutation { pingOutgoingWebhook(input: {name: "hook"}) { delivery { failure } } }`, nil)
		},
	}
	for _, lent := range []bool{false, true, false} {
		if lent {
			s.lend("acme", "network:127.0.0.1")
		}
		for what, attempt := range attempts {
			before := requests.Load()
			answer := attempt()
			if reached, told := requests.Load() > before, strings.Contains(answer.body, "not at a public address"); reached != lent || told == lent {
				t.Errorf("%s, with the loan %t: reached %t, and got %s", what, lent, reached, answer.body)
			}
		}
		if lent {
			s.takeBack("acme", "network:127.0.0.1/32")
		}
	}
}

func TestAnOutgoingWebhookHearsOnlyItsTenant(t *testing.T) {
	t.Parallel()
	config := newConfig(t)
	config.WebhookNetworks = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
	s := startSite(t, config)
	bodies := make(chan string, 100)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- string(body)
	}))
	t.Cleanup(receiver.Close)
	acme := s.newTenant("acme", "network:127.0.0.1")
	acme.mutate("createOutgoingWebhook", object{"name": "hook", "url": receiver.URL}).ok()
	s.createQueue("app", externalCheck)
	s.newToken("theirs", access.Viewer)
	acme.newToken("ours", access.Viewer)
	if first := receive(t, "a delivery", bodies); !strings.Contains(first, `"name":"ours"`) {
		t.Errorf("the first delivery is %s", first)
	}
}

func TestQuotasBoundWhatATenantHas(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	acme := s.newTwin("acme")
	for quota, limit := range map[access.Quota]int{access.Queues: 2, access.Items: 2, access.Tokens: 2, access.Secrets: 1, access.Webhooks: 0} {
		s.setQuota("acme", quota, limit)
	}
	acme.createQueue("app", externalCheck)
	for i := range 6 {
		acme.remote.SetRef(repo.BranchRef(fmt.Sprint("q", i)), "main")
	}
	create := func(i int) reply {
		return acme.mutate("createQueue", object{"name": fmt.Sprint("q", i), "repo": acme.remote.Path, "target": fmt.Sprint("q", i), "policy": externalCheck})
	}
	equal(t, "the answers to five at once", atOnce(5, create), map[fault.Code]int{"": 1, fault.ResourceExhausted: 4})
	acme.mutate("archiveQueue", object{"queue": pick[string](acme.ask(`{ queues { nodes { name } } }`, nil), "queues.nodes.1.name")}).ok()
	create(5).ok()

	acme.enqueue("app", "landed")
	acme.report("landed", "PASSED")
	acme.awaitItem("app", "landed", "COMPLETED")
	acme.enqueue("app", "a")
	acme.enqueue("q5", "b")
	acme.branch("c")
	acme.newToken("second", access.Viewer)
	for range 2 {
		acme.mutate("setSecret", object{"name": "first", "value": "a-value"}).ok()
	}
	acme.mutate("enqueue", object{"queue": "app", "changes": []string{"a"}}).ok()
	more := map[string]object{
		"enqueue": {"queue": "app", "changes": []string{"c"}}, "createToken": {"name": "third", "role": access.Viewer},
		"revertItem": {"queue": "app", "item": "landed"},
		"setSecret":  {"name": "second", "value": "a-value"}, "createOutgoingWebhook": {"name": "hook", "url": s.url, "on": []string{"remote.failed"}},
	}
	for mutation, input := range more {
		acme.mutate(mutation, input).refused(mutation, fault.ResourceExhausted, "its quota is")
	}
	equal(t, "the branches of reverts", acme.remote.Git("for-each-ref", "refs/heads/revert/"), "")
	equal(t, "the usage", strings.Join(strings.Fields(fmt.Sprint(pick[[]object](acme.ask(`{ tenant { quotas { used limit } } }`, nil), "tenant.quotas")[:2])), " "),
		"[map[limit:2 used:2] map[limit:2 used:2]]")
	for _, quota := range access.Quotas() {
		s.setQuota("acme", quota, nil)
	}
	for mutation, input := range more {
		acme.mutate(mutation, input).ok()
	}
}

func TestTwoTenantsMayUseOneIdempotencyKey(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, admin := range []caller{s.caller, s.newTenant("acme")} {
		leaver := admin.newToken("leaver", access.Viewer)
		admin.mutate("revokeToken", object{"name": "leaver", "idempotencyKey": "k"}).ok()
		leaver.ask(viewerQuery, nil).unauthenticated("a revoked token")
	}
}
