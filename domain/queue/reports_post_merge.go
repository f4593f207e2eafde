package queue

import (
	"slices"
	"strings"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/text"
)

// isPostMerge reports whether the report is meant for a validation: by its branch, or else by its check's name.
func (c Report) isPostMerge(s State) bool {
	named := func(check policy.Check) bool { return check.Name == c.Check }
	return strings.HasPrefix(c.Branch, s.postMergeBranchPrefix()) ||
		!slices.ContainsFunc(s.Policy.Checks, named) && slices.ContainsFunc(s.Policy.PostMerge.Checks, named)
}

// decidePostMerge always needs the branch, since a commit of the target has been on others.
func (c Report) decidePostMerge(d *decision) error {
	if c.Branch == "" {
		return fault.New(fault.FailedPrecondition, "a report of the post-merge check %s must say which run it is from", c.Check).
			Try("pass the branch that the run was started for as --ref; it starts with %s", d.postMergeBranchPrefix())
	}
	for _, v := range []*Validation{d.PostMerge.running(), d.PostMerge.Finished} {
		if v == nil || v.Branch != c.Branch || !abbreviates(c.Commit, v.Commit) {
			continue
		}
		definitions := make([]policy.Check, len(v.Evidence))
		for i, evidence := range v.Evidence {
			definitions[i] = evidence.Definition
		}
		if err := c.authorize(d, definitions); err != nil {
			return err
		}
		evidence := v.Evidence[slices.Index(checkNames(definitions), c.Check)]
		if evidence.Status.IsOpen() {
			return c.record(d, evidence)
		}
		if evidence.Status == c.Status {
			return nil
		}
		return fault.New(fault.FailedPrecondition, "the post-merge check %s of %s has ended as %s, and a result never changes", c.Check, v.Commit.Short(), evidence.Status).
			Try("run it again as a new attempt with: interlock validation rerun %s %s", d.Name, v.Commit.Short())
	}
	return fault.New(fault.FailedPrecondition, "no post-merge run is testing %.10s on %q", c.Commit, text.Clip(c.Branch, 200))
}
