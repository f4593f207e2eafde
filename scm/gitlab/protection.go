package gitlab

import (
	"context"
	"slices"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/interlock-mq/interlock/domain/forge"
)

// branchRule is a protected branch, or a pattern for some.
type branchRule struct {
	Name       string  `json:"name"`
	Push       []grant `json:"push_access_levels"`
	Merge      []grant `json:"merge_access_levels"`
	ForcePush  bool    `json:"allow_force_push"`
	FromGroups bool    `json:"inherited,omitempty"`
}

// grant names a user, a group, a deploy key or a custom role, or else a role and those above it.
type grant struct {
	ID         int64                `json:"id,omitempty"`
	Level      sdk.AccessLevelValue `json:"access_level"`
	User       int64                `json:"user_id,omitempty"`
	Group      int64                `json:"group_id,omitempty"`
	DeployKey  int64                `json:"deploy_key_id,omitempty"`
	CustomRole int64                `json:"member_role_id,omitempty"`
}

func (g grant) isRole() bool { return g == grant{ID: g.ID, Level: g.Level} }

// who is the same for two grants that let the same people in, and zero for "No one".
func (g grant) who() grant {
	if !g.isRole() {
		g.Level = 0
	}
	g.ID = 0
	return g
}

// rulesFor lists the rules that apply to a branch. The most permissive one wins.
func (f *Forge) rulesFor(ctx context.Context, branch string) ([]branchRule, error) {
	rules, err := list(ctx, f, "list the protected branches", func(r request) ([]branchRule, *sdk.Response, error) {
		return get[[]branchRule](r, r.path("/protected_branches"), nil)
	})
	return slices.DeleteFunc(rules, func(rule branchRule) bool { return !forge.MatchesStars(rule.Name, branch) }), err
}

// Protection adds the project's merge settings to the branch's rules. Who must approve, code owners included, differs
// from one merge request to the next, so Reviews reports that.
func (f *Forge) Protection(ctx context.Context, branch string) (forge.Protection, error) {
	settings, err := f.project(ctx)
	if err != nil {
		return forge.Protection{}, err
	}
	found := settings.protection()
	rules, err := f.rulesFor(ctx, branch)
	if err != nil {
		return forge.Protection{}, err
	}
	if found.Gate, err = f.gate(ctx, branch, rules); err != nil {
		return forge.Protection{}, err
	}
	found.MaintainersOnly = settings.MergeTrains == nil && found.OthersMayPush && admitOnlyMaintainers(rules)
	if found.Approvals, err = f.approvalsFor(ctx, branch, len(rules) > 0); err != nil {
		return forge.Protection{}, err
	}
	// The other push rules hold for our pushes as for anyone's.
	push, err := ask(ctx, f, "read the push rules", func(r request) (*sdk.ProjectPushRules, *sdk.Response, error) {
		return r.Projects.GetProjectPushRules(r.project, r.option)
	})
	found.SignedCommits = push != nil && push.RejectUnsignedCommits
	return found, forge.UnlessMissing(err)
}

func (p project) protection() forge.Protection {
	found := forge.Protection{
		ResolvedThreads: p.ThreadsMustBeResolved,
		// Of the strategies, only those that make a line keep a history semi-linear.
		LinearHistory: p.MergeMethod == sdk.FastForwardMerge || p.MergeMethod == sdk.RebaseMerge,
	}
	if p.PipelineMustSucceed {
		found.Checks = []forge.RequiredCheck{{Name: PipelineRun}}
	}
	for rule, on := range map[string]bool{
		"Enable merge trains":                   p.MergeTrains != nil && *p.MergeTrains,
		"Require an associated issue from Jira": p.NeedsJiraIssue,
		"Squash commits when merging: Require":  p.SquashOption == sdk.SquashOptionAlways,
		"Status checks must succeed":            p.StatusChecksMustPass,
		"Title pattern":                         p.TitlePattern != "",
	} {
		if on {
			found.Other = append(found.Other, rule)
		}
	}
	slices.Sort(found.Other)
	return found
}

func (f *Forge) gate(ctx context.Context, branch string, rules []branchRule) (forge.Gate, error) {
	self, err := f.whoAmI(ctx)
	if err != nil {
		return forge.Gate{}, err
	}
	seen, err := ask(ctx, f, "read the branch "+branch, func(r request) (*sdk.Branch, *sdk.Response, error) {
		return r.Branches.GetBranch(r.project, branch, r.option)
	})
	if err != nil {
		return forge.Gate{}, err
	}
	open := len(rules) == 0
	gate := forge.Gate{WeMayPush: seen.CanPush, OthersMayPush: open, OthersMayMerge: open, ForcePushes: open}
	admitsOthers := func(g grant) bool { return g.who() != grant{} && g.User != self.ID }
	for _, rule := range rules {
		gate.OthersMayPush = gate.OthersMayPush || slices.ContainsFunc(rule.Push, admitsOthers)
		// Whoever may push may also merge.
		gate.OthersMayMerge = gate.OthersMayMerge || gate.OthersMayPush || slices.ContainsFunc(rule.Merge, admitsOthers)
		gate.ForcePushes = gate.ForcePushes || rule.ForcePush
	}
	return gate, nil
}

func admitOnlyMaintainers(rules []branchRule) bool {
	admitsMore := func(g grant) bool {
		return !g.isRole() || g.Level != sdk.NoPermissions && g.Level < sdk.MaintainerPermissions
	}
	return len(rules) > 0 && !slices.ContainsFunc(rules, func(rule branchRule) bool {
		return slices.ContainsFunc(slices.Concat(rule.Push, rule.Merge), admitsMore)
	})
}

// approvalsFor is the fewest approvers who can meet the project's rules. Unlike a merge request's copy of them, an
// author cannot lower it.
func (f *Forge) approvalsFor(ctx context.Context, branch string, protected bool) (int, error) {
	rules, err := list(ctx, f, "list the approval rules", func(r request) ([]*sdk.ProjectApprovalRule, *sdk.Response, error) {
		return r.Projects.GetProjectApprovalRules(r.project, nil, r.option)
	})
	required := 0
	for _, rule := range rules {
		applies := len(rule.ProtectedBranches) == 0 || slices.ContainsFunc(rule.ProtectedBranches, func(b *sdk.ProtectedBranch) bool { return forge.MatchesStars(b.Name, branch) })
		if rule.AppliesToAllProtectedBranches {
			applies = protected
		}
		// A rule on a report asks for approval only when the report finds something.
		if applies && rule.RuleType != "report_approver" {
			required = max(required, int(rule.ApprovalsRequired))
		}
	}
	return required, forge.UnlessMissing(err)
}
