package gitlabtest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/scm/forgetest"
	"github.com/interlock-mq/interlock/scm/forgetest/githost"
)

const opened = "opened"

type mergeRequest struct {
	ID            int64         `json:"id"`
	IID           int           `json:"iid"`
	Title         string        `json:"title"`
	Description   string        `json:"description"`
	State         string        `json:"state"`
	Draft         bool          `json:"draft"`
	Author        *user         `json:"author"`
	Target        string        `json:"target_branch"`
	Branch        string        `json:"source_branch"`
	TargetProject int           `json:"target_project_id"`
	SourceProject int           `json:"source_project_id"`
	Head          repo.CommitID `json:"sha"`
	MergeCommit   repo.CommitID `json:"merge_commit_sha,omitempty"`
	SquashCommit  repo.CommitID `json:"squash_commit_sha,omitempty"`
	Labels        []string      `json:"labels"`
	URL           string        `json:"web_url"`
	UpdatedAt     time.Time     `json:"updated_at"`
	MergeAfter    time.Time     `json:"merge_after,omitzero"`

	source      *githost.Repository
	versions    []version
	threads     []*thread
	labelEvents []labelEvent
	approvals   []approval
	reviewers   []*reviewer
	blockers    []*mergeRequest
	// elsewhere is a pipeline in the fork, or on the merged result.
	elsewhere *pipeline
}

type version struct {
	ID        int64         `json:"id"`
	Head      repo.CommitID `json:"head_commit_sha"`
	CreatedAt time.Time     `json:"created_at"`
}

func (mr *mergeRequest) ref() string { return fmt.Sprintf("refs/merge-requests/%d/head", mr.IID) }

// Open opens a merge request.
func (s *Stage) Open(user string, proposal forgetest.Proposal) int {
	defer s.lock()()
	mr := &mergeRequest{
		ID: s.nextID(), IID: len(s.mergeRequests) + 1, Title: proposal.Title, Description: proposal.Body, State: opened, Author: s.user(user),
		Target: proposal.Target, Branch: proposal.Branch, TargetProject: projectID, SourceProject: projectID, Labels: []string{}, source: s.origin,
	}
	mr.URL = fmt.Sprint(s.webURL(), "/-/merge_requests/", mr.IID)
	if proposal.Fork {
		mr.SourceProject, mr.source = forkID, s.forks[user]
	}
	s.mergeRequests = append(s.mergeRequests, mr)
	s.revise(mr, mr.source.Branch(mr.Branch))
	return mr.IID
}

func (s *Stage) revise(mr *mergeRequest, head repo.CommitID) {
	mr.Head, mr.versions = head, append(mr.versions, version{s.nextID(), head, s.now()})
	s.origin.Keep(mr.ref(), mr.source, head)
	s.touch(mr)
}

func (s *Stage) touch(mr *mergeRequest) {
	mr.UpdatedAt = s.now()
	s.deliver("Merge Request Hook", event{Kind: "merge_request", Object: &subject{IID: mr.IID}})
}

// change acts on a merge request under the lock.
func (s *Stage) change(number int, act func(*mergeRequest)) {
	s.t.Helper()
	defer s.lock()()
	if number < 1 || number > len(s.mergeRequests) {
		s.t.Fatalf("there is no merge request !%d", number)
	}
	act(s.mergeRequests[number-1])
}

// AwaitHead has nothing to wait for.
func (s *Stage) AwaitHead(number int, head repo.CommitID) {
	s.change(number, func(mr *mergeRequest) {
		if mr.Head != head {
			s.t.Fatalf("the head of !%d is %s, not %s", number, mr.Head, head)
		}
	})
}

// SetDraft changes the title, which is where GitLab keeps that.
func (s *Stage) SetDraft(_ string, number int, draft bool) {
	s.change(number, func(mr *mergeRequest) {
		if mr.Draft, mr.Title = draft, strings.TrimPrefix(mr.Title, "Draft: "); draft {
			mr.Title = "Draft: " + mr.Title
		}
		s.touch(mr)
	})
}

// Retarget changes the target.
func (s *Stage) Retarget(user string, number int, target string) {
	s.change(number, func(mr *mergeRequest) { s.retarget(s.user(user), mr, target) })
}

func (s *Stage) retarget(by *user, mr *mergeRequest, target string) {
	if target != mr.Target {
		s.note(mr, note{Author: by, System: true, Body: fmt.Sprintf("changed target branch from `%s` to `%s`", mr.Target, target)})
		mr.Target = target
		s.revise(mr, mr.Head)
	}
}

