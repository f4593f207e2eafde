package gitlab

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"time"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/forge"
)

// Protect changes only the project's rule of the branch's exact name, since a pattern or a group's rule covers other
// branches too. Where GitLab cannot name one user, as in its free tier, all Maintainers may push.
func (f *Forge) Protect(ctx context.Context, branch string) error {
	self, err := f.whoAmI(ctx)
	if err != nil {
		return err
	}
	byRole := branchRule{Name: branch, Push: []grant{{Level: sdk.MaintainerPermissions}}}
	rule, err := f.ownRule(ctx, branch)
	if err == nil && rule == nil {
		err = f.createRule(ctx, byRole)
	}
	if err != nil {
		return err
	}
	if done, err := f.amendRule(ctx, branchRule{Name: branch, Push: []grant{{User: self.ID}}}); done || err != nil {
		return err
	}
	return f.setRule(ctx, byRole)
}

// savedSettings has no rule for a branch that had none.
type savedSettings struct {
	Branch string      `json:"branch"`
	Rule   *branchRule `json:"rule"`
}

// SaveSettings saves who may push and merge.
func (f *Forge) SaveSettings(ctx context.Context, branch string) (json.RawMessage, error) {
	rule, err := f.ownRule(ctx, branch)
	if err != nil {
		return nil, err
	}
	return json.Marshal(savedSettings{branch, rule})
}

// RestoreSettings removes the rule if there was none.
func (f *Forge) RestoreSettings(ctx context.Context, branch string, saved json.RawMessage) error {
	var settings savedSettings
	if err := json.Unmarshal(saved, &settings); err != nil || settings.Branch != branch || settings.Rule != nil && settings.Rule.Name != branch {
		return fault.New(fault.InvalidArgument, "these are not the saved settings of the branch %s on GitLab", branch)
	}
	if settings.Rule == nil {
		return f.deleteRule(ctx, branch)
	}
	return f.setRule(ctx, *settings.Rule)
}

// ownRule is nil when the project has no rule of this exact name.
func (f *Forge) ownRule(ctx context.Context, branch string) (*branchRule, error) {
	rules, err := f.rulesFor(ctx, branch)
	if i := slices.IndexFunc(rules, func(rule branchRule) bool { return rule.Name == branch && !rule.FromGroups }); i >= 0 {
		return &rules[i], nil
	}
	return nil, err
}

// setRule amends the rule if it can. The free tier can only replace it, which leaves the branch open for a moment.
func (f *Forge) setRule(ctx context.Context, want branchRule) error {
	old, err := f.ownRule(ctx, want.Name)
	if err != nil {
		return err
	}
	if old == nil {
		return f.createRule(ctx, want)
	}
	if done, err := f.amendRule(ctx, want); done || err != nil {
		return err
	}
	// Replacing a paid tier's rule would lose its code owners, and the approval rules tied to it.
	if !old.fitsFreeTier() || !want.fitsFreeTier() {
		return forge.Failure(forge.GitLab, "change the protection of "+want.Name, http.StatusUnprocessableEntity, "it did not take the change; a user or group that the rule names may have lost access")
	}
	if err := f.deleteRule(ctx, want.Name); err != nil {
		return err
	}
	// Once the rule is gone, the caller's giving up must not leave it so.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), replaceTimeout)
	defer cancel()
	if err = f.createRule(ctx, want); err != nil && f.createRule(ctx, *old) != nil {
		return errors.Join(fault.New(fault.Unavailable, "%s is left unprotected on GitLab", want.Name).Try("protect it under Settings > Repository"), err)
	}
	return err
}

const replaceTimeout = 30 * time.Second

func (r branchRule) fitsFreeTier() bool {
	return !slices.ContainsFunc(slices.Concat(r.Push, r.Merge), func(g grant) bool { return !g.isRole() && g.DeployKey == 0 })
}

