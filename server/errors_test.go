package server_test

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/graph"
)

// secret stands for a value that no answer or log line may hold.
const secret = "s3cr3t-Pa55"

func (c caller) get(query string) reply {
	c.t.Helper()
	return c.send(c.request(http.MethodGet, "/graphql?query="+url.QueryEscape(query), ""))
}

func TestAMalformedRequestIsAnInvalidArgument(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const paged = `query ($size: Int!) { queues(first: $size) { nodes { name } } }`
	const operate = `mutation ($input: SetOperationalStateInput!) { setOperationalState(input: $input) { position } }`
	form := s.request(http.MethodPost, "/graphql", `{"query": "{ __typename }"}`)
	form.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for what, c := range map[string]struct {
		answer reply
		words  string
	}{
		"a syntax error":           {s.ask(`{ viewer {`, nil), "Expected Name"},
		"an unknown field":         {s.ask(`{ viewr { actor } }`, nil), `Did you mean "viewer"`},
		"a missing argument":       {s.ask(`{ queue { name } }`, nil), `"name"`},
		"a fragment within itself": {s.ask(`{ ...A } fragment A on Query { ...A }`, nil), "within itself"},
		"no operation":             {s.post(`{}`), "no operation"},
		"an unknown operation":     {s.post(`{"query": "query A { __typename }", "operationName": "B"}`), "B not found"},
		"a missing variable":       {s.ask(paged, nil), "must be defined"},
		"a mistyped variable":      {s.ask(paged, object{"size": true}), "Int"},
		"a fraction for an Int":    {s.ask(paged, object{"size": 1.5}), "Int"},
		"an unknown input field":   {s.ask(operate, object{"input": object{"queue": "app", "state": "PAUSED", "why": ""}}), "unknown field"},
		"an unknown enum value":    {s.ask(operate, object{"input": object{"queue": "app", "state": "ASLEEP"}}), "ASLEEP"},
		"a malformed time":         {s.ask(`{ queue(name: "app", at: "yesterday") { name } }`, nil), "RFC 3339"},
		"a malformed position":     {s.ask(`{ queue(name: "app", position: 7) { name } }`, nil), "position"},
		"a body that is not JSON":  {s.post(`{ viewer { actor } }`), "JSON"},
		"a body that is a list":    {s.post(`[]`), "JSON"},
		"a body that is null":      {s.post(`null`), "no operation"},
		"a form":                   {s.send(form), "application/json"},
		"another method":           {s.send(s.request(http.MethodPut, "/graphql", `{}`)), "POST"},
		"bad variables in a GET":   {s.send(s.request(http.MethodGet, "/graphql?query={__typename}&variables=x", "")), "JSON"},
		"an endless number":        {s.ask(`{ queues(first: 99999999999999999999) { nodes { name } } }`, nil), "Int"},
		"an endless variable":      {s.post(`{"query": "` + paged + `", "variables": {"size": 99999999999999999999}}`), "Int"},
	} {
		c.answer.refused(what, fault.InvalidArgument, c.words)
		equal(t, "whether "+what+" shows a stack", strings.Contains(c.answer.body, "goroutine"), false)
	}
}

func TestAnUnexpectedFailureIsShownOnlyInTheServersLog(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	sql[int](s, "ALTER TABLE secrets RENAME TO mislaid")
	answer := s.ask(`{ secrets { name } }`, nil)
	answer.refused("a missing table", fault.Internal, "the server failed")

	const cause = "does not exist"
	reference := regexp.MustCompile(`\b[0-9a-f]{8}\b`).FindString(answer.body)
	if strings.Contains(answer.body, cause) || reference == "" || !regexp.MustCompile(reference+".*"+cause).MatchString(s.logged()) {
		t.Errorf("got %s, want only a reference to a line of:\n%s", answer.body, s.logged())
	}
}

