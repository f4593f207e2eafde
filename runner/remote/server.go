package remote

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/work"
)

const (
	// callTimeout finds a connection that has died without a word.
	callTimeout = work.MaxWait + 20*time.Second
	// restartPatience lets a checkout outlast a restart of the server, which the lease does too.
	restartPatience = 30 * time.Second
	maxReplyBytes   = 4 << 20
)

// Server is an Interlock server, and the token to show it.
type Server struct {
	URL, Token string
	// Transport may be nil. NewTransport makes one.
	Transport http.RoundTripper

	// found is set once URL has answered as Interlock, or as a proxy in front of it.
	found atomic.Bool
}

// NewTransport judges the server's certificate by trust, or with nil by the system's authorities.
func NewTransport(trust *tls.Config) http.RoundTripper {
	t := http.DefaultTransport.(*http.Transport).Clone()
	// Each slot has a poll open, and makes its other calls beside it.
	t.MaxIdleConnsPerHost, t.TLSClientConfig = 100, trust.Clone()
	return t
}

var sharedTransport = NewTransport(nil)

func (s *Server) call(ctx context.Context, path string, call work.Call) (reply work.Reply, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	body, err := s.open(ctx, path, call)
	if err != nil {
		return reply, err
	}
	defer body.Close() //nolint:errcheck // All that is wanted has been read by then.
	if err := json.NewDecoder(io.LimitReader(body, maxReplyBytes)).Decode(&reply); err != nil {
		return reply, fault.New(fault.Unavailable, "the answer of %s could not be read: %v", s.URL, err)
	}
	return reply, nil
}

func (s *Server) openPatiently(ctx context.Context, path string, call work.Call) (io.ReadCloser, error) {
	return backoff.Retry(ctx, func() (io.ReadCloser, error) {
		body, err := s.open(ctx, path, call)
		if err != nil && !errors.Is(err, errUnanswered) {
			return nil, backoff.Permanent(err)
		}
		return body, err
	}, backoff.WithMaxElapsedTime(restartPatience))
}

var errUnanswered = errors.New("the server did not answer")

func (s *Server) open(ctx context.Context, path string, call work.Call) (io.ReadCloser, error) {
	encoded, err := json.Marshal(call)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.URL+path, bytes.NewReader(encoded))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+s.Token)
	// Following a redirect would take the token to a server that nobody named.
	web := http.Client{Transport: cmp.Or(s.Transport, sharedTransport), CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := web.Do(request)
	if err != nil {
		return nil, fault.New(fault.Unavailable, "%s cannot be reached: %v", s.URL, errors.Unwrap(err)).Because(errUnanswered)
	}
	if response.StatusCode == http.StatusOK {
		s.found.Store(true)
		return response.Body, nil
	}
	defer response.Body.Close() //nolint:errcheck // All that is wanted has been read by then.
	return nil, s.refusal(response)
}

func (s *Server) refusal(response *http.Response) error {
	var answer struct {
		Errors []struct {
			Message    string
			Extensions struct {
				Code fault.Code
				Hint string
			}
		}
	}
	ours := json.NewDecoder(io.LimitReader(response.Body, maxReplyBytes)).Decode(&answer) == nil && len(answer.Errors) > 0
	if ours || response.StatusCode >= http.StatusInternalServerError || response.StatusCode == http.StatusTooManyRequests {
		s.found.Store(true)
	}
	switch {
	case !s.found.Load():
		return fault.New(fault.InvalidArgument, "%s answered %s, and not as Interlock does", s.URL, response.Status).Try("check INTERLOCK_URL")
	case !ours:
		// A proxy may answer anything while its server is away, 404 too.
		return fault.New(fault.Unavailable, "%s answered %s", s.URL, response.Status).Because(errUnanswered)
	}
	first := answer.Errors[0]
	refusal := fault.New(first.Extensions.Code, "%s", first.Message).Try("%s", first.Extensions.Hint)
	if response.StatusCode == http.StatusGone {
		return refusal.Because(work.ErrLeaseLost)
	}
	if response.StatusCode == http.StatusTooManyRequests {
		return refusal.Because(errUnanswered)
	}
	return refusal
}

func isLeaseLost(err error) bool { return errors.Is(err, work.ErrLeaseLost) }
