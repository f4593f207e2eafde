package queuetest

import (
	"time"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/queue"
)

// TourAccess makes a tenant with a token, a group and a person, and breaks the glass twice in a queue of its own.
func (h *History) TourAccess(tenant string) {
	record := func(cause string) func([]event.Payload, error) {
		return func(payloads []event.Payload, err error) {
			Must(h.t, err)
			h.recordTokens(tenant, cause, payloads)
		}
	}
	record("create_tenant")(h.tokens.CreateTenant(tenant, access.Terms{Lend: []string{"folder:/srv/git"}}))
	record("set_tenant")(h.tokens.SetTenant(tenant, access.Terms{Lend: []string{"runners"}, Unlimit: []access.Quota{access.Items}}))
	q := h.Queue(tenant, "main")
	rights := access.Rights{Role: access.Viewer, Grants: []access.Grant{{Role: access.Responder, Queue: "main"}}}
	token := access.TokenCreated{Tenant: tenant, Name: Operator, Rights: rights, Hash: h.newHash(32), ExpiresAt: h.Now.Add(time.Hour), RequestsPerMinute: 60}
	record("create_token")(h.tokens.CreateToken(token, h.Now))
	record("set_group")(h.tokens.SetGroup(access.Group{Tenant: tenant, Name: "on-call", Rights: rights}))
	record("sign_in")(h.tokens.SignIn(tenant, access.Person{Name: "dev@example.com", Groups: []string{"on-call"}}, h.newHash(32), h.Now))
	record("delete_group")(h.tokens.DeleteGroup(tenant, "on-call"))

	q.Decide(Operator, "set_policy", queue.ChangePolicy{Amendment: policy.Amendment{AllowBreakGlass: new(true)}})
	urgent := queue.BreakGlass{Item: q.Add("fix").ID, Reason: "CI is down."}
	q.Decide(Operator, "break_glass", urgent)
	q.Operate(queue.OperationFrozen, "Not yet.")
	q.Operate(queue.OperationPaused, "Only the fix.")
	q.Decide(Operator, "break_glass", urgent)
	q.Build()
	q.Submit()
	q.Push()
}
