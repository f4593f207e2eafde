package githubtest

import (
	"net/http"

	gh "github.com/google/go-github/v93/github"
)

// SetClassic gives a branch classic protection.
func (s *Site) SetClassic(branch string, protection *gh.Protection) {
	defer s.lock()()
	s.classic[branch] = protection
}

func onClassic(answer func(*Site, *call, *gh.Protection) (int, any)) func(*Site, *call) (int, any) {
	return func(s *Site, c *call) (int, any) {
		if protection := s.classic[c.PathValue("branch")]; protection != nil {
			return answer(s, c, protection)
		}
		return http.StatusNotFound, refusal{"Branch not protected"}
	}
}

// getClassic leaves out what is not set, where the library would write null.
func (s *Site) getClassic(_ *call, p *gh.Protection) (int, any) {
	return http.StatusOK, struct {
		Checks       *gh.RequiredStatusChecks           `json:"required_status_checks,omitempty"`
		Reviews      *gh.PullRequestReviewsEnforcement  `json:"required_pull_request_reviews,omitempty"`
		Admins       *gh.AdminEnforcement               `json:"enforce_admins,omitempty"`
		Restrictions *gh.BranchRestrictions             `json:"restrictions,omitempty"`
		Linear       *gh.RequireLinearHistory           `json:"required_linear_history,omitempty"`
		Force        *gh.AllowForcePushes               `json:"allow_force_pushes,omitempty"`
		Threads      *gh.RequiredConversationResolution `json:"required_conversation_resolution,omitempty"`
		Signatures   *gh.SignaturesProtectedBranch      `json:"required_signatures,omitempty"`
		Lock         *gh.LockBranch                     `json:"lock_branch,omitempty"`
	}{
		p.RequiredStatusChecks, p.RequiredPullRequestReviews, p.EnforceAdmins, p.Restrictions, p.RequireLinearHistory,
		p.AllowForcePushes, p.RequiredConversationResolution, p.RequiredSignatures, p.LockBranch,
	}
}

func appOfSlug(slug string) *gh.App { return app(slug + "[bot]") }

// updateClassicReviews resets what is left out, which is the worst that GitHub's documentation allows.
func (s *Site) updateClassicReviews(c *call, p *gh.Protection) (int, any) {
	var asked gh.PullRequestReviewsEnforcementRequest
	s.decode(c, &asked)
	list := asked.GetBypassPullRequestAllowancesRequest()
	p.RequiredPullRequestReviews = &gh.PullRequestReviewsEnforcement{
		RequiredApprovingReviewCount: asked.RequiredApprovingReviewCount, RequireCodeOwnerReviews: asked.RequireCodeOwnerReviews,
		DismissStaleReviews: asked.DismissStaleReviews, RequireLastPushApproval: asked.GetRequireLastPushApproval(),
		BypassPullRequestAllowances: &gh.BypassPullRequestAllowances{
			Users: each(list.GetUsers(), user), Apps: each(list.GetApps(), appOfSlug),
			Teams: each(list.GetTeams(), func(slug string) *gh.Team { return &gh.Team{Slug: &slug} }),
		},
	}
	return http.StatusOK, p.RequiredPullRequestReviews
}

func (s *Site) setClassicApps(c *call, p *gh.Protection) (int, any) {
	var asked struct{ Apps []string }
	s.decode(c, &asked)
	p.Restrictions.Apps = each(asked.Apps, appOfSlug)
	return http.StatusOK, p.Restrictions.Apps
}
