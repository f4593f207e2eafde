package queue

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/repo"
)

// OnForge reports whether the queue's changes are pull requests.
func (s Settings) OnForge() bool { return s.Remote.Forge != "" }

// ForgeKind is empty for a plain remote.
func (s Settings) ForgeKind() forge.Kind { return forge.Kind(s.Remote.Forge) }

// CheckForge refuses a policy that cannot work with a remote, or under its protection, which may be nil.
func CheckForge(p policy.Policy, remote repo.Remote, rules *forge.Protection) error {
	checks := slices.Concat(p.Checks, p.PostMerge.Checks)
	hooked := slices.ContainsFunc(checks, func(check policy.Check) bool { return check.StartHook != nil || check.CancelHook != nil })
	switch {
	case remote.Forge == "" && (p.IsNative() || hooked):
		return fault.New(fault.FailedPrecondition, "provider-native and hooks need a queue on a forge, and this one is on a plain git remote")
	case remote.Forge != "" && slices.ContainsFunc(checks, func(check policy.Check) bool { return check.External && check.Name == forge.StatusName }):
		return fault.New(fault.InvalidArgument, "the check %s is the queue's own status, which it would wait for in vain", forge.StatusName).Try("remove it from the policy")
	case rules == nil:
		return nil
	}
	if flaws := forge.Unenforceable(*rules, p); len(flaws) > 0 {
		return fault.New(fault.FailedPrecondition, "%s", flaws[0].Detail).Try("%s", flaws[0].Hint)
	}
	return nil
}

// enforced is the protection that a new policy must be able to enforce: none, if the present one already cannot.
func (s Settings) enforced() *forge.Protection {
	if s.Protection == nil || len(forge.Unenforceable(*s.Protection, s.Policy)) > 0 {
		return nil
	}
	return s.Protection
}

// CheckUnreviewed refuses to let just anyone land a revert, which on a forge is the one change with no review.
func (s Settings) CheckUnreviewed(caller access.Caller) error {
	if s.OnForge() && (s.Policy.IsNative() || !caller.CanOn(access.ManagePriority, s.Name)) {
		return fault.New(fault.PermissionDenied, "a revert has no pull request, so on a forge it takes an operator, and a strategy other than provider-native").
			Try("revert it in a pull request, and queue that")
	}
	return nil
}

// ObserveProtection reports the target's protection as the forge has it now.
type ObserveProtection struct{ Protection forge.Protection }

func (c ObserveProtection) decide(d *decision) error {
	if d.Archived || d.Protection != nil && sameJSON(*d.Protection, c.Protection) {
		return nil
	}
	var drift []string
	if d.Protection != nil {
		drift = forge.Drift(*d.Protection, c.Protection, d.Policy)
	}
	if len(drift) == 0 {
		d.emit(ProtectionObserved(c))
		return nil
	}
	d.emit(ProtectionDrifted{c.Protection, drift})
	if d.Policy.PullRequests.OnDrift == policy.FreezeOnDrift && d.Operation.State != OperationFrozen {
		d.emit(Frozen{d.nextSwitch(clip("the protection of " + d.Remote.Target + " has drifted: " + strings.Join(drift, "; ")))})
	}
	return nil
}

// sameJSON does not tell an empty list from none, which a stored event would not either.
func sameJSON(a, b forge.Protection) bool {
	first, _ := json.Marshal(a)
	second, _ := json.Marshal(b)
	return bytes.Equal(first, second)
}

// NoteForgeTrouble records why the forge's API cannot be worked with, or with an empty Detail that it can again.
type NoteForgeTrouble struct{ Detail string }

func (c NoteForgeTrouble) decide(d *decision) error {
	switch {
	case c.Detail != "" && d.ForgeTrouble == nil && d.OnForge():
		d.emit(ForgeFailed{clip(c.Detail)})
	case c.Detail == "" && d.ForgeTrouble != nil:
		d.emit(ForgeRecovered{})
	}
	return nil
}

// hearing is since when outside CI's results could be heard. While the forge is failing, they cannot.
func (s Settings) hearing(listening, now time.Time) time.Time {
	if s.ForgeTrouble != nil {
		return now
	}
	return maxTime(listening, s.ForgeRecoveredAt)
}

// NativeMerge is what to ask of the forge for the open submission, if that is under PROVIDER_NATIVE.
func (s State) NativeMerge() (forge.Merge, bool) {
	step := s.Candidate(s.Submission.Candidate).Remaining()[0]
	number, _ := forge.Number(step.Change, "")
	return forge.Merge{Number: number, Head: step.Revision, Strategy: s.Policy.PullRequests.NativeMethod}, step.Strategy == repo.ProviderNative
}

// awaitsForge reports whether the forge must yet be told of an ending, or must free a slot for the line to move.
func (s State) awaitsForge() bool {
	return s.Unconcluded.Len() > 0 || len(s.StaleRuns) > 0 && s.Line.Len() > 0
}

func (s Summary) forgeNotices() (notices []string) {
	if s.ForgeTrouble != nil {
		notices = append(notices, sentence("the forge is failing, and is being retried; nobody loses their place: %s", s.ForgeTrouble.Text))
	}
	if s.Protection == nil || s.Archived {
		return notices
	}
	if openings := s.Protection.Openings(s.Policy); len(openings) > 0 && !s.Policy.IsNative() {
		notices = append(notices, sentence("the protection of %s needs mending, since %s; run: interlock queue doctor %s --fix", s.Remote.Target, strings.Join(openings, ", "), s.Name))
	}
	for _, flaw := range forge.Unenforceable(*s.Protection, s.Policy) {
		notices = append(notices, sentence("nothing lands while %s; %s", flaw.Detail, flaw.Hint))
	}
	return notices
}
