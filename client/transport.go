package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/Khan/genqlient/graphql"
	"github.com/cenkalti/backoff/v5"
)

const (
	graphqlPath      = "/graphql"
	maxResponseBytes = 512 << 20
	// The resends span about three seconds, which is enough for a server to be restarted.
	maxSends         = 7
	firstResendDelay = 50 * time.Millisecond
	// maxThrottleSeconds is the longest that a request waits for its turn under a rate limit.
	maxThrottleSeconds = 2
)

// sender is the graphql.Client that the generated operations call.
type sender struct {
	*Client
	timeout  time.Duration
	maxSends uint
}

func (c *Client) prompt() sender { return sender{c, requestTimeout, maxSends} }

func (c *Client) patient() sender { return sender{c, gitTimeout, maxSends} }

func (c *Client) once() sender { return sender{c, requestTimeout, 1} }

// MakeRequest sends a request, and sends it again while it may have arrived but has had no answer.
func (s sender) MakeRequest(ctx context.Context, request *graphql.Request, response *graphql.Response) error {
	body, err := json.Marshal(request)
	if err != nil {
		return &Error{Code: CodeInvalidArgument, Message: "the request cannot be encoded: " + err.Error(), cause: err}
	}
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()

	var mayHaveArrived atomic.Bool
	var throttled *reply
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteHeaders: func() { mayHaveArrived.Store(true) }})
	delays := backoff.NewExponentialBackOff()
	delays.InitialInterval, delays.Multiplier = firstResendDelay, 2
	answer, err := backoff.Retry(ctx, func() (reply, error) {
		answer, err := s.post(ctx, body)
		if err != nil && !mayHaveArrived.Load() {
			return reply{}, backoff.Permanent(err)
		}
		if answer.retryAfter > 0 && answer.retryAfter <= maxThrottleSeconds {
			throttled = &answer
			return answer, backoff.RetryAfter(answer.retryAfter)
		}
		return answer, err
	}, backoff.WithBackOff(delays), backoff.WithMaxTries(s.maxSends))
	if _, gaveUp := errors.AsType[*backoff.RetryAfterError](err); gaveUp {
		return s.decode(*throttled, response)
	}
	if err != nil {
		return s.unanswered(ctx, err, mayHaveArrived.Load() && isMutation(request))
	}
	return s.decode(answer, response)
}

func isMutation(request *graphql.Request) bool {
	return strings.HasPrefix(strings.TrimSpace(request.Query), "mutation")
}

// reply is an HTTP response. Data and Errors are both empty unless its body was GraphQL.
type reply struct {
	status   int
	location string
	// retryAfter is the seconds that a rate limit asks for, or 0.
	retryAfter int

	Data   json.RawMessage `json:"data"`
	Errors []struct {
		Message    string `json:"message"`
		Extensions struct {
			Code Code   `json:"code"`
			Hint string `json:"hint"`
			// After is where to resume a subscription that the server has ended.
			After string `json:"after"`
		} `json:"extensions"`
	} `json:"errors"`
}

// send is a POST of JSON, or a GET if body is nil.
func (c *Client) send(ctx context.Context, path, accept string, body []byte) (*http.Response, error) {
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", accept)
	request.Header.Set("Authorization", "Bearer "+c.token)
	return c.http.Do(request)
}

// post fails only when neither the server nor anything in its place has given an answer.
func (c *Client) post(ctx context.Context, body []byte) (reply, error) {
	response, err := c.send(ctx, graphqlPath, "application/json", body)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close() //nolint:errcheck // All that is wanted has been read by then.
	return readReply(response)
}

