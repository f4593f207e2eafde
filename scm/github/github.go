// Package github is the adapter for GitHub: github.com, Enterprise Cloud and Enterprise Server.
package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"strings"
	"sync"

	gh "github.com/google/go-github/v93/github"
	"golang.org/x/time/rate"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/scm"
)

const (
	pageSize = 100
	// maxListed ends a list that a broken proxy would repeat for ever.
	maxListed = 200 * pageSize
)

var fullPages = gh.ListOptions{PerPage: pageSize}

// Forge is a repository on GitHub. It remembers tokens, answers and rate limits, so it is worth keeping.
type Forge struct {
	owner, name string
	api         *gh.Client
	graphQL     string
	credential  credential
	// appIDs maps the slugs of the apps that have set statuses to their ids.
	appIDs sync.Map
}

var _ scm.Forge = (*Forge)(nil)

// New takes for its secret a token, or an App's id followed by its private key.
func New(options scm.Options) (*Forge, error) {
	address, err := url.Parse(options.URL)
	if err != nil || strings.Count(address.Path, "/") != 2 {
		return nil, fault.New(fault.InvalidArgument, "%s is not the address of a repository on GitHub", options.URL).Try("its path is /OWNER/NAME")
	}
	f := &Forge{}
	f.owner, f.name, _ = strings.Cut(address.Path[1:], "/")
	rest, graphQL := endpoints(address)
	f.graphQL = graphQL

	limited := &limiter{next: options.HTTP.Transport, writes: rate.NewLimiter(1, writeBurst)}
	if limited.next == nil {
		limited.next = http.DefaultTransport
	}
	connect := func(credential credential) (*gh.Client, error) {
		client := *options.HTTP
		client.Transport = newCache(&signer{next: limited, origin: origin(rest), credential: credential})
		return gh.NewClient(gh.WithHTTPClient(&client), gh.WithURLs(new(rest.String()), nil), gh.WithUserAgent("interlock"), gh.WithDisableRateLimitCheck())
	}
	if f.credential, err = newCredential(options.Secret, f.owner, f.name, connect); err != nil {
		return nil, err
	}
	f.api, err = connect(f.credential)
	return f, err
}

// hostedByGitHub covers github.com, and the enterprises whose data stays in a region.
func hostedByGitHub(site *url.URL) bool {
	host := strings.ToLower(site.Host)
	return host == "github.com" || strings.HasSuffix(host, ".ghe.com")
}

func endpoints(site *url.URL) (rest *url.URL, graphQL string) {
	if hostedByGitHub(site) {
		rest = &url.URL{Scheme: "https", Host: "api." + strings.ToLower(site.Host), Path: "/"}
		return rest, origin(rest) + "/graphql"
	}
	return &url.URL{Scheme: site.Scheme, Host: site.Host, Path: "/api/v3/"}, origin(site) + "/api/graphql"
}

func origin(address *url.URL) string { return address.Scheme + "://" + address.Host }

// Detect reports whether a URL is on GitHub. It sends no credential: an Enterprise Server signs its refusals too.
func Detect(ctx context.Context, options scm.Options) bool {
	site, err := url.Parse(options.URL)
	if err != nil || hostedByGitHub(site) {
		return err == nil
	}
	rest, _ := endpoints(site)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, rest.String()+"meta", nil)
	if err != nil {
		return false
	}
	response, err := options.HTTP.Do(request)
	if err != nil {
		return false
	}
	_ = response.Body.Close() // Only the header matters.
	return response.Header.Get("X-GitHub-Request-Id") != ""
}

// call is for the routes where the library drops what it does not know, or cannot send an empty list.
// The path follows the repository's.
func (f *Forge) call(ctx context.Context, method, path string, in, out any) (*gh.Response, error) {
	request, err := f.api.NewRequest(ctx, method, "repos/"+f.owner+"/"+f.name+path, in)
	if err != nil {
		return nil, err
	}
	return f.api.Do(request, out)
}

// pages lists the entries of a route's pages, as the library's iterators do for the routes that it is used for.
func pages[T any](ctx context.Context, f *Forge, path string) iter.Seq2[*T, error] {
	return func(yield func(*T, error) bool) {
		for page := 1; page != 0; {
			var entries []*T
			response, err := f.call(ctx, http.MethodGet, fmt.Sprintf("%s?per_page=%d&page=%d", path, pageSize, page), nil, &entries)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, entry := range entries {
				if !yield(entry, nil) {
					return
				}
			}
			page = response.NextPage
		}
	}
}

// whole returns all of a list, or none of it.
func whole[T any](action string, list iter.Seq2[*T, error]) ([]*T, error) {
	var all []*T
	for entry, err := range list {
		if err == nil && (entry == nil || len(all) == maxListed) {
			err = fmt.Errorf("the list has a gap, or more than %d entries", maxListed)
		}
		if err != nil {
			return nil, failure(action, err)
		}
		all = append(all, entry)
	}
	return all, nil
}

// failure classifies the library's error, which may be nil.
func failure(action string, err error) error {
	if err == nil {
		return nil
	}
	if ours, classified := errors.AsType[*fault.Error](err); classified {
		return ours
	}
	answer, answered := errors.AsType[*gh.ErrorResponse](err)
	if !answered {
		return forge.Failure(forge.GitHub, action, 0, err.Error())
	}
	said := cmp.Or(answer.Message, http.StatusText(answer.Response.StatusCode))
	for _, detail := range answer.Errors {
		said += "; " + cmp.Or(detail.Message, detail.Field+" is "+detail.Code)
	}
	if needs := answer.Response.Header.Get("X-Accepted-GitHub-Permissions"); needs != "" && answer.Response.StatusCode == http.StatusForbidden {
		said += " (it takes the permission " + needs + ")"
	}
	return forge.Failure(forge.GitHub, action, answer.Response.StatusCode, said)
}

// says reports whether GitHub refused with these words, for the cases that the status does not tell apart.
func says(err error, words string) bool {
	return forge.IsRefusal(err) && strings.Contains(err.Error(), words)
}
