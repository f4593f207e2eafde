package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/internal/gittest"
)

const secretPath = "/services/hush-hush"

var withLoopbackReceivers = withFlags("--allow-webhook-network", "127.0.0.1")

type mood int

const (
	accepting mood = iota
	down
	slow
	failing
)

type message struct {
	header http.Header
	body   string
}

// receiver is the other end of an outgoing webhook.
type receiver struct {
	server       *server
	name, secret string

	mu       sync.Mutex
	mood     mood
	accepted []message
}

func (s *server) subscribe(initially mood, flags ...string) *receiver {
	r := &receiver{server: s, name: unique("hook"), mood: initially}
	listening := httptest.NewUnstartedServer(r)
	// One that is down keeps its port, which another test could otherwise take.
	listening.Config.ConnState = func(connection net.Conn, _ http.ConnState) {
		if r.present() == down {
			_ = connection.Close()
		}
	}
	listening.Start()
	s.t.Cleanup(listening.Close)
	created := s.run(call{args: append([]string{"webhook", "create", r.name, "--url", "-"}, flags...), stdin: listening.URL + secretPath + "\n"})
	r.secret = *decode[client.OutgoingWebhookPayload](created.exits(0)).Secret
	return r
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	switch r.present() {
	case slow:
		<-request.Context().Done()
	case failing, down:
		http.Error(w, "cannot POST "+request.URL.Path, http.StatusInternalServerError)
	case accepting:
		r.mu.Lock()
		defer r.mu.Unlock()
		r.accepted = append(r.accepted, message{request.Header, string(body)})
	}
}

func (r *receiver) present() mood {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.mood
}

func (r *receiver) become(next mood) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.mood = next
}

func (r *receiver) messages() []message {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.accepted)
}

func (r *receiver) do(subcommand string, args ...string) answer {
	r.server.t.Helper()
	return r.server.cli(append([]string{"webhook", subcommand, r.name}, args...)...)
}

// await returns the messages once one holds a text, and has been recorded as accepted.
func (r *receiver) await(text string) []message {
	r.server.t.Helper()
	await(r.server.t, r.name+" to get "+text, func() bool {
		messages := r.messages()
		i := slices.IndexFunc(messages, func(m message) bool { return strings.Contains(m.body, text) })
		const recorded = "SELECT FROM webhook_deliveries d JOIN webhook_cursors USING (webhook) WHERE d.event_id = $1 AND failure = ''"
		return i >= 0 && r.server.execute(recorded, messages[i].header.Get("webhook-id")) > 0
	})
	return r.messages()
}

func (r *receiver) awaitFailure(words string) (shown client.OutgoingWebhook) {
	r.server.t.Helper()
	await(r.server.t, r.name+" to fail with "+words, func() bool {
		shown = decode[client.OutgoingWebhook](r.do("show"))
		return shown.NextAttemptAt != nil && strings.Contains(*shown.LastDelivery.Failure, words)
	})
	return shown
}

func (m message) isSignedBy(t *testing.T, secret string) bool {
	verifier, err := standardwebhooks.NewWebhook(secret)
	must(t, err)
	return verifier.VerifyIgnoringTimestamp([]byte(m.body), m.header) == nil
}

func TestEveryReceiverGetsEveryEventInOrder(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s *server) {
		q := s.newQueue()
		failures := map[mood]string{down: "", slow: "no answer within 2s", failing: "500 Internal Server Error"}
		receivers := map[mood]*receiver{}
		for _, initially := range []mood{accepting, down, slow, failing} {
			receivers[initially] = s.subscribe(initially, "--queue", q.name, "--on", "item,queue.paused")
		}
		q.propose("before")
		receivers[accepting].await("item.completed")
		for initially, words := range failures {
			receivers[initially].awaitFailure(words)
		}
		s.kill()
		s.restart()
		q.propose("after")
		q.awaitItem("after", "COMPLETED")
		q.do("pause")
		var api struct {
			Events struct{ Nodes []json.RawMessage }
		}
		s.query(`query($q: String) { events(queue: $q, on: ["item", "queue.paused"]) { nodes { id event queue repo at actor payload position cause } } }`,
			variables{"q": q.name}, &api)
		want := make([]map[string]any, len(api.Events.Nodes))
		for i, node := range api.Events.Nodes {
			must(t, json.Unmarshal(node, &want[i]))
		}
		for _, r := range receivers {
			r.become(accepting)
			// A change ends the pause, which by now may be long.
			r.do("set", "--on", "queue.paused,item")
			var got []map[string]any
			for _, m := range slices.CompactFunc(r.await("queue.paused"), func(a, b message) bool { return a.body == b.body }) {
				var envelope map[string]any
				must(t, json.Unmarshal([]byte(m.body), &envelope))
				equal(t, "the id in the header", any(m.header.Get("webhook-id")), envelope["id"])
				equal(t, "whether it is signed", m.isSignedBy(t, r.secret), true)
				got = append(got, envelope)
			}
			equal(t, "what "+r.name+" got", got, want)
			omits(t, "the delivery log", r.do("deliveries").stdout+r.do("show").stdout, secretPath)
			// Stories take turns on a real EventStoreDB, and the next would inherit it.
			r.do("delete")
		}
		for _, stored := range s.events() {
			omits(t, "the event log", string(stored.Data), secretPath, receivers[down].secret)
		}
		omits(t, "the server's log", s.serverLog(), secretPath)
	}, withLoopbackReceivers, withFlags("--webhook-timeout", "2s"))
}

