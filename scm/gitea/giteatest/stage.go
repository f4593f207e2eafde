package giteatest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/scm"
	"github.com/interlock-mq/interlock/scm/forgetest"
	"github.com/interlock-mq/interlock/scm/gitea"
)

// Stage is a private repository, in an organisation of its own.
type Stage struct {
	t                  testing.TB
	server             *server
	organisation, name string
}

var _ forgetest.Stage = (*Stage)(nil)

// NewStage starts Gitea if it is not running yet.
func NewStage(t testing.TB) *Stage {
	t.Helper()
	server, err := shared()
	if err != nil {
		t.Fatal(err)
	}
	number := server.stages.Add(1)
	s := &Stage{t: t, server: server, organisation: fmt.Sprint("team", number), name: fmt.Sprint("app", number)}
	s.must(server.request(forgetest.Owner, "POST /orgs", object{"username": s.organisation}, nil))
	s.must(server.request(forgetest.Owner, "POST /orgs/"+s.organisation+"/repos",
		object{"name": s.name, "private": true, "auto_init": true, "readme": "Default", "default_branch": forgetest.Target}, nil))
	for user, permission := range map[string]string{
		forgetest.Author: "write", forgetest.Reviewer: "write", forgetest.Colleague: "write", forgetest.Visitor: "read", CI: "write", Bot: "admin",
	} {
		s.Grant(user, permission)
	}
	return s
}

func (s *Stage) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// try calls a route under the repository's, and do insists that it works.
func (s *Stage) try(user, route string, in object, out any) error {
	method, path, _ := strings.Cut(route, " ")
	return s.server.request(user, method+" /repos/"+s.organisation+"/"+s.name+path, in, out)
}

func (s *Stage) do(user, route string, in object, out any) {
	s.t.Helper()
	s.must(s.try(user, route, in, out))
}

// Grant gives a user the permission read, write or admin.
func (s *Stage) Grant(user, permission string) {
	s.do(forgetest.Owner, "PUT /collaborators/"+user, object{"permission": permission}, nil)
}

// Traits implements forgetest.Stage, as do the methods after it.
func (s *Stage) Traits() forgetest.Traits {
	return forgetest.Traits{Kind: forge.Gitea, Producer: CI, Rules: forge.Protection{
		Approvals: 1, Approvers: []string{forgetest.Reviewer}, ApproverTeams: []string{"Owners"}, RequestedReviews: true,
		Checks: []forge.RequiredCheck{{Name: "build"}}, SignedCommits: true,
	}}
}

func (s *Stage) Options() scm.Options {
	return scm.Options{URL: s.server.url + "/" + s.organisation + "/" + s.name, Secret: s.server.tokens[Bot], HTTP: http.DefaultClient}
}

func (s *Stage) Connect(options scm.Options) scm.Forge {
	adapter, err := gitea.New(options)
	s.must(err)
	return adapter
}

func (s *Stage) gitURL(user, owner string) string {
	return strings.Replace(s.server.url, "://", "://"+user+":"+s.server.tokens[user]+"@", 1) + "/" + owner + "/" + s.name + ".git"
}

func (s *Stage) GitURL(user string) string { return s.gitURL(user, s.organisation) }

func (s *Stage) Fork(user string) string {
	if s.server.request(user, "GET /repos/"+user+"/"+s.name, nil, nil) != nil {
		s.do(user, "POST /forks", object{}, nil)
	}
	return s.gitURL(user, user)
}

func (s *Stage) Open(user string, proposal forgetest.Proposal) int {
	if proposal.Fork {
		proposal.Branch = user + ":" + proposal.Branch
	}
	var pull sdk.PullRequest
	s.do(user, "POST /pulls", object{"head": proposal.Branch, "base": proposal.Target, "title": proposal.Title, "body": proposal.Body}, &pull)
	return int(pull.Index)
}

func (s *Stage) AwaitHead(number int, head repo.CommitID) {
	forgetest.Eventually(s.t, "Gitea has noted the push", func() bool {
		var timeline []struct{ Type, Body string }
		var refs []sdk.Reference
		s.do(forgetest.Owner, fmt.Sprintf("GET /issues/%d/timeline", number), nil, &timeline)
		s.do(forgetest.Owner, fmt.Sprintf("GET /git/refs/pull/%d/", number), nil, &refs)
		return refs[0].Object.SHA == string(head) && slices.ContainsFunc(timeline, func(entry struct{ Type, Body string }) bool {
			return entry.Type == "pull_push" && strings.Contains(entry.Body, string(head))
		})
	})
}

