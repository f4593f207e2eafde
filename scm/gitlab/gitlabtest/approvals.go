package gitlabtest

import (
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/forge"
)

// approval names no commit, and outlives a push.
type approval struct {
	User *user     `json:"user"`
	At   time.Time `json:"approved_at,omitzero"`
}

type reviewer struct {
	User  *user  `json:"user"`
	State string `json:"state"`
}

type approvalRule struct {
	Name       string        `json:"name"`
	Type       string        `json:"rule_type"`
	Required   int           `json:"approvals_required"`
	Branches   []*branchRule `json:"protected_branches"`
	ApprovedBy []*user       `json:"approved_by,omitempty"`
	// eligible is empty when any developer is.
	eligible []string
}

// Review approves, requests changes or revokes an approval. In the old edition it moves the clock on by a minute,
// which a reviewer would need to read the change.
func (s *Stage) Review(user string, number int, verdict forge.Verdict) {
	s.change(number, func(mr *mergeRequest) {
		if s.edition.Old {
			s.skew += time.Minute
		}
		s.review(s.user(user), mr, verdict)
	})
}

// ApproveAtOnce approves with no time passing.
func (s *Stage) ApproveAtOnce(user string, number int) {
	s.change(number, func(mr *mergeRequest) { s.review(s.user(user), mr, forge.Approved) })
}

func (s *Stage) review(by *user, mr *mergeRequest, verdict forge.Verdict) {
	mr.approvals = slices.DeleteFunc(mr.approvals, func(a approval) bool { return a.User == by })
	state, said := "unapproved", "unapproved this merge request"
	switch verdict {
	case forge.Approved:
		state, said = "approved", "approved this merge request"
		given := approval{User: by}
		if !s.edition.Old {
			given.At = s.now()
		}
		mr.approvals = append(mr.approvals, given)
	case forge.ChangesRequested:
		state, said = "requested_changes", "requested changes"
	}
	s.note(mr, note{Author: by, System: true, Body: said})
	s.setReviewer(mr, by, state)
}

// RequestReview also clears the state of a reviewer who has given a verdict.
func (s *Stage) RequestReview(_ string, number int, reviewer string) {
	s.change(number, func(mr *mergeRequest) { s.setReviewer(mr, s.user(reviewer), "unreviewed") })
}

func (s *Stage) setReviewer(mr *mergeRequest, who *user, state string) {
	mr.reviewers = append(slices.DeleteFunc(mr.reviewers, func(r *reviewer) bool { return r.User == who }), &reviewer{who, state})
	s.touch(mr)
}

// RequireCodeOwner asks every merge request for the approval of one of these, as a line of CODEOWNERS would.
func (s *Stage) RequireCodeOwner(pattern string, owners ...string) {
	defer s.lock()()
	s.approvalRules = append(s.approvalRules, approvalRule{Name: pattern, Type: codeOwnerRule, Required: 1, eligible: owners})
}

const codeOwnerRule = "code_owner"

func (s *Stage) approvalState(mr *mergeRequest) []approvalRule {
	rules := where(s.approvalRules, func(rule approvalRule) bool { return rule.Branches == nil || rule.Branches[0].covers(mr.Target) })
	for i, rule := range rules {
		for _, given := range mr.approvals {
			if by := given.User; by != mr.Author && by.level >= developer && (rule.eligible == nil || slices.Contains(rule.eligible, by.Username)) {
				rules[i].ApprovedBy = append(rules[i].ApprovedBy, by)
			}
		}
	}
	return rules
}

func (s *Stage) routeApprovals() {
	s.onMergeRequest("GET", "/reviewers", reporter, func(c call, mr *mergeRequest) reply { return page(c, mr.reviewers) })
	s.onMergeRequest("GET", "/approvals", reporter, func(_ call, mr *mergeRequest) reply {
		return ok(struct {
			By []approval `json:"approved_by"`
		}{mr.approvals})
	})
	if s.edition.Free {
		return
	}
	s.inProject("GET", "/approval_rules", reporter, func(c call) reply {
		return page(c, where(s.approvalRules, func(rule approvalRule) bool { return rule.Type != codeOwnerRule }))
	})
	s.onMergeRequest("GET", "/approval_state", reporter, func(_ call, mr *mergeRequest) reply {
		return ok(struct {
			Rules []approvalRule `json:"rules"`
		}{s.approvalState(mr)})
	})
	s.onMergeRequest("GET", "/blocks", reporter, func(c call, mr *mergeRequest) reply {
		type block struct {
			By *mergeRequest `json:"blocking_merge_request"`
		}
		var blocks []block
		for _, blocker := range mr.blockers {
			blocks = append(blocks, block{blocker})
		}
		return page(c, blocks)
	})
}
