package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/interlock-mq/interlock/domain/forge"
)

// rule stands in for the library's, which drops a type that it does not know.
type rule struct {
	Type       string `json:"type"`
	RulesetID  int64  `json:"ruleset_id"`
	Parameters struct {
		Approvals        int      `json:"required_approving_review_count"`
		CodeOwners       bool     `json:"require_code_owner_review"`
		LastPushApproval bool     `json:"require_last_push_approval"`
		ResolvedThreads  bool     `json:"required_review_thread_resolution"`
		MergeMethods     []string `json:"allowed_merge_methods"`
		Reviewers        []struct {
			Approvals int `json:"minimum_approvals"`
		} `json:"required_reviewers"`
		Checks []struct {
			Context string `json:"context"`
			App     int64  `json:"integration_id"`
		} `json:"required_status_checks"`
	} `json:"parameters"`
}

type bypassActor struct {
	ID   *int64 `json:"actor_id"`
	Type string `json:"actor_type"`
	Mode string `json:"bypass_mode,omitempty"`
}

func (i identity) bypass() bypassActor {
	if i.app != nil {
		return bypassActor{ID: &i.id, Type: "Integration", Mode: "always"}
	}
	return bypassActor{ID: &i.id, Type: "User", Mode: "always"}
}

func (i identity) is(actor bypassActor) bool {
	return actor.Type == i.bypass().Type && actor.ID != nil && *actor.ID == i.id
}

type ruleset struct {
	ID         int64  `json:"id"`
	Name       string `json:"name"`
	SourceType string `json:"source_type"`
	OurBypass  string `json:"current_user_can_bypass"`
	// Bypass is nil unless the credential may edit the ruleset.
	Bypass []bypassActor `json:"bypass_actors"`

	// rules are those that apply to the branch that was asked about.
	rules []*rule
}

func rulesetPath(id int64) string { return fmt.Sprint("/rulesets/", id) }

// rulesets lists the active ones that apply to a branch, the organisation's and the enterprise's too.
func (f *Forge) rulesets(ctx context.Context, branch string) ([]*ruleset, error) {
	action := "read the rulesets of " + branch
	rules, err := whole(action, pages[rule](ctx, f, "/rules/branches/"+url.PathEscape(branch)))
	if err != nil && !isBeyondPlan(err) {
		return nil, err
	}
	var sets []*ruleset
	for _, rule := range rules {
		i := slices.IndexFunc(sets, func(set *ruleset) bool { return set.ID == rule.RulesetID })
		if i < 0 {
			i, sets = len(sets), append(sets, &ruleset{})
			if _, err := f.call(ctx, http.MethodGet, rulesetPath(rule.RulesetID), nil, sets[i]); err != nil {
				return nil, failure(action, err)
			}
		}
		sets[i].rules = append(sets[i].rules, rule)
	}
	return sets, nil
}

// isBeyondPlan reports whether the repository is private on the free plan, where no rule applies.
func isBeyondPlan(err error) bool { return says(err, "Upgrade to GitHub") }

func (s *ruleset) has(types ...string) bool {
	return slices.ContainsFunc(s.rules, func(r *rule) bool { return slices.Contains(types, r.Type) })
}

func (s *ruleset) stopsPushes() bool { return s.has("update", "pull_request", "merge_queue") }

// hinders also holds for required checks, which a candidate passes only if they all run on its branch.
func (s *ruleset) hinders() bool { return s.stopsPushes() || s.has("required_status_checks") }

func (s *ruleset) exempts(self identity) bool {
	return s.OurBypass == "always" || s.OurBypass == "exempt" ||
		slices.ContainsFunc(s.Bypass, func(actor bypassActor) bool { return self.is(actor) && actor.Mode != "pull_request" })
}

// gate takes it that others are on a bypass list that GitHub does not show.
func (s *ruleset) gate(self identity) forge.Gate {
	othersPush, othersMerge := s.Bypass == nil, s.Bypass == nil
	for _, actor := range s.Bypass {
		if !self.is(actor) {
			othersPush, othersMerge = othersPush || actor.Mode != "pull_request", true
		}
	}
	return forge.Gate{
		WeMayPush:      !s.stopsPushes() || s.exempts(self),
		OthersMayPush:  !s.stopsPushes() || othersPush,
		OthersMayMerge: !s.has("update") || othersMerge,
		ForcePushes:    !s.has("non_fast_forward") && !s.stopsPushes() || othersPush || s.exempts(self),
	}
}

// contentRules are checked by GitHub on every push, ours too unless we bypass their ruleset.
var contentRules = []string{
	"commit_message_pattern", "commit_author_email_pattern", "committer_email_pattern",
	"file_path_restriction", "max_file_path_length", "file_extension_restriction", "max_file_size",
}

func (s *ruleset) addTo(sum *forge.Protection, self identity) {
	narrow(&sum.Gate, s.gate(self))
	other := func(rule string) { sum.Other = append(sum.Other, fmt.Sprintf("%s (in the ruleset %q)", rule, s.Name)) }
	for _, rule := range s.rules {
		switch asks := rule.Parameters; rule.Type {
		case "pull_request":
			sum.Approvals = max(sum.Approvals, asks.Approvals)
			sum.CodeOwners = sum.CodeOwners || asks.CodeOwners
			sum.LastPushApproval = sum.LastPushApproval || asks.LastPushApproval
			sum.ResolvedThreads = sum.ResolvedThreads || asks.ResolvedThreads
			sum.LinearHistory = sum.LinearHistory || len(asks.MergeMethods) > 0 && !slices.Contains(asks.MergeMethods, "merge")
			for _, reviewers := range asks.Reviewers {
				if reviewers.Approvals > 0 {
					other("required_reviewers")
					break
				}
			}
		case "required_status_checks":
			for _, check := range asks.Checks {
				require(sum, check.Context, check.App)
			}
		case "required_signatures":
			sum.SignedCommits = true
		case "required_linear_history":
			sum.LinearHistory = true
		case "update", "non_fast_forward", "creation", "deletion", "branch_name_pattern", "copilot_code_review":
			// These ask nothing of a change.
		default:
			if !slices.Contains(contentRules, rule.Type) || s.hinders() || s.exempts(self) {
				other(rule.Type)
			}
		}
	}
}
