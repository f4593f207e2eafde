package server_test

import (
	"encoding/json"
	"io"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/domain/fault"
)

// object is a JSON object in a request.
type object = map[string]any

// caller speaks plain HTTP, so that the tests see what any client would.
type caller struct {
	t          *testing.T
	url, token string
}

func (c caller) withToken(token string) caller {
	c.token = token
	return c
}

// request has the caller's token, if it has one.
func (c caller) request(method, path, body string) *http.Request {
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.url+path, strings.NewReader(body))
	check(c.t, err)
	request.Header.Set("Content-Type", "application/json")
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	return request
}

// send may be called from any goroutine.
func (c caller) send(request *http.Request) reply {
	c.t.Helper()
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		c.t.Error(err)
		return reply{t: c.t}
	}
	defer response.Body.Close() //nolint:errcheck // It is only read.
	body, err := io.ReadAll(response.Body)
	if err != nil {
		c.t.Error(err)
	}
	answer := parseReply(c.t, body)
	answer.status, answer.header = response.StatusCode, response.Header
	return answer
}

func (c caller) post(body string) reply {
	c.t.Helper()
	return c.send(c.request(http.MethodPost, "/graphql", body))
}

func (c caller) ask(query string, variables object) reply {
	c.t.Helper()
	return c.post(encode(c.t, object{"query": query, "variables": variables}))
}

func encode(t *testing.T, value any) string {
	encoded, err := json.Marshal(value)
	check(t, err)
	return string(encoded)
}

// reply is one GraphQL result.
type reply struct {
	t      *testing.T
	status int
	header http.Header
	body   string

	Data   json.RawMessage
	Errors []struct {
		Message    string
		Extensions struct {
			Code  fault.Code
			Hint  string
			After string
		}
	}
}

// parseReply leaves Data and Errors empty for a body that is no GraphQL result.
func parseReply(t *testing.T, body []byte) reply {
	parsed := reply{t: t, body: string(body)}
	_ = json.Unmarshal(body, &parsed)
	return parsed
}

// code is that of the first error, or empty for a success.
func (r reply) code() fault.Code {
	switch {
	case len(r.Errors) > 0 && r.Errors[0].Extensions.Code != "":
		return r.Errors[0].Extensions.Code
	case len(r.Errors) > 0 || r.Data == nil:
		return "no code"
	}
	return ""
}

func (r reply) ok() reply {
	r.t.Helper()
	if r.code() != "" {
		r.t.Fatalf("got status %d and %s, want a success", r.status, r.body)
	}
	return r
}

// refused wants an error with the code, whose message names its cause in these words.
func (r reply) refused(what string, code fault.Code, words string) {
	r.t.Helper()
	if r.code() != code || !strings.Contains(r.Errors[0].Message, words) {
		r.t.Errorf("%s: got %.500s, want %s with %q", what, r.body, code, words)
	}
}

// pick decodes the part of a successful reply at a path such as "queue.items.nodes.0".
func pick[T any](r reply, path string) (value T) {
	r.t.Helper()
	part := r.ok().Data
	for step := range strings.SplitSeq(path, ".") {
		var fields map[string]json.RawMessage
		var list []json.RawMessage
		if index, err := strconv.Atoi(step); err == nil && json.Unmarshal(part, &list) == nil && index < len(list) {
			part = list[index]
		} else if json.Unmarshal(part, &fields) == nil && fields[step] != nil {
			part = fields[step]
		} else {
			r.t.Fatalf("%s has nothing at %s", r.body, path)
		}
	}
	check(r.t, json.Unmarshal(part, &value))
	return value
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}
