package gitlabtest

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/scm/forgetest"
	"github.com/interlock-mq/interlock/scm/forgetest/githost"
)

// Settings are the project's merge settings, in GitLab's words.
type Settings struct {
	MergeMethod           string `json:"merge_method"`
	SquashOption          string `json:"squash_option"`
	PipelineMustSucceed   bool   `json:"only_allow_merge_if_pipeline_succeeds"`
	ThreadsMustBeResolved bool   `json:"only_allow_merge_if_all_discussions_are_resolved"`
	// RejectUnsigned is a push rule, which the stand-in reports and does not apply.
	RejectUnsigned bool `json:"-"`
}

type branchRule struct {
	Name      string  `json:"name"`
	Push      []grant `json:"push_access_levels"`
	Merge     []grant `json:"merge_access_levels"`
	ForcePush bool    `json:"allow_force_push"`
}

// grant is also a change to one.
type grant struct {
	ID      int64 `json:"id"`
	Level   int   `json:"access_level"`
	User    int64 `json:"user_id,omitempty"`
	Destroy bool  `json:"_destroy,omitempty"`
}

func (r *branchRule) covers(branch string) bool {
	parts := strings.Split(r.Name, "*")
	for i, part := range parts {
		parts[i] = regexp.QuoteMeta(part)
	}
	return regexp.MustCompile(`\A` + strings.Join(parts, ".*") + `\z`).MatchString(branch)
}

// Configure changes the project's settings.
func (s *Stage) Configure(change func(*Settings)) {
	defer s.lock()()
	change(&s.settings)
}

// Protect takes a branch or a pattern. For Other, it requires squashing.
func (s *Stage) Protect(branch string, rules forge.Protection) {
	defer s.lock()()
	rule := &branchRule{Name: branch, Push: s.amend(nil, grant{}), Merge: s.amend(nil, grant{Level: developer})}
	s.unprotect(branch)
	s.rules = append(s.rules, rule)
	s.settings = Settings{
		MergeMethod: "merge", SquashOption: "default_off",
		PipelineMustSucceed: len(rules.Checks) > 0, ThreadsMustBeResolved: rules.ResolvedThreads, RejectUnsigned: rules.SignedCommits,
	}
	if rules.LinearHistory {
		s.settings.MergeMethod = "ff"
	}
	if len(rules.Other) > 0 {
		s.settings.SquashOption = "always"
	}
	if rules.Approvals > 0 && !s.edition.Free {
		s.approvalRules = append(s.approvalRules, approvalRule{Name: "All Members", Type: "any_approver", Required: rules.Approvals, Branches: []*branchRule{rule}})
	}
}

// unprotect also drops the approval rules that are tied to the branch's rule.
func (s *Stage) unprotect(name string) {
	s.rules = slices.DeleteFunc(s.rules, func(rule *branchRule) bool { return rule.Name == name })
	s.approvalRules = slices.DeleteFunc(s.approvalRules, func(rule approvalRule) bool { return rule.Branches != nil && rule.Branches[0].Name == name })
}

func (s *Stage) amend(grants []grant, changes ...grant) []grant {
	for _, change := range changes {
		if change.Destroy {
			grants = slices.DeleteFunc(grants, func(g grant) bool { return g.ID == change.ID })
			continue
		}
		// GitLab shows a level for a user too, which means nothing.
		if change.ID = s.nextID(); change.User != 0 {
			change.Level = maintainer
		}
		grants = append(grants, change)
	}
	return grants
}

func (s *Stage) rulesOn(branch string) []*branchRule {
	return where(s.rules, func(rule *branchRule) bool { return rule.covers(branch) })
}

func (s *Stage) admits(who *user, branch string, grants func(*branchRule) []grant) bool {
	rules := s.rulesOn(branch)
	return who.level >= developer && (rules == nil || slices.ContainsFunc(rules, func(rule *branchRule) bool {
		return slices.ContainsFunc(grants(rule), func(g grant) bool { return g.User == who.ID || g.User == 0 && g.Level > 0 && who.level >= g.Level })
	}))
}

func (s *Stage) mayPush(who *user, branch string) bool {
	return s.admits(who, branch, func(rule *branchRule) []grant { return rule.Push })
}

