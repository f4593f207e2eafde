// Package gitlab is the adapter for GitLab, hosted or self-managed, in every tier.
package gitlab

import (
	"context"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/scm"
)

// maxRootSegments bounds the path under which a self-managed GitLab is looked for.
const maxRootSegments = 2

// Forge is a project on GitLab.
type Forge struct {
	token string
	// readings are the ways to split the URL, since /a/b/c is a project in a subgroup, or one on a GitLab under /a.
	readings []site

	site           atomic.Pointer[site]
	self           atomic.Pointer[sdk.User]
	throttledUntil atomic.Pointer[time.Time]
}

// site is a GitLab, and the full path of a project on it.
type site struct {
	*sdk.Client
	project string
}

var _ scm.Forge = (*Forge)(nil)

// New takes a project's address.
func New(options scm.Options) (*Forge, error) {
	var segments []string
	address, err := url.Parse(options.URL)
	if err == nil {
		segments = strings.Split(strings.TrimPrefix(address.Path, "/"), "/")
	}
	if len(segments) < 2 || slices.Contains(segments, "-") || slices.Contains(segments, "") {
		return nil, fault.New(fault.InvalidArgument, "%s is not the address of a project on GitLab", options.URL).Try("it ends in /GROUP/PROJECT")
	}
	f := &Forge{token: scm.TokenIn(options.Secret)}
	for depth := range min(maxRootSegments, len(segments)-2) + 1 {
		root := url.URL{Scheme: address.Scheme, Host: address.Host}
		client, err := sdk.NewAuthSourceClient(bearer(f.token),
			sdk.WithURLWarningLogger(slog.New(slog.DiscardHandler)), sdk.WithBaseURL(root.JoinPath(segments[:depth]...).String()),
			sdk.WithHTTPClient(options.HTTP), sdk.WithoutRetries(), sdk.WithCustomLimiter(unpaced{}))
		if err != nil {
			return nil, fault.New(fault.InvalidArgument, "%s is not the address of a project on GitLab: %v", options.URL, err)
		}
		f.readings = append(f.readings, site{client, strings.Join(segments[depth:], "/")})
	}
	return f, nil
}

// Detect reports whether a URL is on a GitLab, even one that refuses the token.
func Detect(ctx context.Context, options scm.Options) bool {
	f, err := New(options)
	if err == nil {
		_, err = f.locate(ctx)
	}
	return err == nil
}

// locate finds out, once, which reading of the URL is right.
func (f *Forge) locate(ctx context.Context) (*site, error) {
	if found := f.site.Load(); found != nil {
		return found, nil
	}
	const action = "find the API"
	err := forge.Failure(forge.GitLab, action, http.StatusBadGateway, "nothing at the project's address answers as GitLab does")
	for _, reading := range f.readings {
		version, response, refusal := get[struct{ Version, Revision string }](request{&reading, sdk.WithContext(ctx)}, "version", nil)
		switch {
		case response == nil || response.StatusCode == http.StatusTooManyRequests || response.StatusCode >= 500:
			return nil, f.failure(action, response, refusal)
		case version.Revision != "" || refusedByGitLab(response, refusal):
			f.site.Store(&reading)
			return &reading, nil
		}
	}
	return nil, err
}

// refusedByGitLab tells GitLab's answer to an unknown, expired or narrow token from another server's.
func refusedByGitLab(response *sdk.Response, refusal error) bool {
	if response.StatusCode != http.StatusUnauthorized && response.StatusCode != http.StatusForbidden {
		return false
	}
	return response.Header.Get("X-Gitlab-Meta") != "" || explanation(refusal) == "401 Unauthorized"
}

// bearer sends the token in the header that Go drops on a redirect to another host, as it would not Private-Token.
type bearer string

func (bearer) Init(context.Context, *sdk.Client) error { return nil }

func (b bearer) Header(context.Context) (key, value string, err error) {
	return "Authorization", "Bearer " + string(b), nil
}

// unpaced replaces the library's limiter, which sleeps.
type unpaced struct{}

func (unpaced) Wait(context.Context) error { return nil }
