package queue

import (
	"slices"

	"github.com/interlock-mq/interlock/domain/enablement"
)

// Coverage is what post-merge validation says of one commit.
type Coverage string

// The values of Coverage.
const (
	// NotCovered: no validation was owed for it.
	NotCovered        Coverage = "NOT_COVERED"
	CoveragePending   Coverage = "PENDING"
	CoverageGreen     Coverage = "GREEN"
	CoverageRed       Coverage = "RED"
	CoveredByLaterRun Coverage = "COVERED_BY_LATER_RUN"
)

// IsVerdict reports whether a validation in this state says anything of its commit.
func (s ValidationState) IsVerdict() bool { return s == Green || s == Red }

// Cover judges a commit by its enablement and its own validations, newest first. later is asked only if those do
// not settle it, for the verdict on its nearest descendant that has one. Cover also returns the deciding validation.
func Cover(state enablement.State, own []*Validation, later func() (*Validation, error)) (Coverage, *Validation, error) {
	if state != enablement.Enabled {
		return NotCovered, nil, nil
	}
	if i := slices.IndexFunc(own, func(v *Validation) bool { return v.State.IsVerdict() }); i >= 0 {
		return Coverage(own[i].State), own[i], nil
	}
	if len(own) > 0 && own[0].State.IsOpen() {
		return CoveragePending, own[0], nil
	}
	covering, err := later()
	if covering == nil {
		return CoveragePending, nil, err
	}
	return CoveredByLaterRun, covering, err
}
