package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/text"
	"github.com/interlock-mq/interlock/domain/work"
)

// Limits on a policy.
const (
	MaxFileBytes      = 256 << 10
	MaxChecks         = 100
	MaxCheckNameBytes = 100
	MaxCommandBytes   = 16 << 10
	MaxPathsPerCheck  = 100
	MaxSlots          = 1000
	MaxFailureBudget  = 100
	MaxDuration       = Duration(30 * 24 * time.Hour)
)

func invalid(format string, args ...any) *fault.Error {
	return fault.New(fault.InvalidArgument, format, args...)
}

func (p Policy) validate() error {
	switch {
	case !slices.Contains(Modes(), p.Mode):
		return invalid("there is no mode %s", Spell(p.Mode)).Try("use %s", spellAll(Modes()))
	case !p.Allows(p.Strategy):
		return invalid("the strategy %s is not among allowed_strategies (%s)", Spell(p.Strategy), spellAll(p.AllowedStrategies)).
			Try("set strategy to one of them")
	case len(p.Checks) == 0 && !p.AllowNoChecks:
		return invalid("the queue has no checks, so nothing could be tested").
			Try("add --check NAME=COMMAND or --external-check NAME, or set allow_no_checks in the policy")
	case !Gates(p.Checks) && !p.AllowNoChecks:
		return invalid("every check would be quarantined, so nothing could stop a change").
			Try("leave one out of quarantine, or set allow_no_checks in the policy")
	case len(p.Checks) > MaxChecks:
		return invalid("the policy has %d checks, and the limit is %d", len(p.Checks), MaxChecks)
	}
	size := 0
	for _, check := range p.Checks {
		if err := check.validate(); err != nil {
			return err
		}
	}
	for _, check := range slices.Concat(p.Checks, p.PostMerge.Checks, p.Proposals.Checks) {
		size += len(check.Command) + len(strings.Join(check.Paths, " "))
		for _, hook := range []*Hook{check.StartHook, check.CancelHook} {
			if hook != nil {
				size += len(hook.URL) + len(hook.Body)
			}
		}
	}
	return cmp.Or(
		p.PostMerge.validate(),
		p.Proposals.validate(),
		checkNamesUnique(p.Checks),
		inRange("the size in bytes of all commands and paths", size, 0, MaxFileBytes/2),
		p.validatePlanning(),
		p.validateWindows(),
		p.validatePullRequests(),
		inRange("evidence_max_age", cmp.Or(p.EvidenceMaxAge, MaxDuration), Duration(time.Second), MaxDuration),
		inRange("red_target_interval", p.RedTargetInterval, Duration(time.Second), MaxDuration),
		inRange("failure_budget", p.FailureBudget, 1, MaxFailureBudget),
		inRange("priority_head_start", p.PriorityHeadStart, 0, MaxDuration),
		inRange("branch_grace", p.BranchGrace, 0, MaxDuration),
	)
}

func (c Check) validate() error {
	if err := text.CheckLine("a check's name", c.Name, MaxCheckNameBytes); err != nil {
		return err
	}
	switch {
	case c.Name == "" || c.Name != strings.TrimSpace(c.Name):
		return invalid("the check name %q is empty or has spaces around it", c.Name)
	case c.External && c.Command != "":
		return invalid("the check %q is external and also has a command", c.Name).Try("keep one of the two")
	case !c.External && c.Command == "":
		return invalid("the check %q has no command", c.Name).Try("give it one, or make it external")
	case !c.External && (c.Producer != "" || c.StartTimeout != 0 || c.AcceptSkipped || c.AcceptNeutral):
		return invalid("the check %q has a command, so it cannot have producer, start_timeout, accept_skipped or accept_neutral", c.Name)
	case c.External && len(c.Labels) > 0:
		return invalid("the check %q is external, so no runner takes it, and it cannot have labels", c.Name)
	case len(c.Paths) > MaxPathsPerCheck:
		return invalid("the check %q has %d paths, and the limit is %d", c.Name, len(c.Paths), MaxPathsPerCheck)
	}
	for _, pattern := range c.Paths {
		if err := CheckPattern(fmt.Sprintf("the check %q", c.Name), pattern); err != nil {
			return err
		}
	}
	if c.External {
		err := cmp.Or(text.CheckName("producer", strings.TrimSuffix(c.Producer, "[bot]")), inRange("start_timeout", c.StartTimeout, Duration(time.Second), MaxDuration))
		if err != nil {
			return err
		}
	}
	return cmp.Or(
		work.CheckLabels(c.Labels),
		c.validateHooks(),
		text.CheckProse("the command of "+c.Name, c.Command, MaxCommandBytes),
		inRange("timeout", c.Timeout, Duration(time.Second), MaxDuration),
	)
}

func checkNamesUnique(checks []Check) error {
	seen := map[string]bool{}
	for _, check := range checks {
		if seen[check.Name] {
			return invalid("two checks are named %q", text.Clip(check.Name, MaxCheckNameBytes)).Try("rename one, so that neither can answer for the other")
		}
		seen[check.Name] = true
	}
	return nil
}

func inRange[T cmp.Ordered](key string, value, least, most T) error {
	if value < least || value > most {
		return invalid("%s is %v, and must be from %v to %v", key, value, least, most)
	}
	return nil
}
