package githubtest

import (
	"encoding/json"
	"net/http"
	"slices"

	"github.com/interlock-mq/interlock/domain/repo"
)

type rule struct {
	Type       string          `json:"type"`
	Parameters json.RawMessage `json:"parameters,omitempty"`
	RulesetID  int64           `json:"ruleset_id,omitempty"`
}

type bypassActor struct {
	ID   int64  `json:"actor_id"`
	Type string `json:"actor_type"`
	Mode string `json:"bypass_mode"`
}

type ruleset struct {
	ID          int64         `json:"id"`
	Name        string        `json:"name"`
	Target      string        `json:"target"`
	SourceType  string        `json:"source_type"`
	Enforcement string        `json:"enforcement"`
	Bypass      []bypassActor `json:"bypass_actors,omitzero"`
	CanBypass   string        `json:"current_user_can_bypass,omitempty"`
	Conditions  struct {
		RefName struct {
			Include []string `json:"include"`
			Exclude []string `json:"exclude"`
		} `json:"ref_name"`
	} `json:"conditions,omitzero"`
	Rules []rule `json:"rules,omitempty"`
}

func (r *ruleset) bypassOf(login string) string {
	kind := map[string]string{"Bot": "Integration", "User": "User"}[user(login).GetType()]
	for _, actor := range r.Bypass {
		if actor.ID == accounts[login].id && actor.Type == kind {
			return map[string]string{"always": "always", "exempt": "exempt", "pull_request": "pull_requests_only"}[actor.Mode]
		}
	}
	return "never"
}

func (s *Site) rulesetsOf(branch string) []*ruleset {
	return where(s.rulesets, func(set *ruleset) bool {
		return set.Enforcement == "active" && slices.Contains(set.Conditions.RefName.Include, repo.BranchRef(branch))
	})
}

// AddRuleset adds an active ruleset for a branch, or replaces the one of that name. Fields is JSON for its other fields.
func (s *Site) AddRuleset(name, branch, fields string) {
	s.t.Helper()
	defer s.lock()()
	set := &ruleset{ID: *s.newID(), Name: name, Target: "branch", SourceType: "Repository", Enforcement: "active", Bypass: []bypassActor{}}
	set.Conditions.RefName.Include, set.Conditions.RefName.Exclude = []string{repo.BranchRef(branch)}, []string{}
	if err := json.Unmarshal([]byte(fields), set); err != nil {
		s.t.Fatal(err)
	}
	s.rulesets = append(where(s.rulesets, func(other *ruleset) bool { return other.Name != name }), set)
}

func (s *Site) listRules(c *call) (int, any) {
	var rules []rule
	for _, set := range s.rulesetsOf(c.PathValue("branch")) {
		for _, rule := range set.Rules {
			rule.RulesetID = set.ID
			rules = append(rules, rule)
		}
	}
	return http.StatusOK, page(c, rules)
}

func (s *Site) listRulesets(c *call) (int, any) {
	return http.StatusOK, each(page(c, s.rulesets), func(set *ruleset) ruleset {
		return ruleset{ID: set.ID, Name: set.Name, Target: set.Target, SourceType: set.SourceType, Enforcement: set.Enforcement}
	})
}

func onRuleset(answer func(*Site, *call, *ruleset) (int, any)) func(*Site, *call) (int, any) {
	return func(s *Site, c *call) (int, any) {
		for _, set := range s.rulesets {
			if set.ID == c.id("ruleset_id") && (set.SourceType == "Repository" || c.Method == http.MethodGet) {
				return answer(s, c, set)
			}
		}
		return notFound()
	}
}

func (s *Site) getRuleset(c *call, set *ruleset) (int, any) {
	shown := *set
	shown.CanBypass = set.bypassOf(c.login)
	if !s.may(c.login, "administration=write") || set.SourceType != "Repository" {
		shown.Bypass = nil
	}
	return http.StatusOK, shown
}

func (s *Site) createRuleset(c *call) (int, any) {
	set := &ruleset{ID: *s.newID(), SourceType: "Repository", Bypass: []bypassActor{}}
	s.decode(c, set)
	if slices.ContainsFunc(s.rulesets, func(other *ruleset) bool { return other.Name == set.Name }) {
		return http.StatusUnprocessableEntity, refusal{"Name must be unique"}
	}
	s.rulesets = append(s.rulesets, set)
	return http.StatusCreated, set
}

func (s *Site) updateRuleset(c *call, set *ruleset) (int, any) {
	s.decode(c, set)
	return s.getRuleset(c, set)
}

func (s *Site) deleteRuleset(_ *call, set *ruleset) (int, any) {
	s.rulesets = where(s.rulesets, func(other *ruleset) bool { return other != set })
	return http.StatusNoContent, nil
}
