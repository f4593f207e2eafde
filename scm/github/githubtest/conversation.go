package githubtest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	gh "github.com/google/go-github/v93/github"
	"github.com/vektah/gqlparser/v2"
)

type event struct {
	ID        int64        `json:"id"`
	Event     string       `json:"event"`
	Actor     *gh.User     `json:"actor"`
	CreatedAt gh.Timestamp `json:"created_at"`
	Label     struct {
		Name string `json:"name"`
	} `json:"label,omitzero"`
}

func (s *Site) listReviews(c *call, p *pull) (int, any)  { return http.StatusOK, page(c, p.reviews) }
func (s *Site) listEvents(c *call, p *pull) (int, any)   { return http.StatusOK, page(c, p.events) }
func (s *Site) listComments(c *call, p *pull) (int, any) { return http.StatusOK, page(c, p.comments) }

func (s *Site) review(login string, p *pull, state string) {
	p.reviews = append(p.reviews, &gh.PullRequestReview{ID: s.newID(), User: user(login), State: &state, CommitID: new(string(p.head)), SubmittedAt: new(s.now())})
	s.changed(p, "pull_request_review", "submitted")
}

func (s *Site) comment(login string, p *pull, body string) *gh.IssueComment {
	p.updatedAt = s.now()
	comment := &gh.IssueComment{ID: s.newID(), User: user(login), Body: &body, CreatedAt: new(p.updatedAt), UpdatedAt: new(p.updatedAt)}
	p.comments = append(p.comments, comment)
	s.deliver("issue_comment", gh.IssueCommentEvent{Action: new("created"), Comment: comment, Issue: &gh.Issue{Number: &p.number, PullRequestLinks: &gh.PullRequestLinks{}}})
	return comment
}

func (s *Site) editComment(id int64, body string) *gh.IssueComment {
	for _, p := range s.pulls {
		for _, comment := range p.comments {
			if comment.GetID() == id {
				if !s.now().After(comment.CreatedAt.Time) {
					s.apart()
				}
				p.updatedAt = s.now()
				comment.Body, comment.UpdatedAt = &body, new(p.updatedAt)
				return comment
			}
		}
	}
	return nil
}

func (s *Site) createComment(c *call, p *pull) (int, any) {
	var asked gh.IssueCommentRequest
	s.decode(c, &asked)
	return http.StatusCreated, s.comment(c.login, p, asked.Body)
}

func (s *Site) updateComment(c *call) (int, any) {
	var asked gh.IssueCommentRequest
	s.decode(c, &asked)
	if comment := s.editComment(c.id("comment_id"), asked.Body); comment != nil {
		return http.StatusOK, comment
	}
	return notFound()
}

// setLabel reports whether that changed anything.
func (s *Site) setLabel(login string, p *pull, name string, on bool) bool {
	if slices.Contains(p.labels, name) == on {
		return false
	}
	done := event{ID: *s.newID(), Event: "unlabeled", Actor: user(login), CreatedAt: s.now()}
	done.Label.Name = name
	if p.labels = where(p.labels, func(has string) bool { return has != name }); on {
		done.Event, p.labels = "labeled", append(p.labels, name)
	}
	p.events = append(p.events, done)
	s.changed(p, "pull_request", done.Event)
	return true
}

func (s *Site) removeLabel(c *call, p *pull) (int, any) {
	if !s.setLabel(c.login, p, c.PathValue("name"), false) {
		return http.StatusNotFound, refusal{"Label does not exist"}
	}
	return http.StatusOK, each(p.labels, label)
}

// serveGraphQL takes any valid query to be one for a hundred of a pull request's threads.
func (s *Site) serveGraphQL(w http.ResponseWriter, request *http.Request) {
	c := newCall(w, request)
	var asked struct {
		Query     string
		Variables struct {
			Number int
			After  string
		}
	}
	s.decode(c, &asked)
	schema, err := graphQLSchema()
	if err == nil {
		_, invalid := gqlparser.LoadQueryWithRules(schema, asked.Query, nil)
		err = errors.Join(invalid.Unwrap()...)
	}
	if err != nil {
		s.depart(w, request, "request", err)
		return
	}

	defer s.lock()()
	status, refused := s.admit(c, "pull_requests=read", &s.access.GraphQL)
	reportAllowance(w.Header(), &s.access.GraphQL)
	switch number := asked.Variables.Number; {
	case status == http.StatusForbidden && s.access.GraphQL.Remaining() == 0:
		fmt.Fprint(w, `{"errors":[{"type":"RATE_LIMITED","message":"API rate limit exceeded."}]}`)
	case status != 0:
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(refused) // The client may have left.
	case number < 1 || number > len(s.pulls):
		fmt.Fprint(w, `{"data":{"repository":{"pullRequest":null}},"errors":[{"type":"NOT_FOUND","message":"Could not resolve to a PullRequest."}]}`)
	default:
		threads := s.pulls[number-1].threads
		start, _ := strconv.Atoi(asked.Variables.After) // The first page has no cursor.
		end := min(start+100, len(threads))
		nodes := each(threads[start:end], func(resolved bool) string { return fmt.Sprintf(`{"isResolved":%t}`, resolved) })
		fmt.Fprintf(w, `{"data":{"repository":{"pullRequest":{"reviewThreads":{"nodes":[%s],"pageInfo":{"hasNextPage":%t,"endCursor":"%d"}}}}}}`,
			strings.Join(nodes, ","), end < len(threads), end)
	}
}
