package server_test

import (
	"path/filepath"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/internal/gittest"
)

// serially keeps a test to one candidate at a time, and one run of each check.
const serially = "mode: serial\nretries: {infrastructure: 0, provider: 0}\n"

// externalCheck is a policy under which nothing lands until the test reports.
var externalCheck = object{"file": serially, "checks": []object{{"name": "ci", "external": true}}}

// mutate sends a mutation, and selects its payload's own values.
func (c caller) mutate(name string, input object) reply {
	c.t.Helper()
	return c.call(field{"Mutation", name}, object{"input": input})
}

func (c caller) newToken(name string, role access.Role) caller {
	c.t.Helper()
	return c.tokenWith(object{"name": name, "role": role})
}

func (c caller) tokenWith(input object) caller {
	c.t.Helper()
	return c.withToken(pick[string](c.mutate("createToken", input), "createToken.bearer"))
}

// grantedToken has a role on some queues, and none on the tenant.
func (c caller) grantedToken(name string, role access.Role, queues ...string) caller {
	c.t.Helper()
	var grants []object
	for _, queue := range queues {
		grants = append(grants, object{"queue": queue, "role": role})
	}
	return c.tokenWith(object{"name": name, "grants": grants})
}

// newTenant returns its admin, who has the same name as the site's.
func (c caller) newTenant(name string, loans ...string) caller {
	c.t.Helper()
	c.mutate("createTenant", object{"name": name, "lend": loans}).ok()
	return c.tokenWith(object{"name": "admin", "role": access.Admin, "tenant": name})
}

// newTwin is a new tenant with a repository of its own, whose folder it has been lent.
func (s *site) newTwin(name string) *site {
	s.t.Helper()
	remote := gittest.NewRemote(s.t)
	return &site{caller: s.newTenant(name, "folder:"+filepath.Dir(remote.Path)), remote: remote}
}

// createQueue gives the queue a new target of the same name, except that app has main.
func (s *site) createQueue(name string, policy object) {
	s.t.Helper()
	target := "main"
	if name != "app" {
		target = name
		s.remote.SetRef(repo.BranchRef(target), "main")
	}
	s.mutate("createQueue", object{"name": name, "repo": s.remote.Path, "target": target, "policy": policy}).ok()
}

func (c caller) operate(queue, state string) reply {
	c.t.Helper()
	return c.mutate("setOperationalState", object{"queue": queue, "state": state})
}

// branch makes changes that do not conflict.
func (s *site) branch(changes ...string) {
	for _, change := range changes {
		s.remote.Branch(change, "main", gittest.Files{change + ".txt": change})
	}
}

func (s *site) enqueue(queue string, changes ...string) {
	s.t.Helper()
	s.branch(changes...)
	s.mutate("enqueue", object{"queue": queue, "changes": changes}).ok()
}

type candidate struct{ Commit, Branch string }

// awaitItem returns an item's candidate once the item is in the state.
func (c caller) awaitItem(queue, change, state string) candidate {
	c.t.Helper()
	const query = `query ($queue: String!, $change: String!) { queue(name: $queue) { item(id: $change) { state candidate { commit branch } } } }`
	var answer reply
	eventually(c.t, change+" to be "+state, func() bool {
		answer = c.ask(query, object{"queue": queue, "change": change})
		return pick[string](answer, "queue.item.state") == state
	})
	return pick[candidate](answer, "queue.item.candidate")
}

// report gives the check's result on a change of app, as soon as it is being tested.
func (c caller) report(change, status string) {
	c.t.Helper()
	tested := c.awaitItem("app", change, "VALIDATING")
	c.mutate("reportCheck", object{"queue": "app", "commit": tested.Commit, "ref": tested.Branch, "check": "ci", "status": status}).ok()
}

// awaitIncident returns the id of app's open incident.
func (c caller) awaitIncident() string {
	c.t.Helper()
	var open []struct{ ID string }
	eventually(c.t, "an incident", func() bool {
		open = pick[[]struct{ ID string }](c.ask(`{ queue(name: "app") { incidents(open: true) { nodes { id } } } }`, nil), "queue.incidents.nodes")
		return len(open) > 0
	})
	return open[0].ID
}
