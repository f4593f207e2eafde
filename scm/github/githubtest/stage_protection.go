package githubtest

import (
	"encoding/json"
	"fmt"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"github.com/interlock-mq/interlock/domain/forge"
)

// Protect takes a check's producer to be an app's login, or app:<id>.
func (s *Site) Protect(branch string, rules forge.Protection) {
	if len(rules.Other) > 0 {
		s.AddRuleset("Deploy to staging before "+branch, branch, `{"rules": [{"type": "required_deployments", "parameters": {"required_deployment_environments": ["staging"]}}]}`)
	}
	if s.config.Classic {
		s.SetClassic(branch, classicOf(rules))
		return
	}
	listed := []string{`{"type": "non_fast_forward"}`, `{"type": "deletion"}`, fmt.Sprintf(`{"type": "pull_request", "parameters": {
		"required_approving_review_count": %d, "require_code_owner_review": %t, "require_last_push_approval": %t, "required_review_thread_resolution": %t,
		"dismiss_stale_reviews_on_push": false}}`, rules.Approvals, rules.CodeOwners, rules.LastPushApproval, rules.ResolvedThreads)}
	if len(rules.Checks) > 0 {
		checks, _ := json.Marshal(each(rules.Checks, func(check forge.RequiredCheck) gh.RuleStatusCheck { // These always can be.
			return gh.RuleStatusCheck{Context: check.Name, IntegrationID: appID(check.Producer)}
		}))
		listed = append(listed, fmt.Sprintf(`{"type": "required_status_checks", "parameters": {"required_status_checks": %s, "strict_required_status_checks_policy": false}}`, checks))
	}
	if rules.SignedCommits {
		listed = append(listed, `{"type": "required_signatures"}`)
	}
	if rules.LinearHistory {
		listed = append(listed, `{"type": "required_linear_history"}`)
	}
	s.AddRuleset("Protect "+branch, branch, `{"rules": [`+strings.Join(listed, ",")+`]}`)
}

func appID(producer string) *int64 {
	for login, account := range accounts {
		if producer == login || producer == fmt.Sprint("app:", account.id) {
			return &account.id
		}
	}
	return nil
}

func classicOf(rules forge.Protection) *gh.Protection {
	checks := each(rules.Checks, func(check forge.RequiredCheck) *gh.RequiredStatusCheck {
		return &gh.RequiredStatusCheck{Context: check.Name, AppID: appID(check.Producer)}
	})
	return &gh.Protection{
		EnforceAdmins:        &gh.AdminEnforcement{Enabled: true},
		RequiredStatusChecks: &gh.RequiredStatusChecks{Checks: &checks},
		RequiredPullRequestReviews: &gh.PullRequestReviewsEnforcement{
			RequiredApprovingReviewCount: rules.Approvals, RequireCodeOwnerReviews: rules.CodeOwners, RequireLastPushApproval: rules.LastPushApproval,
		},
		RequiredConversationResolution: &gh.RequiredConversationResolution{Enabled: rules.ResolvedThreads},
		RequiredSignatures:             &gh.SignaturesProtectedBranch{Enabled: &rules.SignedCommits},
		RequireLinearHistory:           &gh.RequireLinearHistory{Enabled: rules.LinearHistory},
	}
}
