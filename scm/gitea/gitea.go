// Package gitea is the adapter for Gitea, and for Forgejo, which shares its API.
package gitea

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/scm"
)

const (
	pageSize = 50
	// maxPages ends a list that a broken proxy would repeat for ever.
	maxPages       = 400
	maxAnswerBytes = 32 << 20
)

// Forge is a repository on Gitea.
type Forge struct {
	site, owner, name string
	token             string
	http              *http.Client
}

var _ scm.Forge = (*Forge)(nil)

// New takes the last two segments of the URL for the repository, and the rest for the site.
func New(options scm.Options) (*Forge, error) {
	segments := strings.Split(options.URL, "/")
	last := len(segments) - 1
	if last < 4 {
		return nil, fault.New(fault.InvalidArgument, "%s is not the address of a repository on Gitea", options.URL).Try("it ends in /OWNER/NAME")
	}
	token := scm.TokenIn(options.Secret)
	return &Forge{site: strings.Join(segments[:last-1], "/"), owner: segments[last-1], name: segments[last], token: token, http: options.HTTP}, nil
}

// Detect reports whether a URL is on a Gitea. One that refuses the token still names its own API in the refusal.
func Detect(ctx context.Context, options scm.Options) bool {
	f, err := New(options)
	if err != nil {
		return false
	}
	var answer struct{ Version, URL string }
	_, body, err := f.send(ctx, http.MethodGet, "/version", nil)
	return err == nil && json.Unmarshal(body, &answer) == nil && (answer.Version != "" || strings.HasSuffix(answer.URL, "/api/swagger"))
}

// api makes a client for one call, since the SDK keeps its context in the client.
func (f *Forge) api(ctx context.Context) *sdk.Client {
	client, err := sdk.NewClient(f.site, sdk.SetGiteaVersion(""), sdk.SetHTTPClient(f.http), sdk.SetToken(f.token), sdk.SetContext(ctx))
	if err != nil {
		panic("the options of a Gitea client, which cannot fail, failed: " + err.Error())
	}
	return client
}

// failure classifies the SDK's error, which may be nil.
func (f *Forge) failure(action string, response *sdk.Response, err error) error {
	switch {
	case err == nil:
		return nil
	case response == nil:
		return f.refusal(action, &http.Response{}, err.Error())
	}
	return f.refusal(action, response.Response, err.Error())
}

func (f *Forge) refusal(action string, response *http.Response, said string) error {
	if response.StatusCode == http.StatusTooManyRequests {
		// Gitea has no limit of its own, but a proxy in front of it may.
		return forge.Throttled(forge.Gitea, scm.ThrottleEnd(response.Header))
	}
	return forge.Failure(forge.Gitea, action, response.StatusCode, scm.Redact(said, f.token))
}

// call is for the routes where the SDK lacks a field or a parameter, or drops the reason for a refusal.
// The path follows the repository's.
func (f *Forge) call(ctx context.Context, action, method, path string, in, out any) error {
	response, body, err := f.send(ctx, method, "/repos/"+f.owner+"/"+f.name+path, in)
	if err != nil {
		return f.failure(action, nil, err)
	}
	if response.StatusCode/100 != 2 {
		var said struct{ Message string }
		_ = json.Unmarshal(body, &said) // A proxy's page is no explanation.
		return f.refusal(action, &response, cmp.Or(said.Message, http.StatusText(response.StatusCode)))
	}
	if out == nil {
		return nil
	}
	return f.failure(action, nil, json.Unmarshal(body, out))
}

func (f *Forge) send(ctx context.Context, method, path string, in any) (http.Response, []byte, error) {
	var sent []byte
	if in != nil {
		var err error
		if sent, err = json.Marshal(in); err != nil {
			return http.Response{}, nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, f.site+"/api/v1"+path, bytes.NewReader(sent))
	if err != nil {
		return http.Response{}, nil, err
	}
	request.Header.Set("Authorization", "token "+f.token)
	request.Header.Set("Content-Type", "application/json")
	response, err := f.http.Do(request)
	if err != nil {
		return http.Response{}, nil, err
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes))
	return *response, body, errors.Join(err, response.Body.Close())
}

var errGap = fault.New(fault.Unavailable, "Gitea answered with null where something was expected")

// everyPage reads until a page is empty: a site may cut pages short, and not every list says how long it is.
func everyPage[T any](page func(sdk.ListOptions) ([]*T, error)) ([]*T, error) {
	var all []*T
	for number := 1; number <= maxPages; number++ {
		some, err := page(sdk.ListOptions{Page: number, PageSize: pageSize})
		if err != nil || len(some) == 0 {
			return all, err
		}
		if slices.Contains(some, nil) {
			return nil, errGap
		}
		all = append(all, some...)
	}
	return nil, fault.New(fault.Unavailable, "a list on Gitea has more than %d pages", maxPages)
}

func login(user *sdk.User) string {
	if user == nil {
		return ""
	}
	return user.UserName
}

func escapeBranch(branch string) string {
	return strings.ReplaceAll(url.PathEscape(branch), "%2F", "/")
}
