package server_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/vektah/gqlparser/v2/ast"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/internal/gittest"
)

// everything selects every field of every type that can be reached from one, each type at the nearest place.
// Everywhere else it selects a type's plain values.
func (h *history) everything(from *ast.Type) string {
	via := map[string]field{from.Name(): {}}
	for pending := []string{from.Name()}; len(pending) > 0; pending = pending[1:] {
		for _, f := range fieldsOf(pending[0]) {
			if _, known := via[f.definition().Type.Name()]; !known {
				via[f.definition().Type.Name()], pending = f, append(pending, f.definition().Type.Name())
			}
		}
	}
	var selection func(of string) string
	selection = func(of string) string {
		if schema.Types[of].IsLeafType() {
			return ""
		}
		var parts []string
		for _, f := range fieldsOf(of) {
			var passed []string
			for name, value := range h.paged(f) {
				passed = append(passed, name+": "+encode(h.t, value))
			}
			inner := f.definition().Type.Name()
			if via[inner] == f || schema.Types[inner].IsLeafType() {
				parts = append(parts, f.name+parenthesized(passed)+selection(inner))
			} else {
				parts = append(parts, f.name+parenthesized(passed)+plainValues(inner))
			}
		}
		return " { " + strings.Join(parts, " ") + " }"
	}
	return selection(from.Name())
}

// plainValues selects the fields of a type that take no argument and have no fields, and those of its nodes.
func plainValues(of string) string {
	parts := []string{"__typename"}
	for _, f := range fieldsOf(of) {
		if inner := f.definition().Type.Name(); f.name == "nodes" || f.name == "node" {
			parts = append(parts, f.name+plainValues(inner))
		} else if schema.Types[inner].IsLeafType() && len(f.definition().Arguments) == 0 {
			parts = append(parts, f.name)
		}
	}
	return " { " + strings.Join(parts, " ") + " }"
}

// paged are a field's arguments, with a page that keeps everything beneath it within the limit on cost.
func (h *history) paged(f field) object {
	switch {
	case f == field{"Query", "events"}:
		return with(h.arguments(f), "first", 1000)
	case f.definition().Arguments.ForName("first") != nil:
		return with(h.arguments(f), "first", 3)
	}
	return h.arguments(f)
}

// leaks lists what an answer shows of the history that the request did not itself say.
func (h *history) leaks(request object, answer reply) (found []string) {
	for _, own := range []string{
		h.remote.Path, h.landed.Commit, h.landed.Branch, h.underTest.Commit, h.openIncident, h.firstEvent, strings.TrimPrefix(h.receiver, "http://"),
		"to-override", "to-prioritize", "under-test", "validated", "to-archive", "to-revoke", "to-delete", "direct.txt", "nightly.yml",
	} {
		if strings.Contains(answer.body, own) && !strings.Contains(encode(h.t, request), own) {
			found = append(found, own)
		}
	}
	return found
}

// incidental matches what differs between two sites that were told the same: digests, positions, ids, times and the key.
var incidental = regexp.MustCompile(`[0-9a-f-]{32,}|\d{4}-\d\d-\d\dT[\d:.]+Z|"auditKey":"[^"]*"`)

// A tenant cannot tell a site that is full of another's work from one that has none, by any field, in any words.
func TestNoFieldAnswersAcrossTenants(t *testing.T) {
	t.Parallel()
	h, empty := newHistory(t), newSite(t)
	stranger, control := h.newTenant("acme"), empty.newTenant("acme")
	before := h.secretRows()
	ours := func() []int {
		// A repository is watched in the server's own time, and nobody's request.
		return sql[int](h.site, `SELECT count(*) FROM events WHERE convert_from(metadata, 'UTF8') LIKE '%"tenant":"default"%'
			AND type !~ '^(repository|mirror|commit|branch|tag|pipeline|verdict)\.'`)
	}
	events := ours()
	if events[0] == 0 {
		t.Fatal("found none of the default tenant's events")
	}
	for _, f := range fieldsOf("Query", "Subscription", "Mutation") {
		arguments, selection := h.paged(f), h.everything(f.definition().Type)
		if f.name == "createToken" || f.name == "createOutgoingWebhook" {
			selection = "{ position }" // The rest is random.
		}
		got, want := stranger.answer(f, arguments, selection), control.answer(f, arguments, selection)
		equal(t, f.String(), incidental.ReplaceAllString(got.body, "…"), incidental.ReplaceAllString(want.body, "…"))
		if got.code() == fault.InvalidArgument || got.code() == fault.ResourceExhausted {
			t.Errorf("%s: the request itself was refused, which shows nothing: %s", f, got.body)
		}
		if permission, _ := f.needs(); permission == access.AdministerSite {
			got.refused(f.String(), fault.PermissionDenied, string(permission))
		}
		if aimed, can := f.aimedAt(access.DefaultTenant, arguments); can {
			stranger.answer(f, aimed, selection).refused(f.String()+" for another tenant", fault.PermissionDenied, string(access.AdministerSite))
		}
	}
	equal(t, "the default tenant's events", ours(), events)
	equal(t, "the default tenant's secrets", h.secretRows(), before)
}

// aimedAt names a tenant in a request, if the field takes one.
func (f field) aimedAt(tenant string, arguments object) (object, bool) {
	if input, found := arguments["input"].(object); found {
		takes := schema.Types[f.definition().Arguments.ForName("input").Type.Name()].Fields.ForName("tenant") != nil
		return object{"input": with(input, "tenant", tenant)}, takes
	}
	return with(arguments, "tenant", tenant), f.definition().Arguments.ForName("tenant") != nil
}

// Fields beneath the root answer only where there is a queue, so these callers have one, and the twin's has the same name.
func TestNoFieldShowsAQueueThatTheCallerMayNotRead(t *testing.T) {
	t.Parallel()
	h := newHistory(t)
	twin := h.newTwin("twin")
	twin.createQueue("app", externalCheck)
	twin.enqueue("app", "landed")
	twin.report("landed", "PASSED")
	twin.awaitItem("app", "landed", "COMPLETED")
	elsewhere := gittest.NewRemote(t)
	h.mutate("createQueue", object{"name": "elsewhere", "repo": elsewhere.Path, "target": "main", "policy": externalCheck}).ok()
	neighbour := h.grantedToken("neighbour", access.Admin, "elsewhere")

	shown := 0
	for _, f := range fieldsOf("Query", "Subscription") {
		arguments, selection := h.paged(f), h.everything(f.definition().Type)
		for name, outsider := range map[string]caller{"another tenant": twin.caller, "another queue": neighbour} {
			if leaked := h.leaks(arguments, outsider.answer(f, arguments, selection)); leaked != nil {
				t.Errorf("%s shows %v to an admin of %s", f, leaked, name)
			}
		}
		if h.leaks(arguments, h.answer(f, arguments, selection).ok()) != nil {
			shown++
		}
	}
	if shown < 10 {
		t.Errorf("only %d fields show the history to its own admin, so a leak could go unseen", shown)
	}
	own := field{"Query", "queue"}
	equal(t, "the twin's repository", pick[string](twin.answer(own, h.arguments(own), h.everything(own.definition().Type)), "queue.repo"), twin.remote.Path)
	equal(t, "the neighbour's queues", fmt.Sprint(pick[[]struct{ Name string }](neighbour.ask(`{ queues { nodes { name } } }`, nil), "queues.nodes")), "[{elsewhere}]")
}
