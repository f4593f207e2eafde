package gitlab

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/repo"
)

func (f *Forge) hooks(ctx context.Context) ([]*sdk.ProjectHook, error) {
	return list(ctx, f, "list the webhooks", func(r request) ([]*sdk.ProjectHook, *sdk.Response, error) {
		return r.Projects.ListProjectHooks(r.project, nil, r.option)
	})
}

// Webhooks counts one that GitLab has paused after failures as not working.
func (f *Forge) Webhooks(ctx context.Context) ([]forge.Webhook, error) {
	hooks, err := f.hooks(ctx)
	var found []forge.Webhook
	for _, hook := range hooks {
		hearsAll := hook.PushEvents && hook.MergeRequestsEvents && hook.NoteEvents && hook.PipelineEvents && hook.JobEvents
		found = append(found, forge.Webhook{URL: hook.URL, Working: hearsAll && !strings.HasSuffix(hook.AlertStatus, "disabled")})
	}
	return found, err
}

// SetWebhook replaces the webhook, since editing one does not end a pause. The secret itself travels with each call
// only where GitLab is too old to sign.
func (f *Forge) SetWebhook(ctx context.Context, url, secret string) error {
	const action = "set the webhook"
	on := new(true)
	hook, err := ask(ctx, f, action, func(r request) (*sdk.ProjectHook, *sdk.Response, error) {
		return r.Projects.AddProjectHook(r.project, &sdk.AddProjectHookOptions{
			Name: new("Interlock"), URL: &url, SigningToken: new(signingPrefix + base64.StdEncoding.EncodeToString(signingKey(secret))),
			PushEvents: on, MergeRequestsEvents: on, NoteEvents: on, PipelineEvents: on, JobEvents: on, EnableSSLVerification: on,
		}, r.option)
	})
	if err == nil && !hook.SigningTokenPresent {
		_, err = ask(ctx, f, action, func(r request) (*sdk.ProjectHook, *sdk.Response, error) {
			return r.Projects.EditProjectHook(r.project, hook.ID, &sdk.EditProjectHookOptions{URL: &url, Token: &secret}, r.option)
		})
		if err != nil {
			// It would pass for working, while none of its calls could be verified.
			_ = f.deleteHooks(ctx, func(other *sdk.ProjectHook) bool { return other.ID == hook.ID })
		}
	}
	if err != nil {
		return err
	}
	return f.deleteHooks(ctx, func(other *sdk.ProjectHook) bool { return other.URL == url && other.ID != hook.ID })
}

// DeleteWebhook deletes every webhook with the URL.
func (f *Forge) DeleteWebhook(ctx context.Context, url string) error {
	return f.deleteHooks(ctx, func(hook *sdk.ProjectHook) bool { return hook.URL == url })
}

func (f *Forge) deleteHooks(ctx context.Context, chosen func(*sdk.ProjectHook) bool) error {
	hooks, err := f.hooks(ctx)
	for _, hook := range hooks {
		if err == nil && chosen(hook) {
			err = forge.UnlessMissing(tell(ctx, f, "delete a webhook", func(r request) (*sdk.Response, error) {
				return r.Projects.DeleteProjectHook(r.project, hook.ID, r.option)
			}))
		}
	}
	return err
}

const signingPrefix = "whsec_"

// signingKey is what a signing token holds. Any other secret is hashed to the 32 bytes that GitLab asks for.
func signingKey(secret string) []byte {
	if encoded, isToken := strings.CutPrefix(secret, signingPrefix); isToken {
		if key, err := base64.StdEncoding.DecodeString(encoded); err == nil && len(key) > 0 {
			return key
		}
	}
	key := sha256.Sum256([]byte(secret))
	return key[:]
}

// ReadDelivery takes a signature or the plain token. It does not judge a call's age: a replay only makes us read again.
func (f *Forge) ReadDelivery(header http.Header, body []byte, secret string) (forge.Delivery, error) {
	hook, err := standardwebhooks.NewWebhookRaw(signingKey(secret))
	signed := err == nil && hook.VerifyIgnoringTimestamp(body, header) == nil
	if secret == "" || !signed && !hmac.Equal([]byte(header.Get("X-Gitlab-Token")), []byte(secret)) {
		return forge.Delivery{}, forge.ErrForgedDelivery
	}

	type subject struct {
		IID int
		SHA repo.CommitID
	}
	var event struct {
		Kind         string  `json:"object_kind"`
		Object       subject `json:"object_attributes"`
		MergeRequest subject `json:"merge_request"`
		// SHA is a job's.
		SHA repo.CommitID
	}
	_ = json.Unmarshal(body, &event) // A call that cannot be read is still a hint.
	delivery := forge.Delivery{ID: cmp.Or(header.Get("Webhook-Id"), header.Get("Idempotency-Key")), PullRequest: event.MergeRequest.IID, Commit: cmp.Or(event.SHA, event.Object.SHA)}
	if event.Kind == "merge_request" {
		delivery.PullRequest = event.Object.IID
	}
	return delivery, nil
}
