package github

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/repo"
)

// definition is a ruleset as it is written.
type definition struct {
	Name        string        `json:"name"`
	Target      string        `json:"target"`
	Enforcement string        `json:"enforcement"`
	Bypass      []bypassActor `json:"bypass_actors"`
	// Conditions and Rules are saved and restored without being understood.
	Conditions json.RawMessage `json:"conditions"`
	Rules      json.RawMessage `json:"rules"`
}

// ownRulesets are two, since whoever bypasses a ruleset bypasses all its rules, and the queue must not rewrite history either.
func ownRulesets(branch string, self identity) []definition {
	ref, _ := json.Marshal(repo.BranchRef(branch)) // A string always can be.
	conditions := fmt.Appendf(nil, `{"ref_name":{"include":[%s],"exclude":[]}}`, ref)
	return []definition{
		{"Interlock: keep the history of " + branch, "branch", "active", []bypassActor{}, conditions, []byte(`[{"type":"non_fast_forward"},{"type":"deletion"}]`)},
		{"Interlock: only the queue updates " + branch, "branch", "active", []bypassActor{self.bypass()}, conditions, []byte(`[{"type":"update"}]`)},
	}
}

// settings are what Protect may change.
type settings struct {
	// Own has those of ownRulesets that exist.
	Own []definition `json:"ownRulesets"`
	// Bypass has the bypass lists of other rulesets, by id.
	Bypass map[int64][]bypassActor `json:"rulesetBypass"`
	// Bypassers and Pushers are lists in classic protection.
	Bypassers *people `json:"classicBypassers,omitempty"`
	Pushers   *people `json:"classicPushers,omitempty"`
}

// toMend returns the lists that the credential must be added to, as they are now.
func (g guards) toMend(branch string) settings {
	lists := settings{Bypass: map[int64][]bypassActor{}}
	for _, set := range g.rulesets {
		own := slices.ContainsFunc(ownRulesets(branch, g.self), func(own definition) bool { return own.Name == set.Name })
		if set.hinders() && !set.exempts(g.self) && set.SourceType == "Repository" && set.Bypass != nil && !own {
			lists.Bypass[set.ID] = set.Bypass
		}
	}
	if !g.classic.bypassers().admits(g.self) {
		lists.Bypassers = g.classic.bypassers()
	}
	if g.self.app != nil && !g.classic.pushers().admits(g.self) {
		lists.Pushers = g.classic.pushers()
	}
	return lists
}

// obstacle says what would keep the queue out even after Protect, which would then have shut out everyone.
func (g guards) obstacle() string {
	for _, set := range g.rulesets {
		switch {
		case !set.stopsPushes() || set.exempts(g.self):
		case set.SourceType != "Repository":
			return fmt.Sprintf("the ruleset %q is not the repository's own; have its owner add %s to its bypass list", set.Name, g.self.name)
		case set.Bypass == nil:
			return fmt.Sprintf("changing the ruleset %q takes an admin, or the permission Administration: write", set.Name)
		}
	}
	if g.classic.GetLockBranch().GetEnabled() {
		return "classic protection locks the branch"
	}
	return ""
}

// Protect implements scm.Forge. It lets the queue in before it shuts others out.
func (f *Forge) Protect(ctx context.Context, branch string) error {
	action := "protect " + branch
	g, err := f.guards(ctx, branch)
	if err != nil {
		return err
	}
	if obstacle := g.obstacle(); obstacle != "" {
		return forge.Failure(forge.GitHub, action, http.StatusConflict, obstacle)
	}
	lists := g.toMend(branch)
	for id, actors := range lists.Bypass {
		lists.Bypass[id] = append(slices.DeleteFunc(actors, g.self.is), g.self.bypass())
	}
	for _, list := range []*people{lists.Bypassers, lists.Pushers} {
		if list != nil {
			*list.like(g.self) = append(*list.like(g.self), g.self.name)
		}
	}
	if err := f.writeLists(ctx, action, branch, lists); err != nil {
		return err
	}
	own := ownRulesets(branch, g.self)
	if err := f.writeOwn(ctx, action, branch, own); err != nil {
		return err
	}
	// GitHub has been known to accept a bypass list, and drop the users from it.
	if now, err := f.Protection(ctx, branch); err != nil || now.WeMayPush {
		return err
	}
	return cmp.Or(f.writeOwn(ctx, action, branch, own[:1]),
		forge.Failure(forge.GitHub, action, http.StatusConflict, "it does not let "+g.self.name+" bypass a ruleset, so others have not been shut out; use an App"))
}

