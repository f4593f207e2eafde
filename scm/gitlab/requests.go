package gitlab

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/hashicorp/go-retryablehttp"
	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/scm"
)

const (
	pageSize = 100
	// maxPages ends a list that a broken proxy would repeat for ever.
	maxPages = 400
)

// request is what one call of the library needs.
type request struct {
	*site
	// option carries the context, and for a list the page.
	option sdk.RequestOptionFunc
}

// ask sends one request, unless a rate limit is known to be spent. Action completes "could not".
func ask[T any](ctx context.Context, f *Forge, action string, send func(request) (T, *sdk.Response, error)) (answer T, err error) {
	if until := f.throttledUntil.Load(); until != nil && time.Now().Before(*until) {
		return answer, forge.Throttled(forge.GitLab, *until)
	}
	at, err := f.locate(ctx)
	if err != nil {
		return answer, err
	}
	answer, response, err := send(request{at, sdk.WithContext(ctx)})
	return answer, f.failure(action, response, err)
}

// tell is ask for a request whose answer has no body.
func tell(ctx context.Context, f *Forge, action string, send func(request) (*sdk.Response, error)) error {
	_, err := ask(ctx, f, action, func(r request) (struct{}, *sdk.Response, error) {
		response, err := send(r)
		return struct{}{}, response, err
	})
	return err
}

// list is ask for every page.
func list[T any](ctx context.Context, f *Forge, action string, send func(request) ([]T, *sdk.Response, error)) ([]T, error) {
	var all []T
	page, more := sdk.WithOffsetPaginationParameters(1), true
	for range maxPages {
		some, err := ask(ctx, f, action, func(r request) ([]T, *sdk.Response, error) {
			withContext := r.option
			r.option = func(sent *retryablehttp.Request) error {
				err := errors.Join(withContext(sent), page(sent))
				query := sent.URL.Query()
				query.Set("per_page", strconv.Itoa(pageSize))
				sent.URL.RawQuery = query.Encode()
				return err
			}
			some, response, err := send(r)
			if err == nil {
				page, more = nextPage(response)
			}
			return some, response, err
		})
		if err != nil {
			return nil, err
		}
		if all = append(all, some...); !more {
			return all, nil
		}
	}
	return nil, fault.New(fault.Unavailable, "could not %s on GitLab: the list has more than %d pages", action, maxPages)
}

// nextPage prefers the number to the link, whose parameters the library would add to those already there.
func nextPage(response *sdk.Response) (sdk.RequestOptionFunc, bool) {
	if response.NextPage != 0 {
		return sdk.WithOffsetPaginationParameters(response.NextPage), true
	}
	return sdk.WithNext(response)
}

// get is for the routes where the library lacks a field. The query is one of its options, or nil.
func get[T any](r request, path string, query any) (answer T, response *sdk.Response, err error) {
	sent, err := r.NewRequest(http.MethodGet, path, query, []sdk.RequestOptionFunc{r.option})
	if err != nil {
		return answer, nil, err
	}
	response, err = r.Do(sent, &answer)
	return answer, response, err
}

// path is a route of the project.
func (r request) path(format string, args ...any) string {
	return "projects/" + sdk.PathEscape(r.project) + fmt.Sprintf(format, args...)
}

// failure classifies the library's error, which may be nil.
func (f *Forge) failure(action string, response *sdk.Response, err error) error {
	if err == nil {
		return nil
	}
	status := 0
	if response != nil {
		status = response.StatusCode
	}
	if status == http.StatusTooManyRequests {
		until := scm.ThrottleEnd(response.Header)
		f.throttledUntil.Store(&until)
		return forge.Throttled(forge.GitLab, until)
	}
	return forge.Failure(forge.GitLab, action, status, scm.Redact(explanation(err), f.token))
}

func explanation(err error) string {
	refusal, answered := errors.AsType[*sdk.ErrorResponse](err)
	if !answered {
		return err.Error()
	}
	if !json.Valid(refusal.Body) {
		// A proxy's page is no explanation.
		return http.StatusText(refusal.StatusCode)
	}
	var said struct{ Message string }
	_ = json.Unmarshal(refusal.Body, &said) // A message that is no string is left to the library's wording.
	return cmp.Or(said.Message, refusal.Message)
}

func timeOf(at *time.Time) time.Time {
	if at == nil {
		return time.Time{}
	}
	return *at
}
