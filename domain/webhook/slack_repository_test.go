package webhook_test

import (
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/domain/webhook"
)

func TestSlackIsToldWhichPipelineAnEventIsAbout(t *testing.T) {
	const payload = `{"run":7,"queue":"app","pipeline":"deploy","state":"FAILED","commit":"0123456789abcdef","detail":"exit status 2"}`
	for name, want := range map[string]string{
		"run.finished":      `run 7 of app/deploy is FAILED, on 0123456789\nexit status 2`,
		"schedule.disabled": "schedule disabled: deploy",
	} {
		if body, err := webhook.Slack.Body(webhook.Envelope{Event: name, Payload: []byte(payload)}, ""); err != nil || !strings.Contains(string(body), want) {
			t.Errorf("%s: got %s, %v, want %q", name, body, err, want)
		}
	}
}
