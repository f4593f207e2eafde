package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

var web = &http.Client{Timeout: patience}

// call is a use of the CLI.
type call struct {
	args  []string
	stdin string
	// token takes the place of the admin's.
	token string
	// extraTime is for a command that is meant to wait longer than patience.
	extraTime time.Duration
}

// answer is what the CLI printed.
type answer struct {
	t              *testing.T
	call           call
	status         int
	stdout, stderr string
}

// run calls the CLI with --json, and accepts any outcome.
func (s *server) run(c call) answer {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), 2*patience+c.extraTime)
	defer cancel()
	var stdout, stderr strings.Builder
	command := exec.CommandContext(ctx, binary, slices.Concat(c.args, []string{"--json"})...)
	command.Env, command.SysProcAttr = slices.Concat(s.env, []string{"INTERLOCK_TOKEN=" + c.token}), endWithTests()
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(c.stdin), &stdout, &stderr
	if err := command.Run(); command.ProcessState == nil {
		s.t.Fatal(err)
	}
	return answer{t: s.t, call: c, status: command.ProcessState.ExitCode(), stdout: stdout.String(), stderr: stderr.String()}
}

// cli runs a command that must succeed.
func (s *server) cli(args ...string) answer {
	s.t.Helper()
	return s.run(call{args: args}).exits(0)
}

func (a answer) exits(status int) answer {
	a.t.Helper()
	if a.status != status {
		a.t.Fatalf("interlock %s: exit status %d, want %d\n%s%s", strings.Join(a.call.args, " "), a.status, status, a.stdout, a.stderr)
	}
	return a
}

// refused requires a failure with an error code, whose message and hint mention every part.
func (a answer) refused(code string, parts ...string) {
	a.t.Helper()
	failure := decode[struct{ Errors []apiError }](a.exits(1))
	if len(failure.Errors) != 1 || failure.Errors[0].Extensions.Code != code {
		a.t.Fatalf("interlock %s: want one error %s, got\n%s", strings.Join(a.call.args, " "), code, a.stdout)
	}
	mentions(a.t, "the refusal", failure.Errors[0].Error(), parts...)
}

func decode[T any](a answer) (value T) {
	a.t.Helper()
	if err := json.Unmarshal([]byte(a.stdout), &value); err != nil {
		a.t.Fatalf("interlock %s: %v\n%s", strings.Join(a.call.args, " "), err, a.stdout)
	}
	return value
}

// newToken returns the bearer of a new token.
func (s *server) newToken(name, role string) string {
	s.t.Helper()
	return decode[struct{ Bearer string }](s.cli("token", "create", name, "--role", role)).Bearer
}

type apiError struct {
	Message    string
	Extensions struct{ Code, Hint string }
}

func (e apiError) Error() string {
	return fmt.Sprintf("%s: %s (try: %s)", e.Extensions.Code, e.Message, e.Extensions.Hint)
}

type variables map[string]any

// query sends GraphQL that must succeed, and decodes its data.
func (s *server) query(document string, given variables, data any) {
	s.t.Helper()
	must(s.t, s.tryQuery(document, given, data))
}

// tryQuery returns the first of GraphQL's errors as an apiError.
func (s *server) tryQuery(document string, given variables, data any) error {
	body, err := json.Marshal(variables{"query": document, "variables": given})
	if err != nil {
		return err
	}
	request, err := http.NewRequest(http.MethodPost, s.url+"/graphql", bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+s.token)
	response, err := web.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	reply := struct {
		Data   any
		Errors []apiError
	}{Data: data}
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil {
		return err
	}
	if len(reply.Errors) > 0 {
		return reply.Errors[0]
	}
	return nil
}
