package github

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	maxCachedAnswers = 4096
	maxCachedBytes   = 32 << 20
)

// cache makes reads conditional, since "not modified" is free of the hourly limit. It never answers without asking.
type cache struct {
	next http.RoundTripper

	mu      sync.Mutex
	answers *simplelru.LRU[string, answer]
	bytes   int
}

type answer struct {
	header http.Header
	body   []byte
}

func newCache(next http.RoundTripper) *cache {
	c := &cache{next: next}
	c.answers, _ = simplelru.NewLRU(maxCachedAnswers, func(_ string, dropped answer) { c.bytes -= len(dropped.body) }) // It fails only without a size.
	return c
}

func (c *cache) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet {
		return c.next.RoundTrip(request)
	}
	key := request.URL.String()
	c.mu.Lock()
	known, isKnown := c.answers.Get(key)
	c.mu.Unlock()
	if isKnown {
		request = request.Clone(request.Context())
		request.Header.Set("If-None-Match", known.header.Get("ETag"))
	}
	response, err := c.next.RoundTrip(request)
	switch {
	case err != nil:
		return nil, err
	case response.StatusCode == http.StatusNotModified && isKnown:
		_ = response.Body.Close() // It is empty.
		header := known.header.Clone()
		maps.Copy(header, response.Header)
		response.StatusCode, response.Header, response.Body = http.StatusOK, header, io.NopCloser(bytes.NewReader(known.body))
	case response.StatusCode == http.StatusOK:
		body, err := reread(response)
		if err != nil {
			return nil, err
		}
		c.keep(key, answer{response.Header.Clone(), body})
	}
	return response, nil
}

func (c *cache) keep(key string, fresh answer) {
	reusable := fresh.header.Get("ETag") != "" && !isFullLastPage(fresh)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.answers.Remove(key)
	if reusable {
		c.answers.Add(key, fresh)
		for c.bytes += len(fresh.body); c.bytes > maxCachedBytes; {
			c.answers.RemoveOldest()
		}
	}
}

// isFullLastPage finds the page that can gain a successor while its body, and so its ETag, stays the same.
func isFullLastPage(page answer) bool {
	var entries []struct{}
	return !strings.Contains(page.header.Get("Link"), `rel="next"`) && json.Unmarshal(page.body, &entries) == nil && len(entries) >= pageSize
}
