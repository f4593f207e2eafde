package gitlabtest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/interlock-mq/interlock/scm/forgetest/githost"
)

// call is a request whose token is good.
type call struct {
	*http.Request
	user   *user
	header http.Header
}

// reply is a status, and what to send as JSON.
type reply struct {
	status int
	body   any
}

func ok(body any) reply      { return reply{http.StatusOK, body} }
func created(body any) reply { return reply{http.StatusCreated, body} }

func refused(status int, message string) reply {
	return reply{status, struct {
		Message string `json:"message"`
	}{message}}
}

var (
	noContent    = reply{status: http.StatusNoContent}
	badRequest   = refused(http.StatusBadRequest, "400 Bad request")
	unauthorized = refused(http.StatusUnauthorized, "401 Unauthorized")
	forbidden    = refused(http.StatusForbidden, "403 Forbidden")
	notFound     = refused(http.StatusNotFound, "404 Not found")
)

func (s *Stage) serve(w http.ResponseWriter, request *http.Request) {
	if !s.host.Serve(w, request) {
		s.routes.ServeHTTP(w, request)
	}
}

// route serves a path of the API, under the stage's lock.
func (s *Stage) route(method, path string, handle func(call) reply) {
	s.routes.HandleFunc(method+" "+s.edition.Root+"/api/v4"+path, func(w http.ResponseWriter, request *http.Request) {
		defer s.lock()()
		token := cmp.Or(request.Header.Get("Private-Token"), strings.TrimPrefix(request.Header.Get("Authorization"), "Bearer "))
		c, answer := call{request, s.holderOf(token), w.Header()}, unauthorized
		if c.user != nil {
			if !c.spend(&s.requests) {
				http.Error(w, "Retry later", http.StatusTooManyRequests)
				return
			}
			w.Header().Set("RateLimit-Limit", strconv.Itoa(s.requests.Limit))
			w.Header().Set("RateLimit-Remaining", strconv.Itoa(s.requests.Remaining()))
			w.Header().Set("RateLimit-Reset", strconv.FormatInt(s.requests.Reset.Unix(), 10))
			answer = handle(c)
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(answer.status)
		_ = json.NewEncoder(w).Encode(answer.body) // The client may have left.
	})
}

// inProject serves a path of the project, to those with a role.
func (s *Stage) inProject(method, path string, level int, handle func(call) reply) {
	s.route(method, "/projects/{project}"+path, func(c call) reply {
		switch {
		case c.PathValue("project") != projectPath:
			return refused(http.StatusNotFound, "404 Project Not Found")
		case c.user.level < level:
			return forbidden
		}
		return handle(c)
	})
}

func (c call) spend(allowance *githost.Allowance) bool {
	now := time.Now()
	if allowance.Take(now) {
		return true
	}
	c.header.Set("Retry-After", allowance.RetryAfter(now))
	return false
}

// Throttle allows only so many more requests in the next hour.
func (s *Stage) Throttle(requests int) {
	defer s.lock()()
	s.requests = githost.Allowance{Limit: requests, Window: time.Hour}
}

func (c call) decode(into any) bool { return json.NewDecoder(c.Body).Decode(into) == nil }

func (c call) query(name string) string { return c.URL.Query().Get(name) }

// number is zero unless that part of the path is one.
func (c call) number(name string) int64 {
	n, _ := strconv.ParseInt(c.PathValue(name), 10, 64)
	return n
}

func page[T any](c call, all []T) reply {
	some, at := githost.Page(c.header, c.Request, githost.Paging{Default: 20, Max: 100}, all)
	c.header.Set("X-Page", strconv.Itoa(at.Page))
	c.header.Set("X-Per-Page", strconv.Itoa(at.PerPage))
	if at.Page < at.Last {
		c.header.Set("X-Next-Page", strconv.Itoa(at.Page+1))
	}
	return ok(some)
}

func where[T any](all []T, keep func(T) bool) (kept []T) {
	for _, item := range all {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// last is nil when none matches.
func last[T any](all []*T, match func(*T) bool) *T {
	if found := where(all, match); len(found) > 0 {
		return found[len(found)-1]
	}
	return nil
}

func newestFirst[T any](all []T) []T {
	reversed := slices.Clone(all)
	slices.Reverse(reversed)
	return reversed
}

// sorted puts the newest first, unless the call says otherwise.
func sorted[T any](c call, oldestFirst []T) []T {
	if c.query("sort") == "asc" {
		return oldestFirst
	}
	return newestFirst(oldestFirst)
}
