package queue

import (
	"fmt"

	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/text"
)

// isGated reports whether an item needs a verdict. A revert is Interlock's own commit, which nobody proposed.
func (s Settings) isGated(item *Item) bool { return s.Policy.Proposals.Required && item.Reverts == "" }

// needsVerdict reports whether a change has an item that its proposal's record must be kept for.
func (s State) needsVerdict(change string) bool {
	item := s.itemNamed(change)
	return item.isWanted() && s.isGated(item)
}

// lacksPass reports whether policy requires a verdict that a revision does not have.
func (s State) lacksPass(change string, revision repo.CommitID) bool {
	verdict, judged := s.Proposals.verdictOn(change, revision)
	return s.Policy.Proposals.Required && (!judged || !verdict.admits())
}

// verdictRefusal says why an item may not be in line as its proposal's checks stand.
func (s State) verdictRefusal(item *Item) (Why, bool) {
	change := item.Change
	if !s.isGated(item) || !s.lacksPass(change.Name, change.Revision) || s.glassNote(item.ID) != nil {
		return Why{}, false
	}
	verdict, judged := s.Proposals.verdictOn(change.Name, change.Revision)
	if !judged || s.Proposals.Named(change.Name).isAsking() {
		return Why{NotReady, "the proposal checks have not finished on its head"}, true
	}
	return Why{NotReady, fmt.Sprintf("%s; push a fix, or run them again with: interlock queue retry %s %s",
		verdict.Clause(s.Remote.Target), s.Name, text.ShellWord(change.Name))}, true
}

// openProposalFor gives a record to a queued branch that needs one. A pull request gets its own from the forge.
func (d *decision) openProposalFor(item *Item) {
	if d.isGated(item) && d.Proposals.Named(item.Change.Name) == nil {
		d.proposeQueued(item)
	}
}

func (d *decision) proposeQueued(item *Item) {
	if _, isPull := d.PullRequestOf(item); !isPull {
		d.propose(ProposalFacts{Change: item.Change.Name, Ref: item.Change.Ref, Head: item.Change.Revision, Ready: true, Trusted: true})
	}
}

// seekPass is for an item that has just been asked for. If its checks have not passed, they get another run.
func (d *decision) seekPass(item *Item) {
	if !d.isGated(item) || d.isSubmitting(item.ID) {
		return
	}
	d.proposeQueued(item)
	if record := d.Proposals.Named(item.Change.Name); record != nil && record.Head == item.Change.Revision && d.lacksPass(record.Change, record.Head) {
		d.askAfresh(record)
	}
	d.restate(d.Item(item.ID))
}

func (d *decision) restateChange(change string) {
	if item := d.itemNamed(change); item != nil {
		d.restate(item)
	}
}

// restateGated lets in the items that a change of policy has stopped asking a verdict of. Each Observe takes
// more of those for which there was no room.
func (d *decision) restateGated() {
	for _, item := range d.Items.All() {
		if item.State == ItemBlocked && item.Reason == NotReady && d.hasRoom() {
			d.restate(d.Item(item.ID))
		}
	}
}

// awaitsVerdict reports whether an item waits for proposal checks that are under way.
func (s State) awaitsVerdict() bool {
	if !s.Policy.Proposals.Required {
		return false
	}
	for record := range s.Proposals.listed(s.Proposals.Lanes) {
		if s.needsVerdict(record.Change) && s.checksProposal(record.Change) {
			return true
		}
	}
	return false
}