func (s *Stage) refuse(push githost.Push) string {
	defer s.lock()()
	switch rules := s.rulesOn(push.Branch); {
	case push.Repository == s.forks[push.User]:
		return ""
	case push.Repository != s.origin || s.user(push.User).level < developer:
		return "GitLab: You are not allowed to push code to this project."
	case rules != nil && push.New == "":
		return "GitLab: You can only delete protected branches using the web interface."
	case rules != nil && push.Forced && !slices.ContainsFunc(rules, func(rule *branchRule) bool { return rule.ForcePush }):
		return "GitLab: You are not allowed to force push code to a protected branch on this project."
	case !s.mayPush(s.user(push.User), push.Branch):
		return "GitLab: You are not allowed to push code to protected branches on this project."
	}
	return ""
}

func (s *Stage) routeProtection() {
	s.inProject("GET", "", reporter, func(call) reply {
		shown := struct {
			Settings
			DefaultBranch string `json:"default_branch"`
			MergeTrains   *bool  `json:"merge_trains_enabled,omitempty"`
		}{Settings: s.settings, DefaultBranch: forgetest.Target}
		if !s.edition.Free {
			shown.MergeTrains = new(false)
		}
		return ok(shown)
	})
	s.inProject("GET", "/push_rule", maintainer, func(call) reply {
		switch {
		case s.edition.Free:
			return notFound
		case !s.settings.RejectUnsigned:
			return ok(nil)
		}
		return ok(struct {
			RejectUnsigned bool `json:"reject_unsigned_commits"`
		}{true})
	})
	s.inProject("GET", "/repository/branches/{name}", reporter, func(c call) reply {
		if s.origin.Branch(c.PathValue("name")) == "" {
			return notFound
		}
		return ok(struct {
			CanPush bool `json:"can_push"`
		}{s.mayPush(c.user, c.PathValue("name"))})
	})
	s.inProject("DELETE", "/repository/branches/{name}", developer, func(c call) reply {
		if s.origin.Branch(c.PathValue("name")) == "" {
			return notFound
		}
		s.origin.DeleteBranch(c.PathValue("name"))
		s.refresh(githost.Push{Repository: s.origin, Branch: c.PathValue("name")})
		return noContent
	})
	s.inProject("GET", "/protected_branches", maintainer, func(c call) reply { return page(c, s.rules) })
	s.inProject("POST", "/protected_branches", maintainer, s.writeRule)
	s.inProject("PATCH", "/protected_branches/{name}", maintainer, s.writeRule)
	s.inProject("DELETE", "/protected_branches/{name}", maintainer, func(c call) reply {
		if s.ruleNamed(c.PathValue("name")) == nil {
			return notFound
		}
		s.unprotect(c.PathValue("name"))
		return noContent
	})
}

func (s *Stage) ruleNamed(name string) *branchRule {
	return last(s.rules, func(rule *branchRule) bool { return rule.Name == name })
}

func (s *Stage) writeRule(c call) reply {
	asked := struct {
		Name       string  `json:"name"`
		PushLevel  *int    `json:"push_access_level"`
		MergeLevel *int    `json:"merge_access_level"`
		Push       []grant `json:"allowed_to_push"`
		Merge      []grant `json:"allowed_to_merge"`
		ForcePush  *bool   `json:"allow_force_push"`
	}{Name: c.PathValue("name")}
	if !c.decode(&asked) {
		return badRequest
	}
	if s.edition.Free {
		asked.Push, asked.Merge = nil, nil
	}
	rule, answer := s.ruleNamed(asked.Name), ok
	switch creating := c.Method == http.MethodPost; {
	case creating && rule != nil:
		return refused(http.StatusConflict, "Protected branch '"+asked.Name+"' already exists")
	case creating:
		rule, answer = &branchRule{Name: asked.Name}, created
		s.rules = append(s.rules, rule)
		asked.Push, asked.Merge = withLevel(asked.Push, asked.PushLevel), withLevel(asked.Merge, asked.MergeLevel)
	case rule == nil:
		return notFound
	}
	rule.Push, rule.Merge = s.amend(rule.Push, asked.Push...), s.amend(rule.Merge, asked.Merge...)
	if asked.ForcePush != nil {
		rule.ForcePush = *asked.ForcePush
	}
	return answer(rule)
}

func withLevel(grants []grant, level *int) []grant {
	switch {
	case level != nil:
		return append(grants, grant{Level: *level})
	case len(grants) == 0:
		return []grant{{Level: maintainer}}
	}
	return grants
}
