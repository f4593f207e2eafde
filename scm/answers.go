package scm

import (
	"net/http"
	"strconv"
	"strings"
	"time"
)

// A rate limit that does not say when it ends is taken to last defaultThrottle. None is believed past maxThrottle.
const (
	defaultThrottle = time.Minute
	maxThrottle     = time.Hour
)

// ThrottleEnd is when the rate limit that an answer tells of will be over.
func ThrottleEnd(header http.Header) time.Time {
	wait := defaultThrottle
	if seconds, err := strconv.ParseInt(header.Get("Retry-After"), 10, 32); err == nil && seconds > 0 {
		wait = time.Duration(seconds) * time.Second
	} else if reset, err := strconv.ParseInt(header.Get("RateLimit-Reset"), 10, 64); err == nil && reset > time.Now().Unix() {
		wait = time.Until(time.Unix(reset, 0))
	}
	return time.Now().Add(min(wait, maxThrottle))
}

// Redact takes a token out of what a forge has said.
func Redact(said, token string) string {
	if token == "" {
		return said
	}
	return strings.ReplaceAll(said, token, "[secret]")
}