func (s *Stage) edit(user string, number int, change object) {
	s.do(user, fmt.Sprint("PATCH /pulls/", number), change, nil)
}

func (s *Stage) SetDraft(user string, number int, draft bool) {
	var pull sdk.PullRequest
	s.do(user, fmt.Sprint("GET /pulls/", number), nil, &pull)
	s.edit(user, number, object{"title": map[bool]string{true: "WIP: "}[draft] + strings.TrimPrefix(pull.Title, "WIP: ")})
}

func (s *Stage) Retarget(user string, number int, target string) {
	s.edit(user, number, object{"base": target})
}

func (s *Stage) Close(user string, number int) { s.edit(user, number, object{"state": "closed"}) }

func (s *Stage) Merge(user string, number int) {
	forgetest.Eventually(s.t, "Gitea has found that it can merge", func() bool {
		return s.try(user, fmt.Sprintf("POST /pulls/%d/merge", number), object{"Do": "merge"}, nil) == nil
	})
}

func (s *Stage) Review(user string, number int, verdict forge.Verdict) {
	route := fmt.Sprintf("/pulls/%d/reviews", number)
	if verdict != forge.Dismissed {
		s.do(user, "POST "+route, object{"event": map[forge.Verdict]string{forge.Approved: "APPROVED", forge.ChangesRequested: "REQUEST_CHANGES"}[verdict], "body": "Reviewed."}, nil)
		return
	}
	var reviews []sdk.PullReview
	s.do(user, "GET "+route, nil, &reviews)
	for _, review := range reviews {
		if review.Reviewer.UserName == user && !review.Dismissed && (review.State == sdk.ReviewStateApproved || review.State == sdk.ReviewStateRequestChanges) {
			s.do(forgetest.Owner, fmt.Sprintf("POST %s/%d/dismissals", route, review.ID), object{"message": "Withdrawn."}, nil)
		}
	}
}

func (s *Stage) RequestReview(user string, number int, reviewer string) {
	s.do(user, fmt.Sprintf("POST /pulls/%d/requested_reviewers", number), object{"reviewers": []string{reviewer}}, nil)
}

func (s *Stage) OpenThread(user string, number int, path string) {
	s.do(user, fmt.Sprintf("POST /pulls/%d/reviews", number), object{"event": "COMMENT", "comments": []object{{"path": path, "new_position": 1, "body": "Why?"}}}, nil)
}

func (s *Stage) Comment(user string, number int, body string) int64 {
	var comment sdk.Comment
	s.do(user, fmt.Sprintf("POST /issues/%d/comments", number), object{"body": body}, &comment)
	return comment.ID
}

// EditComment first waits for the next second, since Gitea's times are no finer.
func (s *Stage) EditComment(user string, _ int, id int64, body string) {
	second := time.Now().Unix()
	forgetest.Eventually(s.t, "the next second", func() bool { return time.Now().Unix() > second })
	s.do(user, fmt.Sprint("PATCH /issues/comments/", id), object{"body": body}, nil)
}

func (s *Stage) labelID(name string) int64 {
	var labels []sdk.Label
	s.do(forgetest.Owner, "GET /labels", nil, &labels)
	if i := slices.IndexFunc(labels, func(label sdk.Label) bool { return label.Name == name }); i >= 0 {
		return labels[i].ID
	}
	var made sdk.Label
	s.do(forgetest.Owner, "POST /labels", object{"name": name, "color": "#336699"}, &made)
	return made.ID
}

func (s *Stage) Label(user string, number int, label string) {
	s.do(user, fmt.Sprintf("POST /issues/%d/labels", number), object{"labels": []int64{s.labelID(label)}}, nil)
}

func (s *Stage) Unlabel(user string, number int, label string) {
	s.do(user, fmt.Sprintf("DELETE /issues/%d/labels/%d", number, s.labelID(label)), nil, nil)
}

var statusStates = map[forge.RunState]sdk.StatusState{
	forge.Running: "pending", forge.Passed: "success", forge.Failed: "failure", forge.Errored: "error", forge.Skipped: "skipped", forge.Neutral: "warning",
}

func (s *Stage) Report(commit repo.CommitID, _, name string, state forge.RunState) {
	s.PostStatus(CI, commit, name, state)
}

func (s *Stage) PostStatus(user string, commit repo.CommitID, name string, state forge.RunState) {
	s.do(user, "POST /statuses/"+string(commit), object{"context": name, "state": statusStates[state]}, nil)
}

