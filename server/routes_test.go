package server_test

import (
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/audit"
	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/work"
	"github.com/interlock-mq/interlock/server"
)

// openRoutes need no token: they hold no data, or are how one signs in. A forge's webhook has a signature instead.
var openRoutes = []string{
	"GET /explorer", "GET /explorer/", "GET /readyz", "GET /healthz", "GET /session", "POST /session", "DELETE /session", "GET /oidc", "GET /oidc-callback",
}

// routePermissions has what each other route needs. One that is in neither list fails the test.
var routePermissions = map[string]access.Permission{
	"/graphql": access.Read, "GET /audit/export": access.Read,
	"GET /backup/tables": access.AdministerSite, "GET /log/events": access.AdministerSite, "GET /log/events/{position}": access.AdministerSite,
	"POST " + work.ClaimPath: access.RunChecks, "POST " + work.RenewPath: access.RunChecks, "POST " + work.WatchPath: access.RunChecks,
	"POST " + work.OutputPath: access.RunChecks, "POST " + work.ReportPath: access.RunChecks, "POST " + work.ReleasePath: access.RunChecks,
	"POST " + work.ObjectsPath: access.RunChecks, "POST " + work.ExtrasPath: access.RunChecks,
}

var aRunner = object{"name": "box", "slots": 1}

func (c caller) visitRoute(pattern string) reply {
	c.t.Helper()
	method, path, found := strings.Cut(pattern, " ")
	if !found {
		return c.ask(viewerQuery, nil)
	}
	path = strings.NewReplacer("{tenant}", access.DefaultTenant, "{queue}", "app").Replace(path)
	return c.send(c.request(method, regexp.MustCompile(`\{.*\}`).ReplaceAllString(path, logStart), encode(c.t, object{"runner": aRunner, "queue": "app", "key": "k"})))
}

func TestNoRouteAnswersWithoutATokenOrItsPermission(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.createQueue("app", externalCheck)
	callers := map[access.Role]caller{access.Admin: s.newTenant("acme")}
	for _, role := range slices.DeleteFunc(access.Roles(), func(role access.Role) bool { return role == access.Admin }) {
		callers[role] = s.newToken(string(role), role)
	}
	for _, pattern := range slices.DeleteFunc(server.RoutePatterns(), func(pattern string) bool { return slices.Contains(openRoutes, pattern) }) {
		s.withToken("").visitRoute(pattern).refused(pattern, fault.Unauthenticated, "")
		permission, known := routePermissions[pattern]
		if !known && !strings.HasPrefix(pattern, "POST /webhooks/") {
			t.Errorf("routePermissions does not say what %s needs", pattern)
		}
		for role, as := range callers {
			if known && !slices.Contains(role.Permissions(), permission) {
				as.visitRoute(pattern).refused(pattern+" as "+string(role), fault.PermissionDenied, "lacks the permission "+string(permission))
			}
		}
	}
}

func (c caller) runnerCall(path string, call object) reply {
	c.t.Helper()
	return c.send(c.request(http.MethodPost, path, encode(c.t, with(call, "runner", aRunner))))
}

func (c caller) claim(key string) work.Job {
	c.t.Helper()
	var answer work.Reply
	check(c.t, json.Unmarshal([]byte(c.runnerCall(work.ClaimPath, object{"key": key}).body), &answer))
	if answer.Job == nil {
		c.t.Fatal("there was no check to claim")
	}
	return *answer.Job
}

