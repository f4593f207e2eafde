package github

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"

	gh "github.com/google/go-github/v93/github"

	"github.com/interlock-mq/interlock/domain/forge"
)

// guards are all that protects a branch. Classic protection and every ruleset apply together.
type guards struct {
	self     identity
	rulesets []*ruleset
	classic  classic
}

func (f *Forge) guards(ctx context.Context, branch string) (g guards, err error) {
	if g.self, err = f.self(ctx); err != nil {
		return g, err
	}
	if g.rulesets, err = f.rulesets(ctx, branch); err != nil {
		return g, err
	}
	g.classic.Protection, err = f.classicProtection(ctx, branch)
	return g, err
}

// Protection implements scm.Forge.
func (f *Forge) Protection(ctx context.Context, branch string) (forge.Protection, error) {
	g, err := f.guards(ctx, branch)
	if err != nil {
		return forge.Protection{}, err
	}
	sum := forge.Protection{Gate: forge.Gate{WeMayPush: true, OthersMayPush: true, OthersMayMerge: true, ForcePushes: true}}
	for _, set := range g.rulesets {
		set.addTo(&sum, g.self)
	}
	if g.classic.Protection != nil {
		g.classic.addTo(&sum, g.self)
	}
	return sum, nil
}

// narrow leaves open what both gates do.
func narrow(gate *forge.Gate, by forge.Gate) {
	gate.WeMayPush = gate.WeMayPush && by.WeMayPush
	gate.OthersMayPush = gate.OthersMayPush && by.OthersMayPush
	gate.OthersMayMerge = gate.OthersMayMerge && by.OthersMayMerge
	gate.ForcePushes = gate.ForcePushes && by.ForcePushes
}

func require(sum *forge.Protection, name string, app int64) {
	if check := (forge.RequiredCheck{Name: name, Producer: appByID(app)}); !slices.Contains(sum.Checks, check) {
		sum.Checks = append(sum.Checks, check)
	}
}

// classicProtection is nil when there is none.
func (f *Forge) classicProtection(ctx context.Context, branch string) (*gh.Protection, error) {
	action := "read the protection of " + branch
	found, _, err := f.api.Repositories.GetBranchProtection(ctx, f.owner, f.name, branch)
	if errors.Is(err, gh.ErrBranchNotProtected) {
		return nil, nil
	}
	if err = failure(action, err); isBeyondPlan(err) {
		return nil, nil
	} else if !forge.IsRefusal(err) {
		return found, err
	}
	// Only an admin may read it, and others are told that it is not there. The branch says whether it is.
	var summary struct {
		Protected  bool
		Protection struct{ Enabled *bool }
	}
	if _, err := f.call(ctx, http.MethodGet, "/branches/"+url.PathEscape(branch), nil, &summary); err != nil {
		return nil, failure(action, err)
	}
	if enabled := summary.Protection.Enabled; !summary.Protected || enabled != nil && !*enabled {
		return nil, nil
	}
	return nil, forge.Failure(forge.GitHub, action, http.StatusForbidden, "classic branch protection is shown only to an admin, or with the permission Administration: read")
}

// classic is a branch protection rule. A user who has been able to read one is an admin.
type classic struct{ *gh.Protection }

// people is a list in classic protection, as GitHub takes it.
type people struct {
	Users []string `json:"users"`
	Teams []string `json:"teams"`
	Apps  []string `json:"apps"`
}

func listOf(users []*gh.User, teams []*gh.Team, apps []*gh.App) *people {
	return &people{logins(users), names(teams, (*gh.Team).GetSlug), names(apps, (*gh.App).GetSlug)}
}

func (p *people) like(self identity) *[]string {
	if self.app != nil {
		return &p.Apps
	}
	return &p.Users
}

// admits holds for a nil list, which stands for a rule that is off.
func (p *people) admits(self identity) bool {
	return p == nil || slices.ContainsFunc(*p.like(self), func(name string) bool { return forge.SameUser(name, self.name) })
}

func (p *people) admitsOthers(self identity) bool {
	if p == nil {
		return true
	}
	listed := len(p.Users) + len(p.Teams) + len(p.Apps)
	return listed > 1 || listed == 1 && !p.admits(self)
}

// bypassers may push without a pull request.
func (c classic) bypassers() *people {
	if c.GetRequiredPullRequestReviews() == nil {
		return nil
	}
	list := c.GetRequiredPullRequestReviews().GetBypassPullRequestAllowances()
	return listOf(list.GetUsers(), list.GetTeams(), list.GetApps())
}

// pushers may push at all, as admins always may.
func (c classic) pushers() *people {
	if c.GetRestrictions() == nil {
		return nil
	}
	return listOf(c.Restrictions.Users, c.Restrictions.Teams, c.Restrictions.Apps)
}

func (c classic) addTo(sum *forge.Protection, self identity) {
	adminsExempt, locked, weAreAdmin := !c.GetEnforceAdmins().GetEnabled(), c.GetLockBranch().GetEnabled(), self.app == nil
	narrow(&sum.Gate, forge.Gate{
		WeMayPush:      weAreAdmin && adminsExempt || !locked && c.bypassers().admits(self) && (weAreAdmin || c.pushers().admits(self)),
		OthersMayPush:  adminsExempt || !locked && c.bypassers().admitsOthers(self),
		OthersMayMerge: adminsExempt || !locked,
		ForcePushes:    c.GetAllowForcePushes().GetEnabled(),
	})
	if reviews := c.RequiredPullRequestReviews; reviews != nil {
		sum.Approvals = max(sum.Approvals, reviews.RequiredApprovingReviewCount)
		sum.CodeOwners = sum.CodeOwners || reviews.RequireCodeOwnerReviews
		sum.LastPushApproval = sum.LastPushApproval || reviews.RequireLastPushApproval
	}
	for _, check := range c.GetRequiredStatusChecks().GetChecks() {
		require(sum, check.GetContext(), check.GetAppID())
	}
	sum.ResolvedThreads = sum.ResolvedThreads || c.GetRequiredConversationResolution().GetEnabled()
	sum.SignedCommits = sum.SignedCommits || c.GetRequiredSignatures().GetEnabled()
	sum.LinearHistory = sum.LinearHistory || c.GetRequireLinearHistory().GetEnabled()
	if locked {
		sum.Other = append(sum.Other, "lock_branch (in classic protection)")
	}
}
