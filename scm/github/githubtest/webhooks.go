package githubtest

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	gh "github.com/google/go-github/v93/github"
	"github.com/google/uuid"
)

func masked(hook *gh.Hook) *gh.Hook {
	shown, config := *hook, *hook.Config
	if shown.Config = &config; config.Secret != nil {
		config.Secret = new("********")
	}
	return &shown
}

func (s *Site) listHooks(c *call) (int, any) { return http.StatusOK, each(page(c, s.hooks), masked) }

func (s *Site) createHook(c *call) (int, any) {
	hook := &gh.Hook{ID: s.newID()}
	s.decode(c, hook)
	if slices.ContainsFunc(s.hooks, func(other *gh.Hook) bool { return other.Config.GetURL() == hook.Config.GetURL() }) {
		return http.StatusUnprocessableEntity, refusal{"Hook already exists on this repository"}
	}
	s.hooks = append(s.hooks, hook)
	return http.StatusCreated, masked(hook)
}

func (s *Site) deleteHook(c *call) (int, any) {
	i := slices.IndexFunc(s.hooks, func(hook *gh.Hook) bool { return hook.GetID() == c.id("hook_id") })
	if i < 0 {
		return notFound()
	}
	s.hooks = slices.Delete(s.hooks, i, i+1)
	return http.StatusNoContent, nil
}

// deliver calls the webhooks once, in no order. A payload has only the fields that say what it is about.
func (s *Site) deliver(event string, payload any) {
	for _, hook := range where(s.hooks, func(hook *gh.Hook) bool { return hook.GetActive() && slices.Contains(hook.Events, event) }) {
		body, err := json.Marshal(payload)
		request, invalid := http.NewRequest(http.MethodPost, hook.Config.GetURL(), bytes.NewReader(body))
		if err != nil || invalid != nil {
			s.t.Error(err, invalid)
			return
		}
		signature := hmac.New(sha256.New, []byte(hook.Config.GetSecret()))
		signature.Write(body)
		request.Close = true
		request.Header.Set("Content-Type", jsonType)
		request.Header.Set("X-GitHub-Event", event)
		request.Header.Set("X-GitHub-Delivery", uuid.NewString())
		request.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", signature.Sum(nil)))
		s.deliveries.Go(func() {
			if response, err := (&http.Client{Timeout: 10 * time.Second}).Do(request); err == nil {
				_ = response.Body.Close() // GitHub does nothing with the answer either.
			}
		})
	}
}