// open starts an answer that is read as it arrives, and so has no time limit.
func (c *Client) open(ctx context.Context, path, mediaType string, body []byte) (io.ReadCloser, error) {
	response, err := c.send(ctx, path, mediaType, body)
	if err != nil {
		return nil, c.unanswered(ctx, err, false)
	}
	if response.StatusCode == http.StatusOK && strings.HasPrefix(response.Header.Get("Content-Type"), mediaType) {
		return response.Body, nil
	}
	defer response.Body.Close() //nolint:errcheck // All that is wanted has been read by then.
	refusal, err := readReply(response)
	if err != nil {
		return nil, c.unanswered(ctx, err, false)
	}
	// Whatever data there is, it is not the stream that was asked for.
	refusal.Data = nil
	return nil, c.decode(refusal, nil)
}

func readReply(response *http.Response) (reply, error) {
	content, err := io.ReadAll(io.LimitReader(response.Body, maxResponseBytes))
	if err != nil {
		return reply{}, err
	}
	var answer reply
	if json.Unmarshal(content, &answer) != nil {
		answer = reply{}
	}
	answer.status, answer.location = response.StatusCode, response.Header.Get("Location")
	if answer.status == http.StatusTooManyRequests && len(answer.Errors) > 0 {
		answer.retryAfter, _ = strconv.Atoi(response.Header.Get("Retry-After"))
	}
	gatewayFailed := answer.status >= http.StatusBadGateway && answer.status <= http.StatusGatewayTimeout
	if gatewayFailed && len(answer.Errors) == 0 {
		return reply{}, fmt.Errorf("HTTP %s", response.Status)
	}
	return answer, nil
}

func (c *Client) decode(answer reply, response *graphql.Response) error {
	switch {
	case len(answer.Errors) > 0:
		first := answer.Errors[0]
		return &Error{Code: cmp.Or(first.Extensions.Code, CodeInternal), Message: first.Message, Hint: first.Extensions.Hint}
	case answer.status == http.StatusUnauthorized:
		return &Error{Code: CodeUnauthenticated, Message: c.url + " did not accept the token", Hint: "check the token, and any proxy in front of the server"}
	case answer.status == http.StatusRequestEntityTooLarge:
		return &Error{Code: CodeResourceExhausted, Message: "the request is too large for " + c.url, Hint: "send less at a time"}
	case answer.location != "":
		return &Error{Code: CodeUnavailable, Message: fmt.Sprintf("%s redirects to %.200q", c.url, answer.location), Hint: "use the server's own URL"}
	case answer.status != http.StatusOK || !bytes.HasPrefix(answer.Data, []byte("{")):
		return &Error{
			Code:    CodeUnavailable,
			Message: fmt.Sprintf("%s is not an Interlock server: its answer (HTTP %d) is not GraphQL", c.url, answer.status),
			Hint:    "check the URL's scheme, port and path",
		}
	}
	if err := json.Unmarshal(answer.Data, response.Data); err != nil {
		return &Error{Code: CodeInternal, Message: "the server's answer cannot be read: " + err.Error(), Hint: "use a client of the server's release", cause: err}
	}
	return nil
}

func (c *Client) unanswered(ctx context.Context, cause error, outcomeUnknown bool) error {
	if wrapper, ok := errors.AsType[*url.Error](cause); ok {
		cause = wrapper.Err
	}
	err := &Error{
		Code: CodeUnavailable, Message: fmt.Sprintf("no answer from the server at %s: %v", c.url, cause),
		Hint: "check the URL, and that the server is running: interlock serve", OutcomeUnknown: outcomeUnknown, cause: cause,
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](cause)
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		err.Code, err.Message, err.Hint, err.cause = CodeCancelled, "the request was cancelled", "", ctx.Err()
	case ctx.Err() != nil:
		err.Code, err.Message, err.Hint, err.cause = CodeDeadlineExceeded, "the server at "+c.url+" did not answer in time", "", ctx.Err()
	case untrusted:
		err.Hint = "add the certificate's authority to those that this system trusts, or for the command line name its file in INTERLOCK_CA_CERT"
	}
	if outcomeUnknown {
		err.Message += "; the request may have taken effect"
	}
	return err
}