func TestNoErrorRepeatsASecret(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const set = `mutation ($input: SetSecretInput!) { setSecret(input: $input) { name } }`
	input := object{"name": "key", "value": secret}
	create := func(repo, credential string) reply {
		return s.mutate("createQueue", object{"name": "app", "repo": repo, "target": "main", "credential": credential, "policy": externalCheck})
	}
	doublyEncoded := encode(t, object{"query": set, "variables": encode(t, object{"input": input})})
	for what, answer := range map[string]reply{
		"a wrong token":               s.withToken(secret).ask(viewerQuery, nil),
		"a bad name":                  s.ask(set, object{"input": object{"name": "a b", "value": secret}}),
		"too long a value":            s.ask(set, object{"input": object{"name": "key", "value": strings.Repeat(secret, 10_000)}}),
		"a value in a list":           s.ask(set, object{"input": object{"name": "key", "value": []string{secret}}}),
		"a missing field":             s.ask(set, object{"input": object{"value": secret}}),
		"text for the input":          s.ask(set, object{"input": secret}),
		"a literal in a list":         s.ask(fmt.Sprintf(`mutation { setSecret(input: {name: "key", value: [%q]}) { name } }`, secret), nil),
		"a literal for the input":     s.ask(fmt.Sprintf(`mutation { setSecret(input: %q) { name } }`, secret), nil),
		"a literal without its field": s.ask(fmt.Sprintf(`mutation { setSecret(input: {name: "key", %q}) { name } }`, secret), nil),
		"a body cut short":            s.post(`{"variables": {"value": "` + secret + `"`),
		"variables as text":           s.post(doublyEncoded),
		"variables as text, streamed": s.send(s.streamRequest(doublyEncoded)),
		"a batch":                     s.post(encode(t, []object{{"query": set, "variables": object{"input": input}}})),
		"a password in the URL":       create(strings.Replace(s.url, "://", "://user:"+secret+"@", 1)+"/app.git", ""),
		"a password as credential":    create(s.remote.Path, "user:"+secret),
	} {
		if answer.code() == "" || strings.Contains(answer.body, secret) {
			t.Errorf("%s: got %.400s, want an error without the secret", what, answer.body)
		}
	}
	equal(t, "whether the server logged the secret", strings.Contains(s.logged(), secret), false)
}

func TestGETCannotMutate(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	equal(t, "a query", pick[string](s.get(viewerQuery), "viewer.actor"), "admin")
	s.storesNothing("a mutation by GET", func() {
		s.get(`mutation { createToken(input: {name: "new", role: ADMIN}) { bearer } }`).refused("a mutation", fault.InvalidArgument, "GET")
	})
}

func TestARequestIsBounded(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.createQueue("app", externalCheck)

	padded := func(size int) reply {
		const body = `{"query": "{ __typename }"}`
		return s.post(body + strings.Repeat(" ", size-len(body)))
	}
	padded(graph.MaxRequestBytes).ok()
	oversized := padded(graph.MaxRequestBytes + 1)
	oversized.refused("an oversized body", fault.ResourceExhausted, "larger than")
	equal(t, "its status", oversized.status, http.StatusRequestEntityTooLarge)

	nested := func(depth int) string {
		return `queue(name: "app") { item(id: "x") {` + strings.Repeat("supersededBy {", depth-3) + "id" + strings.Repeat("}", depth-1)
	}
	s.ask("{"+nested(15)+"}", nil).ok()
	s.ask("{"+nested(16)+"}", nil).refused("a deep query", fault.ResourceExhausted, "16 levels deep")
	s.ask("{ ...A } fragment A on Query { ... on Query {"+nested(16)+"} }", nil).refused("a deep fragment", fault.ResourceExhausted, "16 levels deep")

	const pages = `query ($size: Int) { queues(first: $size) { nodes { items(first: $size) { nodes { id } } } } }`
	s.ask(pages, object{"size": 100}).ok()
	s.ask(pages, object{"size": 1000}).refused("pages of pages", fault.ResourceExhausted, "more than 250000 fields")
	doubling := "{ ...F0 } fragment F60 on Query { __typename }"
	for i := range 60 {
		doubling += fmt.Sprintf(" fragment F%d on Query { ...F%d ...F%[2]d }", i, i+1)
	}
	s.ask(doubling, nil).refused("fragments that double", fault.ResourceExhausted, "more than 250000 fields")

	aliases := func(n int) string {
		var fields strings.Builder
		for i := range n {
			fmt.Fprintf(&fields, "a%d: __typename ", i)
		}
		return "{" + fields.String() + "}"
	}
	s.ask(aliases(1000), nil).ok()
	s.ask(aliases(5001), nil).refused("too many tokens", fault.InvalidArgument, "token limit")
}
