package policy_test

import (
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/repo"
)

func TestPullRequestKeysAreReadAndWrittenBack(t *testing.T) {
	p := mustRead(t, `
strategy: provider-native
signing_key: key
checks:
  - name: build
    producer: buildkite[bot]
    cancel_hook: {url: "https://ci.example.com/builds/{run}/cancel", method: put, secret: ci}
pull_requests: {label: go, auto_enqueue: yes, approvals: 2, head_checks: lint, hold_labels: [], high_risk_labels: [db], low_risk_labels: [docs],
  delete_branches: true, update_branches: true, on_drift: freeze, native_method: squash}`)
	same(t, "the section", p.PullRequests, policy.PullRequests{
		Label: "go", AutoEnqueue: true, Approvals: 2, Evidence: policy.BothLayers, HeadChecks: []string{"lint"}, HighRiskLabels: []string{"db"},
		LowRiskLabels: []string{"docs"}, DeleteBranches: true, UpdateBranches: true, OnDrift: policy.FreezeOnDrift, NativeMethod: repo.Squash,
	})
	same(t, "the slots", p.Rules().Slots, 1)
	file, err := p.File()
	same(t, "the error", err, nil)
	same(t, "the policy, read back", mustRead(t, file), p)

	for link, want := range map[string]string{"https://ci.example.com/app/builds/42#job": "https://ci.example.com/builds/42/cancel", "https://ci.example.com/a%3Fb": "", "": ""} {
		if hook, ok := p.Checks[0].CancelHook.Fill("c", "b", "", link); ok != (want != "") || ok && hook.URL != want {
			t.Errorf("the link %q gave %q (%t), want %q", link, hook.URL, ok, want)
		}
	}
}

func TestBadPullRequestKeysAreRefused(t *testing.T) {
	const checked, hooked = "checks: [{name: a, external: true}]\n", "checks: [{name: a, external: true, start_hook: "
	for file, want := range map[string]string{
		checked + "pull_requests: {label: do-not-merge}":                 "both queue a pull request and hold it",
		checked + "pull_requests: {approvals: -1}":                       "approvals is -1",
		checked + "pull_requests: {evidence: head}":                      "allow_no_checks",
		checked + "pull_requests: {evidence: candidate, head_checks: a}": "never be looked at",
		checked + "allowed_strategies: [merge, provider-native]":         "beside another",
		checked + "signing_key: -----BEGIN KEY":                          "the name of a secret",
		hooked + "{url: 'ci.example.com'}}]":                             "needs an http or https URL",
		hooked + "{url: 'https://ci.example.com/{sha}'}}]":               "unknown placeholder {sha}",
		hooked + "{url: 'https://ci.example.com/{run}'}}]":               "no run yet",
	} {
		if _, err := read(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got the error %v, want %q", file, err, want)
		}
	}
}
