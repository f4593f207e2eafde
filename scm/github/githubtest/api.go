package githubtest

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/interlock-mq/interlock/scm/forgetest/githost"
)

// route answers one operation, with the site locked. Needs is the permission that an App must have for it.
type route struct {
	needs  string
	answer func(*Site, *call) (status int, body any)
}

func routes() map[string]route {
	const repo = "/repos/{owner}/{repo}"
	const pull, issue, protection = repo + "/pulls/{pull_number}", repo + "/issues/{issue_number}", repo + "/branches/{branch}/protection"
	return map[string]route{
		"GET /meta":                     {"", (*Site).getMeta},
		"GET /user":                     {"", (*Site).getUser},
		"GET /apps/{app_slug}":          {"", (*Site).getApp},
		"GET " + repo:                   {"", (*Site).getRepository},
		"GET " + repo + "/installation": {asApp, (*Site).getInstallation},
		"POST /app/installations/{installation_id}/access_tokens": {asApp, (*Site).createToken},
		"GET " + repo + "/collaborators/{username}/permission":    {"", (*Site).getPermission},
		"GET /orgs/{org}/teams/{team_slug}/members":               {"members=read", (*Site).listMembers},

		"GET " + repo + "/activity":                       {"contents=read", (*Site).listActivity},
		"DELETE " + repo + "/git/refs/{ref}":              {"contents=write", (*Site).deleteRef},
		"GET " + repo + "/pulls":                          {"pull_requests=read", (*Site).listPulls},
		"GET " + pull:                                     {"pull_requests=read", onPull((*Site).getPull)},
		"PATCH " + pull:                                   {"pull_requests=write", onPull((*Site).updatePull)},
		"PUT " + pull + "/merge":                          {"contents=write", onPull((*Site).mergePull)},
		"GET " + pull + "/reviews":                        {"pull_requests=read", onPull((*Site).listReviews)},
		"GET " + issue + "/events":                        {"pull_requests=read", onPull((*Site).listEvents)},
		"GET " + issue + "/comments":                      {"pull_requests=read", onPull((*Site).listComments)},
		"POST " + issue + "/comments":                     {"pull_requests=write", onPull((*Site).createComment)},
		"DELETE " + issue + "/labels/{name}":              {"pull_requests=write", onPull((*Site).removeLabel)},
		"PATCH " + repo + "/issues/comments/{comment_id}": {"pull_requests=write", (*Site).updateComment},

		"POST " + repo + "/statuses/{sha}":                          {"statuses=write", (*Site).createStatus},
		"GET " + repo + "/commits/{ref}/statuses":                   {"statuses=read", (*Site).listStatuses},
		"GET " + repo + "/commits/{ref}/check-runs":                 {"checks=read", (*Site).listCheckRuns},
		"GET " + repo + "/actions/runs":                             {"actions=read", (*Site).listWorkflowRuns},
		"GET " + repo + "/actions/runs/{run_id}":                    {"actions=read", onWorkflow((*Site).getWorkflowRun)},
		"POST " + repo + "/actions/runs/{run_id}/cancel":            {"actions=write", onWorkflow((*Site).cancel)},
		"POST " + repo + "/actions/runs/{run_id}/rerun":             {"actions=write", onWorkflow((*Site).rerun)},
		"POST " + repo + "/actions/runs/{run_id}/rerun-failed-jobs": {"actions=write", onWorkflow((*Site).rerun)},

		"GET " + repo + "/rules/branches/{branch}":               {"", (*Site).listRules},
		"GET " + repo + "/rulesets":                              {"", (*Site).listRulesets},
		"POST " + repo + "/rulesets":                             {"administration=write", (*Site).createRuleset},
		"GET " + repo + "/rulesets/{ruleset_id}":                 {"", onRuleset((*Site).getRuleset)},
		"PUT " + repo + "/rulesets/{ruleset_id}":                 {"administration=write", onRuleset((*Site).updateRuleset)},
		"DELETE " + repo + "/rulesets/{ruleset_id}":              {"administration=write", onRuleset((*Site).deleteRuleset)},
		"GET " + repo + "/branches/{branch}":                     {"contents=read", (*Site).getBranch},
		"GET " + protection:                                      {"administration=read", onClassic((*Site).getClassic)},
		"PATCH " + protection + "/required_pull_request_reviews": {"administration=write", onClassic((*Site).updateClassicReviews)},
		"PUT " + protection + "/restrictions/apps":               {"administration=write", onClassic((*Site).setClassicApps)},

		"GET " + repo + "/hooks":              {"repository_hooks=read", (*Site).listHooks},
		"POST " + repo + "/hooks":             {"repository_hooks=write", (*Site).createHook},
		"DELETE " + repo + "/hooks/{hook_id}": {"repository_hooks=write", (*Site).deleteHook},
	}
}

