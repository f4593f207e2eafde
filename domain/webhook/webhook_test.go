package webhook

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/planner"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/queue"
)

func sealed(t *testing.T, payload event.Payload) Envelope {
	data, err := json.Marshal(payload)
	if err != nil {
		t.Fatal(err)
	}
	return Envelope{ID: "e1", Event: payload.EventName(), Queue: new("app"), Actor: "ops", Payload: data}
}

func slackText(t *testing.T, e Envelope, publicURL string) string {
	var message slackMessage
	body, err := Slack.Body(e, publicURL)
	if err != nil || json.Unmarshal(body, &message) != nil {
		t.Fatalf("got %s, %v", body, err)
	}
	return message.Text
}

var (
	fix   = queue.Subject{Item: "i1", Change: "fix"}
	probe = queue.CandidateBuilt{Blueprint: queue.Blueprint{
		ID: "c1", Purpose: planner.Probe, Rationale: "a batch failed", Steps: []queue.Step{{Item: "i1", Change: "a"}, {Item: "i2", Change: "b"}},
	}}
)

func TestSlackIsToldWhatNeedsAttention(t *testing.T) {
	slack := Subscription{Settings: Settings{Format: Slack}}
	for want, payload := range map[string]event.Payload{
		"fix is blocked\nit conflicts":                                      queue.ItemWasBlocked{Subject: fix, Why: queue.Why{Detail: "it conflicts"}},
		"fix failed, and left the line":                                     queue.ItemWasFailed{Subject: fix},
		"a run that failed is being split, to test a and b\na batch failed": probe,
		"the target moved outside the queue\nIt went from aa to bb.":        queue.TargetBypassed{From: "aa", To: "bb"},
		"the target has moved since the backup that was restored\nIt went from aa to bb. That may be the queue's own landings.": queue.TargetBypassed{From: "aa", To: "bb", Unrecorded: true},
		"ops froze the queue\nrelease":                                          queue.Frozen{Switch: queue.Switch{Reason: "release"}},
		"ops broke the glass to land fix (aa) on main\noutage (missing: unit)":  queue.BreakGlassInvoked{Subject: fix, Revision: "aa", Target: "main", Reason: "outage", Missing: []string{"unit"}},
		"fix will not land by break-glass\nfrozen":                              queue.BreakGlassLapsed{Subject: fix, Detail: "frozen"},
		"the freeze weekend has begun":                                          queue.FreezeWindowOpened{Freeze: policy.Freeze{Name: "weekend"}},
		"it is unknown whether a push landed, so the target is being inspected": queue.SubmissionInterrupted{},
		"the target is red: unit fails at aa":                                   queue.TargetWasFailed{Commit: "aa", Check: "unit"},
		"the target is red after merging, at aa":                                queue.BreakageOpened{Commit: "aa"},
		"an incident was opened\na push was lost":                               queue.IncidentOpened{Detail: "a push was lost"},
	} {
		e := sealed(t, payload)
		if got := slackText(t, e, ""); got != "[app] "+want || !slack.Wants(e) {
			t.Errorf("%s: got %q (wanted: %t), want %q", e.Event, got, slack.Wants(e), want)
		}
	}
	for _, routine := range []event.Payload{queue.ItemWasCompleted{}, queue.CandidateBuilt{}, Deleted{}} {
		if slack.Wants(sealed(t, routine)) {
			t.Errorf("%s is sent unasked", routine.EventName())
		}
	}
}

