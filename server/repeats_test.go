package server_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
)

func takesIdempotencyKey(mutation field) bool {
	return schema.Types[mutation.definition().Arguments.ForName("input").Type.Name()].Fields.ForName("idempotencyKey") != nil
}

func TestEveryMutationIsSafeToRepeat(t *testing.T) {
	t.Parallel()
	h := newHistory(t)
	outsideTheLog := []string{"setSecret", "deleteSecret", "rotateSecretKey", "replayProjections", "fixForge", "pingOutgoingWebhook", "redeliverEvent"}
	// Its sample is not held, which takes a loop of 20 runs.
	outsideTheLog = append(outsideTheLog, "releaseRun")
	refusals := map[string]fault.Code{
		"createOutgoingWebhook": fault.AlreadyExists, "deleteOutgoingWebhook": fault.NotFound,
		"createToken": fault.AlreadyExists, "revokeToken": fault.NotFound, "createTenant": fault.AlreadyExists, "deleteGroup": fault.NotFound,
	}
	for _, f := range fieldsOf("Mutation") {
		before := h.head()
		h.mutate(f.name, h.input(f.name)).ok()
		equal(t, "whether "+f.name+" stored events", len(h.storedAfter(before)) > 0, !slices.Contains(outsideTheLog, f.name))
		h.storesNothing("a repeat of "+f.name, func() {
			equal(t, "a repeat of "+f.name, h.mutate(f.name, h.input(f.name)).code(), refusals[f.name])
		})
	}
}

func TestAnIdempotencyKeyGivesTheFirstAnswerAgain(t *testing.T) {
	t.Parallel()
	h := newHistory(t)
	keyed := slices.DeleteFunc(fieldsOf("Mutation"), func(f field) bool { return !takesIdempotencyKey(f) })
	send := func(c caller, f field) string {
		input := h.input(f.name)
		input["idempotencyKey"] = "key for " + f.name
		return c.mutate(f.name, input).ok().body
	}
	first := map[field]string{}
	for _, f := range keyed {
		first[f] = send(h.caller, f)
	}
	// A resend that was decided afresh would undo these.
	h.mutate("releaseItem", object{"queue": "app", "item": "to-hold"}).ok()
	h.mutate("holdItem", object{"queue": "app", "item": "held"}).ok()
	h.mutate("prioritizeItem", object{"queue": "app", "item": "to-prioritize", "priority": "NORMAL"}).ok()
	h.mutate("removeItem", object{"queue": "app", "item": "to-enqueue"}).ok()
	h.mutate("enqueue", object{"queue": "app", "changes": []string{"to-remove"}}).ok()
	h.mutate("setPolicy", object{"queue": "idle", "policy": object{"strategy": "MERGE"}}).ok()
	h.mutate("setCredential", object{"queue": "idle"}).ok()
	h.operate("idle", "ACTIVE").ok()
	h.newToken("to-revoke", access.Viewer)

	resend := func(s *site, when string) {
		for _, f := range keyed {
			s.storesNothing(f.name+when, func() { equal(t, f.name+when, send(s.caller, f), first[f]) })
		}
	}
	resend(h.site, " resent")
	h.stop()
	resend(startSite(t, h.config), " resent after a restart")
}

func TestAnIdempotencyKeyNamesOneRequestOfOneCaller(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.createQueue("app", externalCheck)
	operator := s.newToken("operator", access.Operator)
	s.mutate("setOperationalState", object{"queue": "app", "state": "PAUSED", "idempotencyKey": "k"}).ok()

	freeze := object{"queue": "app", "state": "FROZEN", "idempotencyKey": "k"}
	s.storesNothing("a reused key", func() {
		s.mutate("setOperationalState", freeze).refused("other arguments", fault.InvalidArgument, "used for another request")
		s.mutate("archiveQueue", object{"queue": "app", "idempotencyKey": "k"}).refused("another mutation", fault.InvalidArgument, "used for another request")
	})
	operator.mutate("setOperationalState", freeze).ok()
	equal(t, "the state after another caller used the key", s.operationalState(), "FROZEN")
}

func (c caller) operationalState() string {
	return pick[string](c.ask(`{ queue(name: "app") { operationalState } }`, nil), "queue.operationalState")
}

func TestAResentResumeDoesNotUndoALaterFreeze(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.createQueue("app", externalCheck)
	for guard, want := range map[string]fault.Code{"expectedVersion": fault.Aborted, "idempotencyKey": ""} {
		s.operate("app", "PAUSED").ok()
		version := pick[int](s.ask(`{ queue(name: "app") { operationalVersion } }`, nil), "queue.operationalVersion")
		resume := object{"queue": "app", "state": "ACTIVE", guard: object{"expectedVersion": version, "idempotencyKey": "resume"}[guard]}
		s.mutate("setOperationalState", resume).ok()
		s.mutate("setOperationalState", resume).ok()
		s.operate("app", "FROZEN").ok()

		equal(t, "the resent resume with "+guard, s.mutate("setOperationalState", resume).code(), want)
		equal(t, "the state after it", s.operationalState(), "FROZEN")
	}
}

// atOnce sends n requests together, and counts the answers by code.
func atOnce(n int, send func(i int) reply) map[fault.Code]int {
	replies := make([]reply, n)
	var senders sync.WaitGroup
	for i := range n {
		senders.Go(func() { replies[i] = send(i) })
	}
	senders.Wait()
	codes := map[fault.Code]int{}
	for _, answer := range replies {
		codes[answer.code()]++
	}
	return codes
}

func TestOnlyOneOfConcurrentQueuesGetsATarget(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	path, link := s.remote.Path, filepath.Join(t.TempDir(), "link")
	check(t, os.Symlink(path, link))
	spellings := []string{path, path + "/", "file://" + path, filepath.Dir(path) + "//./remote.git", path + "/../remote.git", link}
	targets := []string{"main", "refs/heads/main"}

	n := len(spellings) * len(targets)
	codes := atOnce(n, func(i int) reply {
		return s.mutate("createQueue", object{
			"name": fmt.Sprint("rival-", i), "repo": spellings[i/len(targets)], "target": targets[i%len(targets)], "policy": externalCheck,
		})
	})
	equal(t, "the answers", codes, map[fault.Code]int{"": 1, fault.AlreadyExists: n - 1})
	equal(t, "the queues stored", sql[int](s, "SELECT count(*) FROM events WHERE type = 'queue.created'"), []int{1})
}

func TestConcurrentResendsQueueAChangeOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.createQueue("app", externalCheck)
	s.branch("change")
	codes := atOnce(8, func(i int) reply {
		return s.mutate("enqueue", object{"queue": "app", "changes": []string{"change"}, "idempotencyKey": []string{"", "key"}[i%2]})
	})
	equal(t, "the answers", codes, map[fault.Code]int{"": 8})
	equal(t, "the admissions stored", sql[int](s, "SELECT count(*) FROM events WHERE type = 'item.admitted'"), []int{1})
}