// SaveSettings implements scm.Forge.
func (f *Forge) SaveSettings(ctx context.Context, branch string) (json.RawMessage, error) {
	action := "save the settings of " + branch
	g, err := f.guards(ctx, branch)
	if err != nil {
		return nil, err
	}
	saved := g.toMend(branch)
	ids, err := f.ownRulesetIDs(ctx, action, branch)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(ids)) {
		var own definition
		if _, err := f.call(ctx, http.MethodGet, rulesetPath(ids[name]), nil, &own); err != nil {
			return nil, failure(action, err)
		}
		saved.Own = append(saved.Own, own)
	}
	return json.Marshal(saved)
}

// RestoreSettings implements scm.Forge. It lets others in before it shuts the queue out.
func (f *Forge) RestoreSettings(ctx context.Context, branch string, saved json.RawMessage) error {
	action := "restore the settings of " + branch
	var old settings
	if err := json.Unmarshal(saved, &old); err != nil || old.Bypass == nil {
		return fault.New(fault.InvalidArgument, "these are not settings that were saved from GitHub")
	}
	if err := f.writeOwn(ctx, action, branch, old.Own); err != nil {
		return err
	}
	return f.writeLists(ctx, action, branch, old)
}

// ownRulesetIDs finds them by name, also when they have been switched off or pointed elsewhere.
func (f *Forge) ownRulesetIDs(ctx context.Context, action, branch string) (map[string]int64, error) {
	all, err := whole(action, pages[ruleset](ctx, f, "/rulesets"))
	ids := map[string]int64{}
	for _, own := range ownRulesets(branch, identity{}) {
		if i := slices.IndexFunc(all, func(set *ruleset) bool { return set.Name == own.Name && set.SourceType == "Repository" }); i >= 0 {
			ids[own.Name] = all[i].ID
		}
	}
	return ids, err
}

// writeOwn leaves exactly the wanted ones of ownRulesets.
func (f *Forge) writeOwn(ctx context.Context, action, branch string, wanted []definition) error {
	ids, err := f.ownRulesetIDs(ctx, action, branch)
	if err != nil {
		return err
	}
	for _, own := range wanted {
		method, path := http.MethodPost, "/rulesets"
		if id, exists := ids[own.Name]; exists {
			method, path = http.MethodPut, rulesetPath(id)
		}
		if _, err := f.call(ctx, method, path, own, nil); err != nil {
			return failure(action, err)
		}
		delete(ids, own.Name)
	}
	for _, id := range ids {
		if _, err := f.call(ctx, http.MethodDelete, rulesetPath(id), nil, nil); err != nil {
			return failure(action, err)
		}
	}
	return nil
}

// writeLists passes over a rule that has been removed since its list was read.
func (f *Forge) writeLists(ctx context.Context, action, branch string, lists settings) error {
	for id, actors := range lists.Bypass {
		_, err := f.call(ctx, http.MethodPut, rulesetPath(id), map[string][]bypassActor{"bypass_actors": actors}, nil)
		if err = forge.UnlessMissing(failure(action, err)); err != nil {
			return err
		}
	}
	now, err := f.classicProtection(ctx, branch)
	path := "/branches/" + url.PathEscape(branch) + "/protection"
	if reviews := now.GetRequiredPullRequestReviews(); reviews != nil && lists.Bypassers != nil {
		// GitHub does not promise to keep what is left out.
		_, err = f.call(ctx, http.MethodPatch, path+"/required_pull_request_reviews", struct {
			Bypassers        *people `json:"bypass_pull_request_allowances"`
			Approvals        int     `json:"required_approving_review_count"`
			DismissStale     bool    `json:"dismiss_stale_reviews"`
			CodeOwners       bool    `json:"require_code_owner_reviews"`
			LastPushApproval bool    `json:"require_last_push_approval"`
		}{lists.Bypassers, reviews.RequiredApprovingReviewCount, reviews.DismissStaleReviews, reviews.RequireCodeOwnerReviews, reviews.RequireLastPushApproval}, nil)
	}
	if err == nil && now.GetRestrictions() != nil && lists.Pushers != nil {
		_, err = f.call(ctx, http.MethodPut, path+"/restrictions/apps", map[string][]string{"apps": lists.Pushers.Apps}, nil)
	}
	return failure(action, err)
}
