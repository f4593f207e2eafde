package server_test

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// runNode runs a script of testdata against the site, and decodes what it prints.
func runNode[T any](s *site, script string) (printed T) {
	s.t.Helper()
	if _, err := os.Stat("../node_modules"); err != nil {
		s.t.Fatal("the npm packages are missing: run make test, or scripts/install-node-packages")
	}
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	defer cancel()
	var stderr bytes.Buffer
	node := exec.CommandContext(ctx, "node", "testdata/"+script)
	node.Env, node.Stderr = append(os.Environ(), "INTERLOCK_URL="+s.url, "INTERLOCK_TOKEN="+s.token), &stderr
	stdout, err := node.Output()
	if err != nil {
		s.t.Fatalf("node %s: %v\n%s", script, err, &stderr)
	}
	check(s.t, json.Unmarshal(stdout, &printed))
	return printed
}

func TestTheGraphQLOverHTTPAuditPasses(t *testing.T) {
	t.Parallel()
	audits := runNode[[]struct{ Name, Failure string }](newSite(t), "graphql-http.js")
	musts, passed := 0, 0
	for _, audit := range audits {
		required := strings.HasPrefix(audit.Name, "MUST")
		if required {
			musts++
		}
		switch {
		case audit.Failure == "":
			passed++
		case required:
			t.Errorf("%s: %s", audit.Name, audit.Failure)
		default:
			t.Logf("%s: %s", audit.Name, audit.Failure)
		}
	}
	if musts == 0 {
		t.Error("the audit checked no MUST")
	}
	t.Logf("%d of %d audits pass; %d are MUSTs", passed, len(audits), musts)
}

func TestTheReferenceWebSocketClientWorks(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.createQueue("app", externalCheck)
	seen := runNode[map[string]json.RawMessage](s, "graphql-ws.js")
	for step, want := range map[string]string{
		"picture":      `{"train":{"events":[],"queue":{"operationalState":"ACTIVE"}}}`,
		"query":        `{"viewer":{"actor":"admin"}}`,
		"mutation":     `{"setOperationalState":{"pending":false}}`,
		"change":       `{"train":{"events":["queue.paused"],"queue":{"operationalState":"PAUSED"}}}`,
		"event":        `{"events":{"event":"queue.paused","queue":"app"}}`,
		"invalid":      `"INVALID_ARGUMENT"`,
		"unknownQueue": `"NOT_FOUND"`,
		"wrongToken":   `4403`,
		"lastChange":   `{"train":{"events":["queue.resumed"],"queue":{"operationalState":"ACTIVE"}}}`,
	} {
		equal(t, step, string(seen[step]), want)
	}
}
