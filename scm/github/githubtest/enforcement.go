package githubtest

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	gh "github.com/google/go-github/v93/github"

	"github.com/interlock-mq/interlock/scm/forgetest/githost"
)

// change is a push to the origin, or the merge of a pull request, whose head is then New.
type change struct {
	githost.Push
	merging *pull
}

// violation returns a rule that forbids a change, or nothing. The rules about updates, deletions, force pushes, the
// number of approvals and required checks are enforced; the others are only listed.
func (s *Site) violation(c change) string {
	for _, set := range s.rulesetsOf(c.Branch) {
		if bypass := set.bypassOf(c.User); bypass == "never" || bypass == "pull_requests_only" && c.merging == nil {
			for _, rule := range set.Rules {
				if s.breaks(c, rule) {
					return "GH013: Repository rule violations found: " + rule.Type
				}
			}
		}
	}
	if protection := s.classic[c.Branch]; protection != nil && s.breaksClassic(c, protection) {
		return "GH006: Protected branch update failed"
	}
	return ""
}

func (s *Site) breaks(c change, rule rule) bool {
	var asks struct {
		gh.PullRequestRuleParameters
		gh.RequiredStatusChecksRuleParameters
	}
	_ = json.Unmarshal(rule.Parameters, &asks) // Most rules have none.
	if c.New == "" {
		return rule.Type == "deletion"
	}
	switch rule.Type {
	case "update", "merge_queue":
		return c.Old != ""
	case "non_fast_forward":
		return c.Forced
	case "pull_request":
		return !c.isApproved(asks.RequiredApprovingReviewCount)
	}
	return slices.ContainsFunc(asks.RequiredStatusChecks, func(check *gh.RuleStatusCheck) bool { return !s.passed(c, check.Context, check.GetIntegrationID()) })
}

func (s *Site) breaksClassic(c change, p *gh.Protection) bool {
	listed := func(users []*gh.User, apps []*gh.App) bool {
		return slices.Contains(each(users, (*gh.User).GetLogin), c.User) || slices.Contains(each(apps, (*gh.App).GetSlug), app(c.User).GetSlug())
	}
	admin, reviews := accounts[c.User].role == "admin", p.RequiredPullRequestReviews
	switch bypassers := reviews.GetBypassPullRequestAllowances(); {
	case c.New == "", c.Forced && !p.GetAllowForcePushes().GetEnabled():
		return true
	case admin && !p.GetEnforceAdmins().GetEnabled():
		return false
	case p.GetLockBranch().GetEnabled(),
		p.Restrictions != nil && !admin && !listed(p.Restrictions.Users, p.Restrictions.Apps),
		reviews != nil && !listed(bypassers.GetUsers(), bypassers.GetApps()) && !c.isApproved(reviews.RequiredApprovingReviewCount):
		return true
	}
	return slices.ContainsFunc(p.GetRequiredStatusChecks().GetChecks(), func(check *gh.RequiredStatusCheck) bool { return !s.passed(c, check.Context, check.GetAppID()) })
}

func (c change) isApproved(count int) bool {
	if c.merging == nil {
		return false
	}
	approves := map[string]bool{}
	for _, review := range c.merging.reviews {
		if login := review.User.GetLogin(); review.GetState() != "COMMENTED" && accounts[login].role != "read" {
			approves[login] = review.GetState() == "APPROVED"
		}
	}
	return len(where(slices.Collect(maps.Values(approves)), func(does bool) bool { return does })) >= count
}

// passed takes zero for any app.
func (s *Site) passed(c change, name string, appID int64) (passed bool) {
	for _, status := range s.statuses[string(c.New)] {
		if id := status.Creator.GetID(); status.GetContext() == name && cmp.Or(appID, id) == id {
			passed = status.GetState() == "success"
		}
	}
	for _, check := range s.checksOn(string(c.New)) {
		if id := check.App.GetID(); check.GetName() == name && cmp.Or(appID, id) == id {
			passed = slices.Contains([]string{"success", "neutral", "skipped"}, check.GetConclusion())
		}
	}
	return passed
}
