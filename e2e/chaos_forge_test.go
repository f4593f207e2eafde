package e2e

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/scm/forgetest"
	"github.com/interlock-mq/interlock/scm/github/githubtest"
)

// chaosForge is a queue on the stand-in for GitHub, whose webhooks arrive only when a fault sends them.
type chaosForge struct {
	*forgetest.Scene
	queue *chaosQueue
	relay *httptest.Server

	mu   sync.Mutex
	sent []forgeDelivery
}

type forgeDelivery struct {
	path   string
	header http.Header
	body   []byte
}

func newChaosForge(t *testing.T) *chaosForge {
	f := &chaosForge{}
	f.relay = httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		f.mu.Lock()
		defer f.mu.Unlock()
		f.sent = append(f.sent, forgeDelivery{r.URL.Path, r.Header.Clone(), body})
	}))
	t.Cleanup(f.relay.Close)
	site := githubtest.New(t, githubtest.Config{Token: true})
	f.Scene, f.queue = forgetest.NewScene(t, site), &chaosQueue{name: "forge", target: forgetest.Target, gitDir: site.GitDir()}
	return f
}

func (f *chaosForge) setUp(c *chaos) {
	insist(c, func(ctx context.Context, api *client.Client) (client.SecretPayload, error) {
		return api.SetSecret(ctx, client.SetSecretInput{Name: "forge", Value: f.Options().Secret})
	})
	c.create(f.queue, client.CreateQueueInput{Repo: f.Options().URL, Credential: new("forge"), Forge: new(client.ForgeKindGitHub)})
	c.replicas[0].cli("queue", "doctor", f.queue.name, "--fix", "--backup", filepath.Join(c.t.TempDir(), "settings.json"))
}

// repeatWebhooks queues a pull request by a comment, and sends the latest deliveries, old ones too, to every replica, newest first.
func (f *chaosForge) repeatWebhooks(c *chaos) {
	change, files := c.name(f.queue, mustLand)
	f.Fetch()
	pull := f.ProposeFiles(forgetest.Proposal{Branch: change, Target: forgetest.Target}, files)
	f.Comment(forgetest.Author, pull.Number, "/queue")
	var latest []forgeDelivery
	await(c.t, "the forge to send a webhook", func() bool {
		f.mu.Lock()
		defer f.mu.Unlock()
		latest = slices.Clone(f.sent[max(len(f.sent)-10, 0):])
		return len(latest) > 0
	})
	for _, delivery := range slices.Backward(latest) {
		for _, replica := range c.replicas {
			request, err := http.NewRequestWithContext(c.t.Context(), http.MethodPost, replica.url+delivery.path, bytes.NewReader(delivery.body))
			must(c.t, err)
			request.Header = delivery.header.Clone()
			response, err := web.Do(request)
			must(c.t, err)
			must(c.t, response.Body.Close())
			equal(c.t, "whether a replica took the delivery's signature", response.StatusCode != http.StatusUnauthorized, true)
		}
	}
	await(c.t, "the comment to be followed", func() bool {
		return insist(c, func(ctx context.Context, api *client.Client) (bool, error) {
			_, err := api.Item(ctx, f.queue.name, fmt.Sprint("#", pull.Number))
			if client.CodeOf(err) == client.CodeNotFound {
				return false, nil
			}
			return err == nil, err
		})
	})
}
