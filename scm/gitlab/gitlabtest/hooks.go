package gitlabtest

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// hookView is a webhook as the API shows it, without its secrets.
type hookView struct {
	ID            int64  `json:"id"`
	URL           string `json:"url"`
	Pushes        bool   `json:"push_events"`
	MergeRequests bool   `json:"merge_requests_events"`
	Notes         bool   `json:"note_events"`
	Pipelines     bool   `json:"pipeline_events"`
	Jobs          bool   `json:"job_events"`
	AlertStatus   string `json:"alert_status"`
	Signs         bool   `json:"signing_token_present,omitempty"`
}

type hook struct {
	hookView
	Token        string `json:"token"`
	SigningToken string `json:"signing_token"`
	key          []byte
}

type event struct {
	Kind         string   `json:"object_kind"`
	Object       *subject `json:"object_attributes,omitempty"`
	MergeRequest *subject `json:"merge_request,omitempty"`
}

type subject struct {
	IID int    `json:"iid"`
	SHA string `json:"sha,omitempty"`
}

const executable = "executable"

// PauseWebhooks does what GitLab does after four failed calls.
func (s *Stage) PauseWebhooks() {
	defer s.lock()()
	for _, h := range s.hooks {
		h.AlertStatus = "temporarily_disabled"
	}
}

// deliver calls each webhook once, in the background and in no order.
func (s *Stage) deliver(name string, e event) {
	body, err := json.Marshal(e)
	if err != nil {
		s.t.Error(err)
	}
	for _, h := range s.hooks {
		wants := map[string]bool{"push": h.Pushes, "merge_request": h.MergeRequests, "note": h.Notes, "pipeline": h.Pipelines}
		request, err := http.NewRequestWithContext(s.t.Context(), http.MethodPost, h.URL, bytes.NewReader(body))
		if err != nil || !wants[e.Kind] || h.AlertStatus != executable {
			continue
		}
		id, sent := fmt.Sprint("delivery-", s.nextID()), fmt.Sprint(time.Now().Unix())
		request.Header = http.Header{"Content-Type": {"application/json"}, "X-Gitlab-Event": {name}, "Idempotency-Key": {id}}
		if h.Token != "" {
			request.Header.Set("X-Gitlab-Token", h.Token)
		}
		if h.Signs {
			mac := hmac.New(sha256.New, h.key)
			fmt.Fprintf(mac, "%s.%s.%s", id, sent, body)
			request.Header.Set("Webhook-Id", id)
			request.Header.Set("Webhook-Timestamp", sent)
			request.Header.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
		}
		s.calls.Go(func() {
			if response, err := (&http.Client{Timeout: 10 * time.Second}).Do(request); err == nil {
				_ = response.Body.Close() // GitLab does not repeat a call either.
			}
		})
	}
}

func (s *Stage) routeHooks() {
	s.inProject("GET", "/hooks", maintainer, func(c call) reply {
		var views []hookView
		for _, h := range s.hooks {
			views = append(views, h.hookView)
		}
		return page(c, views)
	})
	s.inProject("POST", "/hooks", maintainer, func(c call) reply {
		h := &hook{hookView: hookView{ID: s.nextID(), Pushes: true, AlertStatus: executable}}
		if !c.decode(h) || h.URL == "" {
			return badRequest
		}
		if h.Signs = h.SigningToken != "" && !s.edition.Old; h.Signs {
			encoded, prefixed := strings.CutPrefix(h.SigningToken, "whsec_")
			if h.key, _ = base64.StdEncoding.DecodeString(encoded); !prefixed || len(h.key) != 32 {
				return refused(http.StatusUnprocessableEntity, "Signing token is invalid")
			}
		}
		s.hooks = append(s.hooks, h)
		return created(h.hookView)
	})
	s.inProject("PUT", "/hooks/{id}", maintainer, func(c call) reply {
		switch h := last(s.hooks, func(h *hook) bool { return h.ID == c.number("id") }); {
		case h == nil:
			return notFound
		case !c.decode(h):
			return badRequest
		default:
			return ok(h.hookView)
		}
	})
	s.inProject("DELETE", "/hooks/{id}", maintainer, func(c call) reply {
		before := len(s.hooks)
		if s.hooks = slices.DeleteFunc(s.hooks, func(h *hook) bool { return h.ID == c.number("id") }); len(s.hooks) == before {
			return notFound
		}
		return noContent
	})
}
