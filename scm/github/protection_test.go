package github_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	gh "github.com/google/go-github/v93/github"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/internal/gittest"
	"github.com/interlock-mq/interlock/scm/forgetest"
	"github.com/interlock-mq/interlock/scm/forgetest/githost"
	"github.com/interlock-mq/interlock/scm/github/githubtest"
)

const target = forgetest.Target

func protectionOf(t *testing.T, s *forgetest.Scene) forge.Protection {
	t.Helper()
	return must(s.Forge.Protection(t.Context(), target))(t)
}

func TestProtectLeavesOnlyTheQueueAbleToPush(t *testing.T) {
	site, s := newScene(t, githubtest.Config{})
	site.Protect(target, forge.Protection{Approvals: 1})
	site.SetClassic(target, &gh.Protection{
		Restrictions:               &gh.BranchRestrictions{Users: []*gh.User{}, Teams: []*gh.Team{}, Apps: []*gh.App{}},
		RequiredPullRequestReviews: &gh.PullRequestReviewsEnforcement{RequiredApprovingReviewCount: 2, RequireCodeOwnerReviews: true},
	})
	credential, queue := must(s.Forge.GitCredential(t.Context()))(t), must(url.Parse(site.Options().URL))(t)
	queue.User = url.UserPassword(credential.User, credential.Password)
	mayPush := func(gitURL string) bool {
		_, err := (&githost.Repository{Path: s.Clone.Path}).Git("push", "--force", gitURL, target)
		return err == nil
	}
	s.Clone.Commit(target, gittest.Files{"landed": "1\n"})
	before, saved := protectionOf(t, s), must(s.Forge.SaveSettings(t.Context(), target))(t)
	expect(t, "the queue may push at first", [2]bool{before.WeMayPush, mayPush(queue.String())}, [2]bool{})

	succeeds(t, s.Forge.Protect(t.Context(), target))
	expect(t, "the protection", protectionOf(t, s), forge.Protection{Gate: forge.Gate{WeMayPush: true}, Approvals: 2, CodeOwners: true})
	expect(t, "an admin may push", mayPush(site.GitURL(forgetest.Owner)), false)
	expect(t, "the queue may push", mayPush(queue.String()), true)
	s.Clone.Amend(target, gittest.Files{"landed": "2\n"})
	expect(t, "the queue may rewrite", mayPush(queue.String()), false)

	succeeds(t, site.Connect(site.OptionsOf(forgetest.Owner)).RestoreSettings(t.Context(), target, saved))
	expect(t, "the protection that an admin restored", protectionOf(t, s), before)
	expect(t, "the lists that an admin restored", string(must(s.Forge.SaveSettings(t.Context(), target))(t)), string(saved))
	failsWith(t, s.Forge.RestoreSettings(t.Context(), target, []byte(`{"rule": null}`)), fault.InvalidArgument, "not settings that were saved from GitHub")
}

func TestProtectChangesNothingWhenTheQueueWouldStayShutOut(t *testing.T) {
	site, s := newScene(t, githubtest.Config{})
	site.Protect(target, forge.Protection{})
	site.AddRuleset("Company", target, `{"source_type": "Organization", "rules": [{"type": "update"}]}`)
	saved := must(s.Forge.SaveSettings(t.Context(), target))(t)
	failsWith(t, s.Forge.Protect(t.Context(), target), fault.FailedPrecondition, `"Company" is not the repository's own`)
	expect(t, "the settings", string(must(s.Forge.SaveSettings(t.Context(), target))(t)), string(saved))
}

