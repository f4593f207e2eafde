package github

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/interlock-mq/interlock/domain/forge"
)

const (
	maxAnswerBytes = 32 << 20
	// No limit of GitHub's lasts longer than maxWait, so an answer that asks for more is mistaken.
	maxWait = time.Hour + time.Minute
	// After a burst, writes go a second apart, which stays under GitHub's 80 a minute.
	writeBurst = 15
)

// limiter turns a rate limit into forge.Throttled, and sends nothing while it lasts: GitHub bans those who keep asking.
type limiter struct {
	next   http.RoundTripper
	writes *rate.Limiter

	mu sync.Mutex
	// REST and GraphQL each have an hourly allowance. The secondary limit is on both.
	restUntil, graphQLUntil, secondaryUntil time.Time
	// backoff is the last wait for a secondary limit that did not say how long it lasts.
	backoff time.Duration
}

func (l *limiter) RoundTrip(request *http.Request) (*http.Response, error) {
	primaryUntil := &l.restUntil
	if path := request.URL.Path; path == "/graphql" || path == "/api/graphql" {
		primaryUntil = &l.graphQLUntil
	}
	if until := l.heldUntil(primaryUntil); time.Now().Before(until) {
		return nil, forge.Throttled(forge.GitHub, until)
	}
	if request.Method != http.MethodGet && primaryUntil == &l.restUntil {
		if err := l.writes.Wait(request.Context()); err != nil {
			return nil, err
		}
	}
	response, err := l.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	body, err := reread(response)
	if err != nil {
		return nil, err
	}
	throttled := isThrottled(response, body, primaryUntil == &l.graphQLUntil)
	l.note(response, throttled, primaryUntil)
	if throttled {
		return nil, forge.Throttled(forge.GitHub, l.heldUntil(primaryUntil))
	}
	return response, nil
}

func (l *limiter) heldUntil(primaryUntil *time.Time) time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	if primaryUntil.After(l.secondaryUntil) {
		return *primaryUntil
	}
	return l.secondaryUntil
}

func (l *limiter) note(response *http.Response, throttled bool, primaryUntil *time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now, header := time.Now(), response.Header
	after := func(wait time.Duration) time.Time { return now.Add(min(max(wait, time.Second), maxWait)) }

	reset, err := strconv.ParseInt(header.Get("X-RateLimit-Reset"), 10, 64)
	spent := err == nil && header.Get("X-RateLimit-Remaining") == "0"
	if spent {
		// The reset is by GitHub's clock.
		theirNow, err := http.ParseTime(header.Get("Date"))
		if err != nil {
			theirNow = now
		}
		*primaryUntil = after(time.Unix(reset, 0).Sub(theirNow))
	}
	switch seconds, err := strconv.ParseInt(header.Get("Retry-After"), 10, 32); {
	case throttled && err == nil:
		l.secondaryUntil = after(time.Duration(seconds) * time.Second)
	case now.Before(l.secondaryUntil):
		// This request left before the limit was known.
	case throttled && !spent:
		l.backoff = min(max(2*l.backoff, time.Minute), maxWait)
		l.secondaryUntil = after(l.backoff)
	case !throttled:
		l.backoff = 0
	}
}

// isThrottled tells a rate limit from a lack of permission, which is also 403. GraphQL may report one with 200.
func isThrottled(response *http.Response, body []byte, graphQL bool) bool {
	if response.StatusCode == http.StatusTooManyRequests {
		return true
	}
	if response.StatusCode != http.StatusForbidden && (!graphQL || !bytes.Contains(body, []byte(`"errors"`))) {
		return false
	}
	return response.Header.Get("Retry-After") != "" || response.Header.Get("X-RateLimit-Remaining") == "0" ||
		strings.Contains(strings.ToLower(string(body)), "rate limit")
}

// reread returns a response's body, and leaves it to be read again.
func reread(response *http.Response) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes+1))
	if len(body) > maxAnswerBytes {
		err = fmt.Errorf("the answer is over %d MiB", maxAnswerBytes>>20)
	}
	err = errors.Join(err, response.Body.Close())
	response.Body = io.NopCloser(bytes.NewReader(body))
	return body, err
}
