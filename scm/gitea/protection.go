package gitea

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/forge"
)

// gate is the part of a rule that Protect changes.
type gate struct {
	Push               bool     `json:"enable_push"`
	PushListed         bool     `json:"enable_push_whitelist"`
	PushUsers          []string `json:"push_whitelist_usernames"`
	PushTeams          []string `json:"push_whitelist_teams"`
	PushDeployKeys     bool     `json:"push_whitelist_deploy_keys"`
	ForcePush          bool     `json:"enable_force_push"`
	ForcePushListed    bool     `json:"enable_force_push_allowlist"`
	ForcePushKeys      bool     `json:"force_push_allowlist_deploy_keys"`
	MergeListed        bool     `json:"enable_merge_whitelist"`
	MergeUsers         []string `json:"merge_whitelist_usernames"`
	MergeTeams         []string `json:"merge_whitelist_teams"`
	UnprotectedPattern string   `json:"unprotected_file_patterns"`
}

// rule is the one rule that Gitea applies to a branch. Its name is empty when there is none.
type rule struct {
	name string
	sdk.BranchProtection
	gate gate
}

func rulePath(name string) string { return "/branch_protections/" + url.PathEscape(name) }

func (f *Forge) rule(ctx context.Context, branch string) (found rule, err error) {
	action := "read the protection of " + branch
	described, response, err := f.api(ctx).GetRepoBranch(f.owner, f.name, branch)
	if err == nil && described == nil {
		return found, errGap
	}
	if err != nil || !described.Protected {
		return found, f.failure(action, response, err)
	}
	if found.name = described.EffectiveBranchProtectionName; found.name == "" {
		return found, forge.Failure(forge.Gitea, action, http.StatusForbidden, "only an administrator of the repository may")
	}
	var raw json.RawMessage
	if err := f.call(ctx, action, http.MethodGet, rulePath(found.name), nil, &raw); err != nil {
		return found, err
	}
	if err := json.Unmarshal(raw, &found.BranchProtection); err != nil {
		return found, f.failure(action, nil, err)
	}
	return found, f.failure(action, nil, json.Unmarshal(raw, &found.gate))
}

// Protection implements scm.Forge.
func (f *Forge) Protection(ctx context.Context, branch string) (forge.Protection, error) {
	found, err := f.rule(ctx, branch)
	if err != nil || found.name == "" {
		return forge.Protection{Gate: forge.Gate{WeMayPush: true, OthersMayPush: true, OthersMayMerge: true, ForcePushes: true}}, err
	}
	self, err := f.self(ctx)
	if err != nil {
		return forge.Protection{}, err
	}
	isSelf := func(user string) bool { return forge.SameUser(user, self) }
	hasOthers := func(users, teams []string) bool {
		return len(teams) > 0 || slices.ContainsFunc(users, func(user string) bool { return !isSelf(user) })
	}
	g := found.gate
	rules := forge.Protection{
		Gate: forge.Gate{
			WeMayPush:      g.Push && (!g.PushListed || slices.ContainsFunc(g.PushUsers, isSelf)),
			OthersMayPush:  g.Push && (!g.PushListed || g.PushDeployKeys || hasOthers(g.PushUsers, g.PushTeams)) || g.UnprotectedPattern != "",
			OthersMayMerge: !g.MergeListed || hasOthers(g.MergeUsers, g.MergeTeams),
			ForcePushes:    g.Push && g.ForcePush,
		},
		Approvals: int(found.RequiredApprovals), RequestedReviews: found.BlockOnOfficialReviewRequests, SignedCommits: found.RequireSignedCommits,
	}
	for _, team := range g.PushTeams {
		members, err := f.Members(ctx, team)
		if err != nil {
			return forge.Protection{}, err
		}
		rules.WeMayPush = rules.WeMayPush || g.Push && slices.ContainsFunc(members, isSelf)
	}
	if found.EnableApprovalsWhitelist {
		rules.Approvers, rules.ApproverTeams = found.ApprovalsWhitelistUsernames, found.ApprovalsWhitelistTeams
		if len(rules.Approvers)+len(rules.ApproverTeams) == 0 && rules.Approvals > 0 {
			rules.Other = append(rules.Other, "approvals restricted to an empty list")
		}
	}
	if found.EnableStatusCheck {
		if len(found.StatusCheckContexts) == 0 {
			// With no pattern, Gitea wants every status to pass.
			found.StatusCheckContexts = []string{"*"}
		}
		for _, pattern := range found.StatusCheckContexts {
			rules.Checks = append(rules.Checks, forge.RequiredCheck{Name: pattern})
		}
	}
	if found.ProtectedFilePatterns != "" {
		rules.Other = append(rules.Other, "protected file patterns")
	}
	return rules, nil
}

