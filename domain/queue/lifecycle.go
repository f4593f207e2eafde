package queue

import (
	"cmp"
	"fmt"
	"reflect"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/text"
)

// Create makes a queue. Repeating it with the same definition changes nothing.
type Create struct {
	Definition Created
	// Protection is the target's on a forge, if it has been read.
	Protection *forge.Protection
}

func (c Create) decide(d *decision) error {
	wanted := c.Definition
	if err := cmp.Or(text.CheckName("queue", wanted.Name), CheckVerifiedBranch(wanted.Policy, wanted.Remote.Target), CheckForge(wanted.Policy, wanted.Remote, nil)); err != nil {
		return err
	}
	if !d.Exists() {
		d.emit(wanted)
		if c.Protection != nil {
			d.emit(ProtectionObserved{*c.Protection})
		}
		return nil
	}
	same := d.Repository == wanted.Repository && d.Remote.Target == wanted.Remote.Target &&
		d.Remote.Credential == wanted.Remote.Credential && d.Remote.Forge == wanted.Remote.Forge && reflect.DeepEqual(d.Policy, wanted.Policy)
	switch {
	case d.Archived:
		return fault.New(fault.AlreadyExists, "the name %s belongs to an archived queue, whose history is kept", d.Name).Try("choose another name")
	case !same:
		return fault.New(fault.AlreadyExists, "there is already a queue %s, for %s of %s, with other settings", d.Name, d.Remote.Target, d.Remote.URL).
			Try("choose another name, or change it with: interlock queue policy set %s", d.Name)
	}
	return nil
}

// Archive ends a queue that has nothing in line, and frees its target for another.
type Archive struct{ Reason string }

func (c Archive) decide(d *decision) error {
	if err := checkReason(c.Reason); err != nil || d.Archived {
		return err
	}
	if waiting := d.Items.Len() - d.SetAside.Len(); waiting > 0 {
		return fault.New(fault.FailedPrecondition, "the queue %s still has %s to land", d.Name, text.Count(waiting, "item")).
			Try("drain it and wait, or remove them")
	}
	if err := d.requireNoIncident(); err != nil {
		return err
	}
	if d.Alarm != nil {
		d.clearTarget(false, "the queue was archived")
	}
	for _, validation := range d.PostMerge.Open {
		d.emit(ValidationWasCancelled{validation.subject(), "the queue was archived"})
	}
	d.emit(Archived(c))
	return nil
}

// ChangeCredential names the secret that signs in to the remote, or none.
type ChangeCredential struct{ Credential string }

func (c ChangeCredential) decide(d *decision) error {
	if err := d.requireUnarchived(); err != nil {
		return err
	}
	if c.Credential == "" && d.OnForge() {
		return fault.New(fault.FailedPrecondition, "a queue on a forge cannot do without a credential")
	}
	if c.Credential != d.Remote.Credential {
		d.emit(CredentialChanged(c))
	}
	return nil
}

// ChangePolicy amends the policy. Candidates go stale only if the change bears on mergeability.
type ChangePolicy struct {
	Amendment policy.Amendment
	Reason    string
	// ExpectedVersion, unless nil, is the version that the caller saw.
	ExpectedVersion *int
}

func (c ChangePolicy) decide(d *decision) error {
	if err := cmp.Or(d.requireUnarchived(), checkReason(c.Reason)); err != nil {
		return err
	}
	amended, err := d.Policy.Amend(c.Amendment, d.Actor)
	if err := cmp.Or(err, CheckVerifiedBranch(amended, d.Remote.Target), CheckForge(amended, d.Remote, d.enforced())); err != nil {
		return err
	}
	unchanged := reflect.DeepEqual(amended, d.Policy)
	if err := checkVersion("policy", c.ExpectedVersion, d.PolicyVersion, unchanged); err != nil || unchanged {
		return err
	}
	if d.Alarm != nil && amended.Digest() != d.PolicyDigest {
		d.clearTarget(false, "the checks have changed")
	}
	d.emit(PolicyAmended{d.PolicyVersion + 1, amended, amended.Digest(), c.Reason})
	d.invalidateOutdatedCandidates()
	for _, id := range d.Line.All() {
		if !d.hasRoom() {
			// RecordBuild blocks the rest as their turns come.
			break
		}
		d.restate(d.Item(id))
	}
	d.restateGated()
	return nil
}

// checkVersion lets a request through that expects the present version, or that was the one to make it.
func checkVersion(what string, expected *int, actual int, alreadySo bool) error {
	if expected == nil || *expected == actual || alreadySo && *expected == actual-1 {
		return nil
	}
	return fault.New(fault.Aborted, "the %s is at version %d, not %d: someone changed it meanwhile", what, actual, *expected).
		Try("look at it again, and repeat the request if it is still wanted")
}

func (s State) strategyRefusal(item *Item) (Why, bool) {
	strategy := item.strategyUnder(s.Policy)
	if s.Policy.Allows(strategy) {
		return Why{}, false
	}
	return Why{PolicyChanged, fmt.Sprintf("the policy no longer allows the strategy %s", policy.Spell(strategy))}, true
}

// CheckUnneeded refuses the deletion of a tenant's secret that the queue could not do without.
func (s State) CheckUnneeded(tenant, secret string) error {
	switch {
	case s.Tenant != tenant || s.Archived:
	case s.Policy.UsesSecret(secret):
		return fault.New(fault.FailedPrecondition, "the policy of the queue %s names the secret %s", s.Name, secret)
	case s.Remote.Credential == secret:
		return fault.New(fault.FailedPrecondition, "the queue %s signs in with the secret %s", s.Name, secret).
			Try("give it another first, with: interlock queue credential %s SECRET", s.Name)
	}
	return nil
}
