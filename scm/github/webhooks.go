package github

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/repo"
)

var wantedEvents = []string{"push", "pull_request", "pull_request_review", "pull_request_review_thread", "issue_comment", "status", "check_run"}

func (f *Forge) hooks(ctx context.Context) ([]*gh.Hook, error) {
	return whole("list the webhooks", f.api.Repositories.ListHooksIter(ctx, f.owner, f.name, new(fullPages)))
}

// Webhooks implements scm.Forge. They are the repository's, also for an App, whose own would serve all its repositories.
func (f *Forge) Webhooks(ctx context.Context) ([]forge.Webhook, error) {
	hooks, err := f.hooks(ctx)
	var listed []forge.Webhook
	for _, hook := range hooks {
		misses := slices.ContainsFunc(wantedEvents, func(event string) bool { return !slices.Contains(hook.Events, event) })
		listed = append(listed, forge.Webhook{
			URL:     hook.GetConfig().GetURL(),
			Working: hook.GetActive() && hook.GetConfig().GetSecret() != "" && (!misses || slices.Contains(hook.Events, "*")),
		})
	}
	return listed, err
}

// SetWebhook implements scm.Forge.
func (f *Forge) SetWebhook(ctx context.Context, url, secret string) error {
	// GitHub refuses a second webhook with the same URL and events.
	if err := f.DeleteWebhook(ctx, url); err != nil {
		return err
	}
	_, _, err := f.api.Repositories.CreateHook(ctx, f.owner, f.name, &gh.Hook{
		Active: new(true), Events: wantedEvents, Config: &gh.HookConfig{URL: &url, ContentType: new("json"), Secret: &secret},
	})
	return failure("add the webhook", err)
}

// DeleteWebhook implements scm.Forge.
func (f *Forge) DeleteWebhook(ctx context.Context, url string) error {
	hooks, err := f.hooks(ctx)
	for _, hook := range hooks {
		if err == nil && hook.GetConfig().GetURL() == url {
			_, err = f.api.Repositories.DeleteHook(ctx, f.owner, f.name, hook.GetID())
			err = forge.UnlessMissing(failure("delete the webhook", err))
		}
	}
	return err
}

// ReadDelivery implements scm.Forge.
func (f *Forge) ReadDelivery(header http.Header, body []byte, secret string) (forge.Delivery, error) {
	signature := header.Get(gh.SHA256SignatureHeader)
	if secret == "" || !strings.HasPrefix(signature, "sha256=") || gh.ValidateSignature(signature, body, []byte(secret)) != nil {
		return forge.Delivery{}, forge.ErrForgedDelivery
	}
	var payload struct {
		PullRequest struct{ Number int } `json:"pull_request"`
		Issue       struct {
			Number      int
			PullRequest *struct{} `json:"pull_request"`
		}
		SHA      repo.CommitID
		CheckRun struct {
			HeadSHA repo.CommitID `json:"head_sha"`
		} `json:"check_run"`
	}
	_ = json.Unmarshal(body, &payload) // One that cannot be read is still a hint.
	if payload.Issue.PullRequest == nil {
		payload.Issue.Number = 0
	}
	return forge.Delivery{
		ID: header.Get(gh.DeliveryIDHeader), PullRequest: cmp.Or(payload.PullRequest.Number, payload.Issue.Number), Commit: cmp.Or(payload.SHA, payload.CheckRun.HeadSHA),
	}, nil
}