// settings are what Protect may change. Rule is empty when the branch had none.
type settings struct {
	Rule             string `json:"rule"`
	Gate             gate   `json:"gate"`
	AllowManualMerge *bool  `json:"allowManualMerge"`
}

// Protect implements scm.Forge. Gitea applies only one rule to a branch, so a rule with a pattern is not changed,
// which would shut people out of other branches: it has to be done by hand.
func (f *Forge) Protect(ctx context.Context, branch string) error {
	found, err := f.rule(ctx, branch)
	if err != nil {
		return err
	}
	if found.name != "" && found.name != branch {
		return fault.New(fault.FailedPrecondition, "%s is protected by the rule %q, which other branches may share", branch, found.name).
			Try("give %s a rule of its own, with the same requirements and a higher priority", branch)
	}
	self, err := f.self(ctx)
	if err != nil {
		return err
	}
	action := "protect " + branch
	if found.name == "" {
		_, response, err := f.api(ctx).CreateBranchProtection(f.owner, f.name, sdk.CreateBranchProtectionOption{RuleName: branch})
		if err != nil {
			return f.failure(action, response, err)
		}
	}
	ours := gate{Push: true, PushListed: true, PushUsers: []string{self}, MergeListed: true, MergeUsers: []string{self}}
	return f.apply(ctx, action, settings{Rule: branch, Gate: ours, AllowManualMerge: new(true)})
}

func (f *Forge) apply(ctx context.Context, action string, wanted settings) error {
	if wanted.Rule != "" {
		// A list that is null would be left as it is.
		for _, list := range []*[]string{&wanted.Gate.PushUsers, &wanted.Gate.PushTeams, &wanted.Gate.MergeUsers, &wanted.Gate.MergeTeams} {
			*list = append([]string{}, *list...)
		}
		if err := f.call(ctx, action, http.MethodPatch, rulePath(wanted.Rule), wanted.Gate, nil); err != nil {
			return err
		}
	}
	_, response, err := f.api(ctx).EditRepo(f.owner, f.name, sdk.EditRepoOption{HasPullRequests: new(true), AllowManualMerge: wanted.AllowManualMerge})
	return f.failure(action, response, err)
}

// SaveSettings implements scm.Forge.
func (f *Forge) SaveSettings(ctx context.Context, branch string) (json.RawMessage, error) {
	found, err := f.rule(ctx, branch)
	if err != nil {
		return nil, err
	}
	described, err := f.repository(ctx)
	if err != nil {
		return nil, err
	}
	return json.Marshal(settings{Rule: found.name, Gate: found.gate, AllowManualMerge: described.AllowManualMerge})
}

// RestoreSettings implements scm.Forge.
func (f *Forge) RestoreSettings(ctx context.Context, branch string, saved json.RawMessage) error {
	var wanted settings
	if err := json.Unmarshal(saved, &wanted); err != nil {
		return fault.New(fault.InvalidArgument, "these are not settings saved from Gitea: %v", err)
	}
	action := "restore the protection of " + branch
	if wanted.Rule == "" {
		if err := forge.UnlessMissing(f.call(ctx, action, http.MethodDelete, rulePath(branch), nil, nil)); err != nil {
			return err
		}
	}
	return f.apply(ctx, action, wanted)
}