func TestSlackIsToldWhatAVerdictWas(t *testing.T) {
	for want, payload := range map[string]event.Payload{
		"the check unit is PASSED\nhttps://ci.example.com/queues/app": queue.CheckFinished{Run: queue.Run{Check: "unit"}, Status: queue.CheckPassed},
		"the proposal f/a is FAILED, on aa\nhttps://ci.example.com/queues/app/proposals/f%2Fa": queue.ProposalJudged{
			RequestOf: queue.RequestOf{Change: "f/a"}, ProposalVerdict: queue.ProposalVerdict{State: queue.ProposalFailed, Head: "aa"},
		},
	} {
		if got := slackText(t, sealed(t, payload), "https://ci.example.com"); got != "[app] "+want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestUsersTextStaysTextInSlack(t *testing.T) {
	e := sealed(t, queue.ItemHeld{Subject: queue.Subject{Item: "i1", Change: "<!channel>"}, Reason: "@here &\n[a](b)"})
	const want = "[app] item held: &lt;!channel&gt;\n@\u2060here &amp; [a]\u2060(b)\nhttps://ci.example.com/queues/app/items/i1"
	if got := slackText(t, e, "https://ci.example.com"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWants(t *testing.T) {
	e := sealed(t, queue.ItemWasCompleted{Subject: fix})
	for want, all := range map[bool][]Settings{
		true:  {{}, {On: []string{"item"}}, {On: []string{"queue", "item.completed"}, Queue: "app"}, {Format: Slack, On: []string{"item"}}},
		false: {{On: []string{"item.failed"}}, {Queue: "other"}, {Skip: "e1"}},
	} {
		for _, settings := range all {
			if got := (Subscription{Settings: settings}).Wants(e); got != want {
				t.Errorf("%+v: got %t", settings, got)
			}
		}
	}
}

func TestAChangeThatWouldSilenceAWebhookIsRefused(t *testing.T) {
	for _, c := range []struct {
		before Settings
		change Amendment
		want   bool
	}{
		{Settings{On: []string{"commit"}}, Amendment{Queue: new("app")}, true},
		{Settings{Queue: "app"}, Amendment{On: []string{"item", "token.created"}}, true},
		{Settings{Queue: "app"}, Amendment{On: []string{"commit"}, Queue: new("")}, false},
		{Settings{On: []string{"item", "target"}}, Amendment{Queue: new("app")}, false},
	} {
		if _, err := (Subscription{Settings: c.before}).Change(c.change); (err != nil) != c.want {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestRouting(t *testing.T) {
	owners := forge.ParseCodeOwners("* @acme/core\n/pay/ @acme/Payments\n")
	s := Subscription{Settings: Settings{Paths: []string{"docs"}, Owners: []string{"@acme/payments"}}}
	for path, want := range map[string]bool{"docs/a.md": true, "pay/card.go": true, "main.go": false, "docs.go": false} {
		if got := s.Covers([]string{"README", path}, owners); got != want {
			t.Errorf("%s: got %t", path, got)
		}
	}
	for _, c := range []struct {
		payload event.Payload
		want    Concern
	}{
		{queue.ItemWasFailed{Subject: fix}, Concern{Items: []queue.ItemID{"i1"}}},
		{probe, Concern{Items: []queue.ItemID{"i1", "i2"}}},
		{queue.CandidateBuilt{Blueprint: queue.Blueprint{Steps: probe.Steps, Inherited: 1}}, Concern{Items: []queue.ItemID{"i2"}}},
		{queue.TargetBypassed{From: "aa", To: "bb"}, Concern{From: "aa", To: "bb"}},
	} {
		if got, found := ConcernOf(sealed(t, c.payload)); !found || !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", c.payload.EventName(), got, c.want)
		}
	}
	if got, found := ConcernOf(sealed(t, queue.Frozen{})); found {
		t.Errorf("a freeze concerns only %+v", got)
	}
}

func TestPausesDoubleUpToALimit(t *testing.T) {
	now := time.Unix(1e9, 0)
	for _, c := range []struct {
		failures    int
		asked, want time.Duration
	}{{0, 0, time.Second}, {3, 0, 8 * time.Second}, {5000, 0, 10 * time.Minute}, {0, time.Minute, time.Minute}, {0, 99 * time.Hour, time.Hour}} {
		if got := (Progress{Failures: c.failures}).Failed(now, c.asked).DueAt(Subscription{}).Sub(now); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestOnlyAURLsHostIsRepeated(t *testing.T) {
	if host, err := HostOf("https://user:hush@example.com:8443/hush?key=hush"); host != "example.com:8443" || err != nil {
		t.Errorf("got %q, %v", host, err)
	}
	for _, bad := range []string{"", "hush", "ftp://example.com/hush", "https:///hush", "https://example.com:70000/hush", "https://example.com/hush\n", "https://example.com/%hush"} {
		if _, err := HostOf(bad); err == nil || strings.Contains(err.Error(), "hush") {
			t.Errorf("%q: got %v, want a refusal that does not repeat it", bad, err)
		}
	}
}
