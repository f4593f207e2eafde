package gitea

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"slices"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/interlock-mq/interlock/domain/forge"
)

var (
	// wantedEvents are what a webhook must have.
	wantedEvents = []string{"push", "pull_request", "pull_request_sync", "pull_request_label", "pull_request_comment"}
	// optionalEvents are asked for, and not missed. Forgejo has none for statuses.
	optionalEvents = []string{"status", "pull_request_review"}
)

func (f *Forge) hooks(ctx context.Context) ([]*sdk.Hook, error) {
	return everyPage(func(page sdk.ListOptions) ([]*sdk.Hook, error) {
		hooks, response, err := f.api(ctx).ListRepoHooks(f.owner, f.name, sdk.ListHooksOptions{ListOptions: page})
		return hooks, f.failure("list the webhooks", response, err)
	})
}

// Webhooks implements scm.Forge.
func (f *Forge) Webhooks(ctx context.Context) ([]forge.Webhook, error) {
	hooks, err := f.hooks(ctx)
	var listed []forge.Webhook
	for _, hook := range hooks {
		misses := slices.ContainsFunc(wantedEvents, func(event string) bool { return !slices.Contains(hook.Events, event) })
		listed = append(listed, forge.Webhook{URL: hook.Config["url"], Working: hook.Active && !misses})
	}
	return listed, err
}

// SetWebhook implements scm.Forge. It replaces the webhook, since the API cannot change a secret.
func (f *Forge) SetWebhook(ctx context.Context, url, secret string) error {
	if err := f.DeleteWebhook(ctx, url); err != nil {
		return err
	}
	_, response, err := f.api(ctx).CreateRepoHook(f.owner, f.name, sdk.CreateHookOption{
		Type: sdk.HookTypeGitea, Active: true, Events: slices.Concat(optionalEvents, wantedEvents),
		Config: map[string]string{"url": url, "content_type": "json", "secret": secret},
	})
	return f.failure("add the webhook", response, err)
}

// DeleteWebhook implements scm.Forge.
func (f *Forge) DeleteWebhook(ctx context.Context, url string) error {
	hooks, err := f.hooks(ctx)
	for _, hook := range hooks {
		if err == nil && hook.Config["url"] == url {
			response, failed := f.api(ctx).DeleteRepoHook(f.owner, f.name, hook.ID)
			err = forge.UnlessMissing(f.failure("delete the webhook", response, failed))
		}
	}
	return err
}

// ReadDelivery implements scm.Forge.
func (f *Forge) ReadDelivery(header http.Header, body []byte, secret string) (forge.Delivery, error) {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(body)
	if signature, err := hex.DecodeString(header.Get("X-Gitea-Signature")); err != nil || secret == "" || !hmac.Equal(signature, mac.Sum(nil)) {
		return forge.Delivery{}, forge.ErrForgedDelivery
	}
	var payload struct {
		PullRequest struct{ Number int } `json:"pull_request"`
		Issue       struct{ Number int } `json:"issue"`
		SHA         string
	}
	_ = json.Unmarshal(body, &payload) // One that cannot be read still says that something happened.
	return forge.Delivery{
		ID: header.Get("X-Gitea-Delivery"), PullRequest: cmp.Or(payload.PullRequest.Number, payload.Issue.Number), Commit: commitID(payload.SHA),
	}, nil
}
