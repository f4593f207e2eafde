package policy

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/text"
)

const (
	timeoutDefault      = Duration(time.Hour)
	startTimeoutDefault = Duration(10 * time.Minute)
)

// Amendment is a policy as a request gives it: a file, single settings, or settings on top of a file.
type Amendment struct {
	// File, unless nil, replaces the whole policy.
	File     *string
	Mode     Mode
	Strategy repo.Strategy
	Slots    *int
	// AllowBreakGlass, unless nil, turns break-glass on or off.
	AllowBreakGlass *bool
	// Checks are added, or take the place of the check of the same name and keep its other settings.
	Checks []Check
	// RemoveChecks names checks to drop.
	RemoveChecks []string
	// Quarantine and Unquarantine name checks to put into quarantine, and to take out of it.
	Quarantine, Unquarantine []string
	// PostMergeChecks and RemovePostMergeChecks do the same for the checks of the target itself.
	PostMergeChecks       []Check
	RemovePostMergeChecks []string
}

// Amend returns the valid policy that results. An external check with no producer gets the amendment's author,
// so that it is never open to everyone.
func (p Policy) Amend(amendment Amendment, author string) (Policy, error) {
	if amendment.File != nil {
		var err error
		if p, err = parse(*amendment.File); err != nil {
			return Policy{}, err
		}
	}
	p.Mode, p.Strategy = cmp.Or(amendment.Mode, p.Mode), cmp.Or(amendment.Strategy, p.Strategy)
	p.AllowBreakGlass = *cmp.Or(amendment.AllowBreakGlass, &p.AllowBreakGlass)
	p.settleStrategies()
	if amendment.Slots != nil {
		p.Slots = *amendment.Slots
	}
	if err := cmp.Or(checkNamesUnique(amendment.Checks), checkNamesUnique(amendment.PostMergeChecks)); err != nil {
		return Policy{}, err
	}
	p.Checks = amendChecks(p.Checks, amendment.RemoveChecks, amendment.Checks, author)
	p.PostMerge.Checks = nilIfEmpty(amendChecks(p.PostMerge.Checks, amendment.RemovePostMergeChecks, amendment.PostMergeChecks, author))
	p.Proposals.Checks = nilIfEmpty(amendChecks(p.Proposals.Checks, nil, nil, author))
	for _, name := range slices.Concat(amendment.Quarantine, amendment.Unquarantine) {
		i := slices.IndexFunc(p.Checks, func(check Check) bool { return check.Name == name })
		if i < 0 {
			return Policy{}, invalid("the policy has no check %q", text.Clip(name, MaxCheckNameBytes))
		}
		p.Checks[i].Quarantined = !slices.Contains(amendment.Unquarantine, name)
	}
	return p, p.validate()
}

func amendChecks(checks []Check, removed []string, added []Check, author string) []Check {
	checks = slices.DeleteFunc(append([]Check{}, checks...), func(check Check) bool { return slices.Contains(removed, check.Name) })
	for _, check := range added {
		checks = withCheck(checks, check)
	}
	for i := range checks {
		checks[i].complete(author)
	}
	return checks
}

func withCheck(checks []Check, check Check) []Check {
	i := slices.IndexFunc(checks, func(existing Check) bool { return existing.Name == check.Name })
	switch {
	case i < 0:
		return append(checks, check)
	case checks[i].External == check.External:
		checks[i].Command, checks[i].Producer = check.Command, cmp.Or(check.Producer, checks[i].Producer)
	default:
		check.Paths, check.Timeout, check.Quarantined = checks[i].Paths, checks[i].Timeout, checks[i].Quarantined
		checks[i] = check
	}
	return checks
}

func (c *Check) complete(author string) {
	c.Command = strings.TrimSpace(c.Command)
	c.Paths, c.Labels = nilIfEmpty(c.Paths), slices.Compact(slices.Sorted(slices.Values(c.Labels)))
	c.Timeout = cmp.Or(c.Timeout, timeoutDefault)
	if c.External {
		c.Producer, c.StartTimeout = cmp.Or(c.Producer, author), cmp.Or(c.StartTimeout, startTimeoutDefault)
	}
}