func TestAReplayOrARestartSendsNothingAndIdlenessWritesNothing(t *testing.T) {
	onBothLogs(t, func(t *testing.T, s *server) {
		q := s.newQueue()
		r := s.subscribe(accepting, "--queue", q.name, "--on", "item.completed,queue.paused")
		s.subscribe(accepting, "--queue", q.name, "--on", "incident")
		q.propose("landed")
		r.await("item.completed")
		s.dropAndReplay()
		// This is how a cursor looks after a move to another log.
		s.stop()
		s.execute("UPDATE webhook_cursors SET position = repeat('f', 32)")
		s.restart()
		q.do("pause")
		equal(t, "the messages", len(r.await("queue.paused")), 2)
		equal(t, "the cursors written", s.execute("SELECT FROM webhook_cursors"), 1)
		equal(t, "the attempts written", s.execute("SELECT FROM webhook_deliveries"), 2)
	}, withLoopbackReceivers)
}

func TestLookingAfterAWebhook(t *testing.T) {
	t.Parallel()
	s := start(t)
	q := s.newQueue()
	r := s.subscribe(accepting, "--on", "queue")
	ping := decode[client.WebhookDeliveryPayload](s.run(call{args: []string{"webhook", "ping", r.name}}).exits(1))
	mentions(t, "the ping's failure", *ping.Delivery.Failure, "127.0.0.1 is not a public address")
	s.run(call{args: []string{"webhook", "set", r.name, "--url", ""}}).exits(2)
	s.run(call{args: []string{"webhook", "set", r.name, "--on", "item.complete"}}).refused("INVALID_ARGUMENT", "no event is named")
	omits(t, "a viewer's events", s.run(call{args: []string{"events"}, token: s.newToken("viewer", "viewer")}).exits(0).stdout, "webhook.created")
	mentions(t, "an admin's events", s.cli("events").stdout, "webhook.created")
	withLoopbackReceivers(s)
	s.restart()

	r.become(failing)
	q.do("pause")
	poison := r.awaitFailure("500").LastDelivery.EventID
	r.do("set", "--pause", "--skip", poison)
	await(t, "the event to be passed over", func() bool { return decode[client.OutgoingWebhook](r.do("show")).Failures == 0 })
	r.become(accepting)
	q.do("resume")
	rotated := *decode[client.OutgoingWebhookPayload](r.do("set", "--rotate-secret")).Secret
	r.do("ping")
	r.do("redeliver", poison)
	r.do("set", "--resume")
	messages := r.await("queue.resumed")
	equal(t, "the messages", len(messages), 3)
	for i, name := range []string{"webhook.ping", "queue.paused", "queue.resumed"} {
		mentions(t, fmt.Sprint("message ", i), messages[i].body, name)
		equal(t, "whether both secrets sign", messages[i].isSignedBy(t, rotated) && messages[i].isSignedBy(t, r.secret), true)
	}
	r.do("delete")
	await(t, "all of it to be forgotten", func() bool {
		return s.execute("SELECT 1 FROM secrets UNION SELECT 1 FROM webhook_cursors UNION SELECT 1 FROM webhook_deliveries") == 0
	})
}

func TestSlackMessagesGoToThePathsOwners(t *testing.T) {
	t.Parallel()
	s := start(t, withLoopbackReceivers, withFlags("--public-url", "https://ci.example.com"))
	q := s.newQueue()
	q.remote.Branch("owners", "main", gittest.Files{"CODEOWNERS": "/pay/ @acme/payments\n"})
	q.do("add", "owners", "--wait")
	payments := s.subscribe(accepting, "--format", "slack", "--owner", "@acme/payments")
	docs := s.subscribe(accepting, "--format", "slack", "--path", "docs", "--on", "item.completed,target.bypassed,queue.frozen")
	docs.do("set", "--pause")
	for _, change := range [][2]string{{"card", "pay/card"}, {"rival", "pay/card"}, {"guide", "docs/guide"}, {"other-guide", "docs/guide"}} {
		q.remote.Branch(change[0], "main", gittest.Files{change[1]: change[0]})
	}
	q.do("add", "card", "rival", "guide", "other-guide")
	q.awaitItem("other-guide", "BLOCKED")
	q.remote.Commit("main", gittest.Files{"pay/direct": "pushed"})
	payments.await("outside the queue")
	q.do("freeze")
	docs.do("set", "--resume")
	for r, want := range map[*receiver][]string{
		payments: {"rival is blocked", "the target moved outside the queue", "admin froze the queue"},
		docs:     {"item completed: guide", "admin froze the queue"},
	} {
		messages := r.await("froze")
		equal(t, "the number of messages", len(messages), len(want))
		for i, m := range messages[:min(len(messages), len(want))] {
			mentions(t, "a message", m.body, "["+q.name+"] "+want[i], "https://ci.example.com/queues/"+q.name)
		}
	}
}