// Unstack is GitLab retargeting a merge request by itself, when the branch of a merged one is deleted from under it.
func (s *Stage) Unstack(number int, target string) {
	s.change(number, func(mr *mergeRequest) {
		s.note(mr, note{Author: mr.Author, System: true, Body: fmt.Sprintf("deleted the `%s` branch. This merge request now targets the `%s` branch", mr.Target, target)})
		mr.Target = target
		s.revise(mr, mr.Head)
	})
}

// Close closes it.
func (s *Stage) Close(_ string, number int) {
	s.change(number, func(mr *mergeRequest) { s.end(mr, "closed") })
}

func (s *Stage) end(mr *mergeRequest, state string) {
	if mr.State == opened {
		mr.State = state
		s.touch(mr)
	}
}

// Hold sets the time before which a merge request may not merge, and those that it depends on.
func (s *Stage) Hold(number int, until time.Time, blockers ...int) {
	s.change(number, func(mr *mergeRequest) {
		mr.MergeAfter, mr.blockers = until, where(s.mergeRequests, func(other *mergeRequest) bool { return slices.Contains(blockers, other.IID) })
		s.touch(mr)
	})
}

func (s *Stage) pushed(push githost.Push) {
	defer s.lock()()
	s.refresh(push)
}

// refresh is what GitLab does to merge requests after a push.
func (s *Stage) refresh(push githost.Push) {
	for _, mr := range where(s.mergeRequests, func(mr *mergeRequest) bool { return mr.State == opened }) {
		switch fromIt := mr.source == push.Repository && mr.Branch == push.Branch; {
		case fromIt && push.New == "":
			s.end(mr, "closed")
		case fromIt:
			s.revise(mr, push.New)
		case push.Repository == s.origin && mr.Target == push.Branch && s.origin.Reaches(push.New, mr.Head):
			s.end(mr, "merged")
		}
	}
	if push.Repository == s.origin {
		s.deliver("Push Hook", event{Kind: "push"})
	}
}

// onMergeRequest serves a path of a merge request.
func (s *Stage) onMergeRequest(method, path string, level int, handle func(call, *mergeRequest) reply) {
	s.inProject(method, "/merge_requests/{iid}"+path, level, func(c call) reply {
		if mr := last(s.mergeRequests, func(mr *mergeRequest) bool { return int64(mr.IID) == c.number("iid") }); mr != nil {
			return handle(c, mr)
		}
		return notFound
	})
}

func (s *Stage) routeMergeRequests() {
	s.inProject("GET", "/merge_requests", reporter, func(c call) reply {
		return page(c, sorted(c, where(s.mergeRequests, func(mr *mergeRequest) bool { return c.query("state") == "" || mr.State == c.query("state") })))
	})
	s.inProject("GET", "/repository/commits/{sha}/merge_requests", reporter, func(c call) reply {
		return page(c, where(s.mergeRequests, func(mr *mergeRequest) bool {
			return slices.ContainsFunc(mr.versions, func(v version) bool { return string(v.Head) == c.PathValue("sha") })
		}))
	})
	s.onMergeRequest("GET", "", reporter, func(_ call, mr *mergeRequest) reply { return s.detailed(mr) })
	s.onMergeRequest("GET", "/versions", reporter, func(c call, mr *mergeRequest) reply { return page(c, newestFirst(mr.versions)) })
	s.onMergeRequest("PUT", "", developer, s.updateMergeRequest)
	s.onMergeRequest("PUT", "/merge", reporter, s.acceptMergeRequest)
}

func (s *Stage) detailed(mr *mergeRequest) reply {
	return ok(struct {
		*mergeRequest
		Status   string    `json:"detailed_merge_status"`
		Pipeline *pipeline `json:"head_pipeline"`
	}{mr, s.mergeStatus(mr), s.headPipeline(mr)})
}

func (s *Stage) updateMergeRequest(c call, mr *mergeRequest) reply {
	var change struct {
		Target       string `json:"target_branch"`
		Event        string `json:"state_event"`
		RemoveLabels string `json:"remove_labels"`
	}
	if !c.decode(&change) || change.Target+change.Event+change.RemoveLabels == "" {
		return refused(http.StatusBadRequest, "at least one parameter must be provided")
	}
	if change.Target != "" {
		s.retarget(c.user, mr, change.Target)
	}
	for label := range strings.SplitSeq(change.RemoveLabels, ",") {
		s.relabel(c.user, mr, "remove", label)
	}
	if change.Event == "close" {
		s.end(mr, "closed")
	}
	return s.detailed(mr)
}