func TestChecksAndSourceStayWithTheirTenantAndQueue(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	twin := s.newTwin("acme")
	command := object{"file": serially, "checks": []object{{"name": "test", "command": "true"}}}
	for _, each := range []struct {
		*site
		queue string
	}{{s, "app"}, {s, "other"}, {twin, "app"}} {
		each.createQueue(each.queue, command)
		each.enqueue(each.queue, "for-"+each.queue)
		each.awaitItem(each.queue, "for-"+each.queue, "VALIDATING")
	}
	// The oldest check is the default tenant's app's, so each of these has passed over it.
	stranger, neighbour, own := twin.newToken("farm", access.Runner), s.grantedToken("corner", access.Runner, "other"), s.newToken("farm", access.Runner)
	equal(t, "the stranger's check", stranger.claim("k").Tenant, "acme")
	equal(t, "the neighbour's check", neighbour.claim("k").Queue, "other")
	job := own.claim("k")
	held := object{"queue": "app", "lease": job.Lease, "output": []byte("printed"), "result": object{"verdict": work.Passed}}
	equal(t, "the status of its holder's output", own.runnerCall(work.OutputPath, held).status, http.StatusOK)

	ofApp, ofOther := s.grantedToken("of-app", access.Viewer, "app"), s.grantedToken("of-other", access.Viewer, "other")
	listed := func(viewer caller) []string {
		var tokens []string
		for _, runner := range pick[[]struct{ Token string }](viewer.ask(`{ runners { token } }`, nil), "runners") {
			tokens = append(tokens, runner.Token)
		}
		return tokens
	}
	eventually(t, "a viewer of app to be shown farm, and one of other corner too", func() bool {
		// A runner is listed only for a moment after its call.
		for _, runner := range []caller{stranger, neighbour, own} {
			runner.claim("k")
		}
		return slices.Equal(listed(ofApp), []string{"farm"}) && slices.Equal(listed(ofOther), []string{"corner", "farm"})
	})

	s.storesNothing("another's claim", func() {
		for _, path := range []string{work.RenewPath, work.WatchPath, work.OutputPath, work.ReportPath, work.ReleasePath, work.ObjectsPath, work.ExtrasPath} {
			equal(t, "the stranger at "+path, stranger.runnerCall(path, held).status, http.StatusGone)
			equal(t, "the neighbour at "+path, neighbour.runnerCall(path, held).status, http.StatusGone)
		}
	})
	const outputQuery = `{ queue(name: "app") { currentCandidates { evidence { output { text } } } } }`
	equal(t, "the output", pick[string](s.ask(outputQuery, nil), "queue.currentCandidates.0.evidence.0.output.text"), "printed")
	equal(t, "the twin's output", pick[string](twin.ask(outputQuery, nil), "queue.currentCandidates.0.evidence.0.output.text"), "")

	wanted := object{"candidate": job.Candidate}
	reader := s.tokenWith(object{"name": "reader", "role": access.Viewer, "grants": []object{{"queue": "other", "role": access.Developer}}})
	blind := s.grantedToken("blind", access.Developer, "other")
	for _, path := range []string{work.ObjectsPath, work.ExtrasPath} {
		twin.runnerCall(path, wanted).refused("another tenant's source", fault.NotFound, "no candidate")
		blind.runnerCall(path, wanted).refused("a hidden queue's source", fault.NotFound, "no candidate")
		reader.runnerCall(path, wanted).refused("a visible queue's source", fault.PermissionDenied, string(access.ReadSource))
		equal(t, "the admin's status at "+path, s.runnerCall(path, wanted).status, http.StatusOK)
	}
}

func TestAnExportHasOnlyWhatItsCallerMayReadAndStillVerifies(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.createQueue("app", externalCheck)
	twin := s.newTwin("acme")
	twin.createQueue("app", externalCheck)
	s.createQueue("other", externalCheck)
	neighbour := s.grantedToken("neighbour", access.Viewer, "other")
	key, err := audit.ParseKey(pick[string](s.ask(`{ server { auditKey } }`, nil), "server.auditKey"))
	check(t, err)
	for _, each := range []struct {
		caller
		has, lacks, proves string
	}{
		{s.caller, s.remote.Path, "acme", "every queue and token"},
		{twin.caller, twin.remote.Path, s.remote.Path, "every queue and token"},
		{neighbour, "default/other", `"app"`, "history of other up to"},
	} {
		export := each.send(each.request(http.MethodGet, "/audit/export", "")).body
		verdict, err := audit.Verify(strings.NewReader(export), key)
		if err != nil || !strings.Contains(export, each.has) || strings.Contains(export, each.lacks) || !strings.Contains(verdict.Proves(), each.proves) {
			t.Errorf("want an export with %s and without %s; got %v, %q and %s", each.has, each.lacks, err, verdict.Proves(), export)
		}
	}
	neighbour.send(neighbour.request(http.MethodGet, "/audit/export?queue=app", "")).refused("another queue", fault.PermissionDenied, "merge_queue.read")
}