func TestProtectBacksOutWhenGitHubDropsTheQueuesBypass(t *testing.T) {
	site, s := newScene(t, githubtest.Config{Token: true})
	s.Forge = site.Connect(answeredBy(site.Options(), func(w http.ResponseWriter, request *http.Request) {
		body := regexp.MustCompile(`{"actor_id".*?}`).ReplaceAll(must(io.ReadAll(request.Body))(t), nil)
		request.Body = io.NopCloser(bytes.NewReader(body))
		site.ServeHTTP(w, request)
	}))
	failsWith(t, s.Forge.Protect(t.Context(), target), fault.FailedPrecondition, "does not let machine bypass")
	expect(t, "the gate", protectionOf(t, s).Gate, forge.Gate{WeMayPush: true, OthersMayPush: true, OthersMayMerge: true})
}

func TestProtectSwitchesItsOwnRulesetOnAgain(t *testing.T) {
	site, s := newScene(t, githubtest.Config{})
	site.AddRuleset("Interlock: only the queue updates "+target, target, `{"enforcement": "disabled", "rules": [{"type": "update"}]}`)
	saved := must(s.Forge.SaveSettings(t.Context(), target))(t)
	succeeds(t, s.Forge.Protect(t.Context(), target))
	expect(t, "the gate", protectionOf(t, s).Gate, forge.Gate{WeMayPush: true})
	succeeds(t, s.Forge.RestoreSettings(t.Context(), target, saved))
	expect(t, "the settings", string(must(s.Forge.SaveSettings(t.Context(), target))(t)), string(saved))
}

func TestRulesThatOurPushWouldBypassAreNamed(t *testing.T) {
	site, s := newScene(t, githubtest.Config{})
	const pattern = `{"type": "commit_message_pattern", "parameters": {"operator": "contains", "pattern": "x"}}`
	site.AddRuleset("Checked by GitHub", target, `{"rules": [`+pattern+`]}`)
	site.AddRuleset("Bypassed", target, `{"bypass_actors": [{"actor_id": 4242, "actor_type": "Integration", "bypass_mode": "exempt"}], "rules": [`+pattern+`,
		{"type": "merge_queue"}, {"type": "pull_request", "parameters": {"allowed_merge_methods": ["squash"],
		"required_reviewers": [{"file_patterns": ["*"], "minimum_approvals": 1}]}}]}`)
	got := protectionOf(t, s)
	expect(t, "the other rules", strings.ReplaceAll(strings.Join(got.Other, " "), ` (in the ruleset "Bypassed")`, ""), "commit_message_pattern merge_queue required_reviewers")
	expect(t, "merge commits are ruled out", got.LinearHistory, true)
}

func TestWhatGitHubHidesIsNotTakenForUnprotected(t *testing.T) {
	site, s := newScene(t, githubtest.Config{})
	site.Protect(target, forge.Protection{Approvals: 1})
	writer := site.Connect(site.OptionsOf(forgetest.Author))
	got := must(writer.Protection(t.Context(), target))(t)
	expect(t, "a ruleset with a hidden bypass list", got, forge.Protection{Approvals: 1, Gate: forge.Gate{OthersMayPush: true, OthersMayMerge: true, ForcePushes: true}})

	site.SetClassic(target, &gh.Protection{})
	_, err := writer.Protection(t.Context(), target)
	failsWith(t, err, fault.PermissionDenied, "Administration: read")
	site.WithAccess(func(a *githubtest.Access) { delete(a.Permissions, "administration") })
	_, err = s.Forge.Protection(t.Context(), target)
	failsWith(t, err, fault.PermissionDenied, "Administration: read")
}

func TestAPlanWithoutProtectionHasNone(t *testing.T) {
	site, s := newScene(t, githubtest.Config{})
	s.Forge = site.Connect(answeredBy(site.Options(), func(w http.ResponseWriter, request *http.Request) {
		if !strings.Contains(request.URL.Path, "/branches/") {
			site.ServeHTTP(w, request)
			return
		}
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprint(w, `{"message": "Upgrade to GitHub Pro or make this repository public to enable this feature."}`)
	}))
	expect(t, "the gate", protectionOf(t, s).Gate, forge.Gate{WeMayPush: true, OthersMayPush: true, OthersMayMerge: true, ForcePushes: true})
}
