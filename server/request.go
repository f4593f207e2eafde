package server

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/url"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/graph"
)

// wellFormed refuses what gqlgen would refuse badly: with no code, with status 200, or by repeating the body and with
// it any secret.
func (s *server) wellFormed(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := readBody(w, r)
		if err == nil {
			err = checkForm(r, body)
		}
		if err != nil {
			s.refuse(w, err)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		next.ServeHTTP(w, r)
	})
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	return readUpTo(w, r, graph.MaxRequestBytes)
}

func readUpTo(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	deadlines := http.NewResponseController(w)
	_ = deadlines.SetReadDeadline(time.Now().Add(readTimeout))
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	_ = deadlines.SetReadDeadline(time.Time{})
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, fault.New(fault.ResourceExhausted, "the request is larger than the limit of %d bytes", limit)
	} else if err != nil {
		return nil, fault.New(fault.InvalidArgument, "the request could not be read")
	}
	return body, nil
}

func checkForm(r *http.Request, body []byte) error {
	const hint = `POST {"query": "…", "variables": {…}} with the header Content-Type: application/json`
	switch r.Method {
	case http.MethodPost:
		if mediaType, _, err := mime.ParseMediaType(r.Header.Get("Content-Type")); err != nil || mediaType != "application/json" {
			return fault.New(fault.InvalidArgument, "the request's Content-Type is not application/json").Try(hint)
		}
		if !decodes[graphql.RawParams](body) {
			return fault.New(fault.InvalidArgument, "the request's body is not JSON in the form of one GraphQL request").Try(hint)
		}
	case http.MethodGet:
		return checkParameters(r.URL.RawQuery)
	case http.MethodOptions, http.MethodHead:
	default:
		return fault.New(fault.InvalidArgument, "the API takes only GET and POST").Try(hint)
	}
	return nil
}

func checkParameters(encoded string) error {
	parameters, err := url.ParseQuery(encoded)
	isObject := func(name string) bool { return decodes[map[string]any]([]byte(cmp.Or(parameters.Get(name), "{}"))) }
	if err != nil || !isObject("variables") || !isObject("extensions") {
		return fault.New(fault.InvalidArgument, "the parameters must be URL-encoded, with JSON objects for variables and extensions")
	}
	// gqlgen reports a document that does not parse, or lacks the operation, well enough.
	if document, err := parser.ParseQuery(&ast.Source{Input: parameters.Get("query")}); err == nil {
		if chosen := document.Operations.ForName(parameters.Get("operationName")); chosen != nil && chosen.Operation != ast.Query {
			return fault.New(fault.InvalidArgument, "GET cannot carry a %s", chosen.Operation).Try("send it with POST")
		}
	}
	return nil
}

func decodes[T any](written []byte) bool { return json.Unmarshal(written, new(T)) == nil }