func (s *Stage) Status(commit repo.CommitID) (forge.Status, bool) {
	var combined sdk.CombinedStatus
	s.do(forgetest.Owner, "GET /commits/"+string(commit)+"/status", nil, &combined)
	for _, status := range combined.Statuses {
		for state, word := range statusStates {
			if status.Context == forge.StatusName && status.State == word {
				return forge.Status{State: state, Description: status.Description, URL: status.TargetURL}, true
			}
		}
	}
	return forge.Status{}, false
}

func (s *Stage) Protect(branch string, rules forge.Protection) {
	rule := object{
		"rule_name": branch, "required_approvals": rules.Approvals, "enable_approvals_whitelist": len(rules.Approvers)+len(rules.ApproverTeams) > 0,
		"approvals_whitelist_username": rules.Approvers, "approvals_whitelist_teams": rules.ApproverTeams,
		"block_on_official_review_requests": rules.RequestedReviews, "require_signed_commits": rules.SignedCommits, "enable_status_check": len(rules.Checks) > 0,
	}
	var checks []string
	for _, check := range rules.Checks {
		// One with no name turns the rule on without a pattern.
		if check.Name != "" {
			checks = append(checks, check.Name)
		}
	}
	if rule["status_check_contexts"] = checks; len(rules.Other) > 0 {
		rule["protected_file_patterns"] = "LICENSE"
	}
	_ = s.try(forgetest.Owner, "DELETE /branch_protections/"+branch, nil, nil) // There may be none.
	s.do(forgetest.Owner, "POST /branch_protections", rule, nil)
}

func (s *Stage) Team(members ...string) string {
	name := strings.Join(members, "-")
	var team sdk.Team
	s.must(s.server.request(forgetest.Owner, "POST /orgs/"+s.organisation+"/teams",
		object{"name": name, "permission": "write", "includes_all_repositories": true, "units": []string{"repo.code", "repo.pulls"}}, &team))
	for _, member := range members {
		s.must(s.server.request(forgetest.Owner, fmt.Sprintf("PUT /teams/%d/members/%s", team.ID, member), nil, nil))
	}
	// Gitea shows a team only to the members of its organisation, and to those only if they own it or are in the team.
	var teams []sdk.Team
	s.must(s.server.request(forgetest.Owner, "GET /orgs/"+s.organisation+"/teams", nil, &teams))
	owners := teams[slices.IndexFunc(teams, func(team sdk.Team) bool { return team.Name == "Owners" })]
	s.must(s.server.request(forgetest.Owner, fmt.Sprintf("PUT /teams/%d/members/%s", owners.ID, Bot), nil, nil))
	return s.organisation + "/" + name
}

// ScheduleMerge presses "merge when checks succeed".
func (s *Stage) ScheduleMerge(user string, number int) {
	forgetest.Eventually(s.t, "Gitea has found that it can merge", func() bool {
		return s.try(user, fmt.Sprintf("POST /pulls/%d/merge", number), object{"Do": "merge", "merge_when_checks_succeed": true}, nil) == nil
	})
}

// AllowPush lets one user push to a protected branch.
func (s *Stage) AllowPush(branch, user string) {
	s.do(forgetest.Owner, "PATCH /branch_protections/"+branch, object{"enable_push": true, "enable_push_whitelist": true, "push_whitelist_usernames": []string{user}}, nil)
}

// DetectMerges has Gitea show a pull request as merged once its head has been pushed to its target.
func (s *Stage) DetectMerges() {
	s.do(forgetest.Owner, "PATCH ", object{"has_pull_requests": true, "allow_manual_merge": true, "autodetect_manual_merge": true}, nil)
}

// AddTopic tags the repository.
func (s *Stage) AddTopic(topic string) { s.do(forgetest.Owner, "PUT /topics/"+topic, nil, nil) }

// TellOfPushes adds a webhook.
func (s *Stage) TellOfPushes(url string) {
	s.do(forgetest.Owner, "POST /hooks", object{"type": "gitea", "active": true, "events": []string{"push"}, "config": object{"url": url, "content_type": "json"}}, nil)
}

// Files lists the names at the top of a commit's tree.
func (s *Stage) Files(commit repo.CommitID) (names []string) {
	var tree sdk.GitTreeResponse
	s.do(CI, "GET /git/trees/"+string(commit), nil, &tree)
	for _, entry := range tree.Entries {
		names = append(names, entry.Path)
	}
	return names
}