// call is a request that is being answered.
type call struct {
	*http.Request
	// header is the answer's.
	header http.Header
	body   []byte
	login  string
}

func (c *call) id(name string) int64 {
	id, _ := strconv.ParseInt(c.PathValue(name), 10, 64) // The request has been validated.
	return id
}

func (s *Site) decode(c *call, into any) {
	if err := json.Unmarshal(c.body, into); err != nil {
		s.t.Errorf("%s %s: %v", c.Method, c.URL, err)
	}
}

func page[T any](c *call, all []T) []T {
	some, _ := githost.Page(c.header, c.Request, githost.Paging{Default: 30, Max: 100}, all)
	return some
}

type refusal struct {
	Message string `json:"message"`
}

func notFound() (int, any) { return http.StatusNotFound, refusal{"Not Found"} }

func (s *Site) newAPI() (http.Handler, error) {
	mux := http.NewServeMux()
	for name, route := range routes() {
		described, err := describe(name)
		if err != nil {
			return nil, err
		}
		pattern := strings.NewReplacer(" /", " /api/v3/", "refs/{ref}", "refs/{ref...}").Replace(name)
		mux.HandleFunc(pattern, func(w http.ResponseWriter, request *http.Request) { s.serveREST(w, request, route, described) })
	}
	mux.HandleFunc("POST /api/graphql", s.serveGraphQL)
	mux.HandleFunc("/api/v3/", func(w http.ResponseWriter, request *http.Request) {
		s.depart(w, request, "request", errors.New("the stand-in has no such route"))
	})
	return mux, nil
}

func newCall(w http.ResponseWriter, request *http.Request) *call {
	body, _ := io.ReadAll(request.Body) // One that is cut short fails validation.
	request.Body = io.NopCloser(bytes.NewReader(body))
	w.Header().Set("Content-Type", jsonType)
	w.Header().Set("X-GitHub-Request-Id", "0000:0000")
	return &call{Request: request, header: w.Header(), body: body}
}

func (s *Site) serveREST(w http.ResponseWriter, request *http.Request, route route, described operation) {
	c := newCall(w, request)
	if err := described.checkRequest(request, c.body); err != nil {
		s.depart(w, request, "request", err)
		return
	}
	defer s.lock()()
	status, answer := s.admit(c, route.needs, &s.access.Hourly)
	if status == 0 {
		status, answer = route.answer(s, c)
	}
	body, err := described.encodeResponse(status, answer)
	if err != nil {
		s.depart(w, request, "answer", err)
		return
	}
	if request.Method == http.MethodGet && status == http.StatusOK {
		tag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(body))
		if w.Header().Set("ETag", tag); request.Header.Get("If-None-Match") == tag {
			w.Header().Del("Link")
			status, body = http.StatusNotModified, nil
			s.access.Hourly.Used--
		}
	}
	reportAllowance(w.Header(), &s.access.Hourly)
	w.WriteHeader(status)
	_, _ = w.Write(body) // The client may have left.
}

func (s *Site) depart(w http.ResponseWriter, request *http.Request, part string, err error) {
	s.t.Errorf("the %s of %s %s departs from GitHub's description: %.1000s", part, request.Method, request.URL, err)
	http.Error(w, "{}", http.StatusNotImplemented)
}