// amendRule reports whether the rule is now as wanted. The free tier ignores or refuses a change to who is let in.
func (f *Forge) amendRule(ctx context.Context, want branchRule) (bool, error) {
	rule, err := f.ownRule(ctx, want.Name)
	if err != nil || rule == nil || rule.sameAs(want) {
		return rule != nil, err
	}
	_, err = ask(ctx, f, "change the protection of "+want.Name, func(r request) (*sdk.ProtectedBranch, *sdk.Response, error) {
		return r.ProtectedBranches.UpdateProtectedBranch(r.project, want.Name, &sdk.UpdateProtectedBranchOptions{
			AllowForcePush: &want.ForcePush, AllowedToPush: changes(rule.Push, want.Push), AllowedToMerge: changes(rule.Merge, want.Merge),
		}, r.option)
	})
	if err != nil && !fault.Is(err, fault.FailedPrecondition) {
		return false, err
	}
	rule, err = f.ownRule(ctx, want.Name)
	return rule != nil && rule.sameAs(want), err
}

func (r branchRule) sameAs(other branchRule) bool {
	return r.ForcePush == other.ForcePush && changes(r.Push, other.Push) == nil && changes(r.Merge, other.Merge) == nil
}

// changes turns some grants into others, and is nil when they let the same people in.
func changes(have, want []grant) *[]*sdk.BranchPermissionOptions {
	missingFrom := func(grants []grant, g grant) bool {
		return g.who() != grant{} && !slices.ContainsFunc(grants, func(other grant) bool { return other.who() == g.who() })
	}
	var changed []*sdk.BranchPermissionOptions
	for _, g := range want {
		if missingFrom(have, g) {
			changed = append(changed, g.option())
		}
	}
	if changed == nil && !slices.ContainsFunc(have, func(g grant) bool { return missingFrom(want, g) }) {
		return nil
	}
	if changed == nil && !slices.ContainsFunc(want, func(g grant) bool { return g.who() != grant{} }) {
		changed = append(changed, grant{}.option())
	}
	// "No one" goes too, so that it never stands beside a grant, or twice.
	for _, g := range have {
		if missingFrom(want, g) || g.who() == (grant{}) {
			changed = append(changed, &sdk.BranchPermissionOptions{ID: &g.ID, Destroy: new(true)})
		}
	}
	return &changed
}

func (g grant) option() *sdk.BranchPermissionOptions {
	switch {
	case g.User != 0:
		return &sdk.BranchPermissionOptions{UserID: &g.User}
	case g.Group != 0:
		return &sdk.BranchPermissionOptions{GroupID: &g.Group}
	case g.DeployKey != 0:
		return &sdk.BranchPermissionOptions{DeployKeyID: &g.DeployKey}
	case g.CustomRole != 0:
		return &sdk.BranchPermissionOptions{MemberRoleID: &g.CustomRole}
	}
	return &sdk.BranchPermissionOptions{AccessLevel: &g.Level}
}

func (f *Forge) createRule(ctx context.Context, rule branchRule) error {
	options := sdk.ProtectRepositoryBranchesOptions{Name: &rule.Name, AllowForcePush: &rule.ForcePush}
	options.PushAccessLevel, options.AllowedToPush = split(rule.Push)
	options.MergeAccessLevel, options.AllowedToMerge = split(rule.Merge)
	_, err := ask(ctx, f, "protect "+rule.Name, func(r request) (*sdk.ProtectedBranch, *sdk.Response, error) {
		return r.ProtectedBranches.ProtectRepositoryBranches(r.project, &options, r.option)
	})
	return err
}

// split gives the one role that every tier takes, and the other grants.
func split(grants []grant) (role *sdk.AccessLevelValue, others *[]*sdk.BranchPermissionOptions) {
	var rest []*sdk.BranchPermissionOptions
	for _, g := range grants {
		if g.isRole() && role == nil {
			role = &g.Level
		} else {
			rest = append(rest, g.option())
		}
	}
	if rest != nil {
		return role, &rest
	}
	return cmp.Or(role, new(sdk.NoPermissions)), nil
}

func (f *Forge) deleteRule(ctx context.Context, branch string) error {
	return forge.UnlessMissing(tell(ctx, f, "unprotect "+branch, func(r request) (*sdk.Response, error) {
		return r.ProtectedBranches.UnprotectRepositoryBranches(r.project, branch, r.option)
	}))
}
