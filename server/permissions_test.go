package server_test

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
)

var documentedPermission = regexp.MustCompile("Needs\\s+`(merge_queue\\.[a-z_.]+)`")

// needs is the permission that the field's description names first, so the schema is the specification.
func (f field) needs() (access.Permission, bool) {
	if found := documentedPermission.FindStringSubmatch(f.definition().Description); found != nil {
		return access.Permission(found[1]), true
	}
	return access.Read, false
}

func (f field) isRoot() bool { return routes[f.owner].selection == "%s" }

// guardedFields are the root fields, through which all others are reached, and those beneath that ask for more.
func guardedFields(t *testing.T) (guarded []field) {
	for _, f := range allFields() {
		permission, documented := f.needs()
		if f.owner == "Mutation" && !documented {
			t.Errorf("the description of %s does not say which permission it needs", f)
		}
		if !slices.Contains(append(access.Admin.Permissions(), access.AdministerSite), permission) {
			t.Errorf("%s needs %s, which nobody has", f, permission)
		}
		if f.isRoot() || documented {
			guarded = append(guarded, f)
		}
	}
	return guarded
}

// namesQueue reports whether a request is about one queue, so that a role on that queue can be enough.
func (f field) namesQueue(arguments object) bool {
	if strings.Contains(f.definition().Description, "on the whole tenant") {
		return false
	}
	if input, found := arguments["input"].(object); found {
		arguments = input
	}
	return !f.isRoot() || f == field{"Query", "queue"} || arguments["queue"] != nil
}

// answer is the field's answer, or a subscription's first, which is made to start from the beginning.
func (c caller) answer(f field, arguments object, selection string) reply {
	c.t.Helper()
	if f.owner != "Subscription" {
		return c.ask(f.document(arguments, selection), arguments)
	}
	if f.definition().Arguments.ForName("after") != nil {
		arguments = with(arguments, "after", logStart)
	}
	if c.token == "" {
		return c.send(c.streamRequest(encode(c.t, object{"query": f.document(arguments, selection), "variables": arguments})))
	}
	results := c.subscribeOverSSE(f.document(arguments, selection), arguments)
	defer results.leave()
	return results.next()
}

// holder is a token, and what the documentation says that it may ask.
type holder struct {
	caller
	may func(permission access.Permission, namesQueue bool) bool
}

func (h *history) holders() map[string]holder {
	h.createQueue("elsewhere", externalCheck)
	holders := map[string]holder{
		"an admin of another queue": {h.grantedToken("neighbour", access.Admin, "elsewhere"), func(p access.Permission, namesQueue bool) bool {
			return !namesQueue && p == access.Read
		}},
	}
	queues := pick[[]struct{ Name string }](h.ask(`{ queues { nodes { name } } }`, nil), "queues.nodes")
	var names []string
	for _, queue := range queues {
		names = append(names, queue.Name)
	}
	for _, role := range access.Roles() {
		// A runner's token opens nothing in this API.
		has := func(p access.Permission) bool { return role != access.Runner && slices.Contains(role.Permissions(), p) }
		holders[string(role)] = holder{h.newToken(string(role), role), func(p access.Permission, _ bool) bool {
			return has(p) || role == access.Admin
		}}
		holders[string(role)+" on each queue"] = holder{h.grantedToken(string(role)+"-each", role, names...), func(p access.Permission, namesQueue bool) bool {
			return has(p) && (namesQueue || p == access.Read)
		}}
	}
	return holders
}

func TestNoFieldAnswersWithoutATokenOrItsPermission(t *testing.T) {
	t.Parallel()
	h := newHistory(t)
	holders, fields := h.holders(), guardedFields(t)
	each := func(allowed bool, try func(what string, f field, arguments object, as holder)) {
		for _, f := range fields {
			arguments := h.arguments(f)
			permission, _ := f.needs()
			for name, as := range holders {
				if as.may(permission, f.namesQueue(arguments)) == allowed {
					try(f.String()+" as "+name, f, arguments, as)
				}
			}
		}
	}
	before := h.secretRows()
	h.storesNothing("what was refused", func() {
		for _, f := range fields {
			h.withToken("").answer(f, h.arguments(f), "").unauthenticated(f.String())
		}
		each(false, func(what string, f field, arguments object, as holder) {
			answer := as.answer(f, arguments, "")
			answer.refused(what, fault.PermissionDenied, "lacks the permission")
			if f.isRoot() && strings.Contains(answer.body, "__typename") {
				t.Errorf("%s: the refusal came with %s", what, answer.Data)
			}
		})
	})
	equal(t, "the secrets after the refusals", h.secretRows(), before)

	// Without this half, a server that refused everyone would pass.
	each(true, func(what string, f field, arguments object, as holder) {
		permission, _ := f.needs()
		tenantWide := !f.namesQueue(arguments) && permission == access.Read && pick[*string](as.ask(viewerQuery, nil), "viewer.role") == nil
		// What names no queue may either refuse a token that has only some, or leave the others out.
		if answer := as.answer(f, arguments, ""); !tenantWide && (answer.status == http.StatusUnauthorized || strings.Contains(answer.body, "lacks the permission")) {
			t.Errorf("%s: got %s, want it let through", what, answer.body)
		}
	})
}

func (s *site) secretRows() []string {
	return sql[string](s, "SELECT secrets::text FROM secrets WHERE tenant LIKE '%default' ORDER BY 1")
}
