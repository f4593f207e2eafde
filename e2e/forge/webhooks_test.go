package forge_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/server"
)

type delivery struct {
	header http.Header
	body   []byte
}

func (d delivery) send(to string) int {
	request, err := http.NewRequest(http.MethodPost, to+"/webhooks/"+app, bytes.NewReader(d.body))
	if err != nil {
		return 0
	}
	request.Header = d.header.Clone()
	response, err := http.DefaultClient.Do(request)
	if err != nil || response.Body.Close() != nil {
		return 0
	}
	return response.StatusCode
}

// With an hour between polls, only webhooks move this story. They come in pairs, the later one first, and each twice.
func TestWebhooksAreOnlyHints(t *testing.T) {
	var backend atomic.Pointer[string]
	var mu sync.Mutex
	var all []delivery
	relay := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		all = append(all, delivery{r.Header.Clone(), body})
		for _, d := range slices.Backward(all[max(len(all)-2, 0):]) {
			d.send(*backend.Load())
		}
	}))
	t.Cleanup(relay.Close)
	s := newStory(t, onGitea, func(c *server.Config) { c.PollInterval, c.PublicURL = time.Hour, relay.URL })
	backend.Store(new(s.url))
	s.Protect(trunk, forge.Protection{Approvals: 1})
	s.setUp("")
	s.operate(client.OperationalStatePaused)
	pull := s.Propose("hinted")
	s.Review(reviewer, pull.Number, forge.Approved)
	s.Label(author, pull.Number, label)
	s.awaitItem(pull, client.ItemStateReady, "")
	s.awaitComment(pull, relay.URL+"/queues/app/items/%231")

	// Gitea sends nothing for a dismissal, which the last look before landing finds.
	s.Review(reviewer, pull.Number, forge.Dismissed)
	s.operate(client.OperationalStateActive)
	s.awaitItem(pull, client.ItemStateBlocked, "needs 1 approval")
	s.Review(reviewer, pull.Number, forge.Approved)
	landed := s.awaitLanding(pull, forge.Merged)

	mu.Lock()
	history := slices.Clone(all)
	mu.Unlock()
	for _, d := range slices.Backward(history) {
		s.equal("the answer to a repeat", d.send(s.url), http.StatusOK)
		d.header = d.header.Clone()
		d.header.Set("X-Gitea-Delivery", "again-"+d.header.Get("X-Gitea-Delivery"))
		s.equal("the answer to old news under a new id", d.send(s.url), http.StatusAccepted)
	}
	s.equal("the answer to a changed body", delivery{history[0].header, []byte("{}")}.send(s.url), http.StatusUnauthorized)
	next := s.Propose("next")
	s.Comment(author, next.Number, "/queue")
	s.awaitItem(next, client.ItemStateBlocked, "needs 1 approval")
	s.equal("the admissions", len(s.events("item.admitted")), 2)
	s.equal("the target", s.Fetch(), *landed.LandedCommit)
}

func TestAnUnsignedDeliveryLearnsNothingOfTheCredential(t *testing.T) {
	s := newStory(t, onGitHub)
	s.setUp("")
	s.setSecret("forge", "an id\nand no key")
	s.await("the queue cannot sign in", func() bool { return strings.Contains(strings.Join(s.queue().Notices, " "), "forge is failing") })
	s.equal("the answer", delivery{http.Header{}, []byte("{}")}.send(s.url), http.StatusUnauthorized)
}
