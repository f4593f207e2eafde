package queue

import (
	"cmp"
	"slices"
	"strings"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/text"
)

// Override is a check that someone has waived for an item.
type Override struct {
	Check string `json:"check"`
	Note
}

func (i *Item) override(check string) *Note {
	if at := slices.IndexFunc(i.Overrides, func(o Override) bool { return o.Check == check }); at >= 0 {
		return &i.Overrides[at].Note
	}
	return nil
}

// OverrideCheck waives a check for one revision, and puts the item back in line if its checks had ejected it.
type OverrideCheck struct {
	Item   ItemID
	Check  string
	Reason string
}

func (c OverrideCheck) decide(d *decision) error {
	item, err := d.liveItem(c.Item)
	if err := cmp.Or(checkReason(c.Reason), err); err != nil {
		return err
	}
	switch names := checkNames(d.Policy.Checks); {
	case strings.TrimSpace(c.Reason) == "":
		return fault.New(fault.InvalidArgument, "overriding a check needs a reason").Try("say why with --reason")
	case !slices.Contains(names, c.Check):
		return fault.New(fault.NotFound, "the queue %s has no check %q", d.Name, text.Clip(c.Check, 100)).Try("its checks are: %s", strings.Join(names, ", "))
	case item.override(c.Check) != nil:
		return nil
	case d.isSubmitting(item.ID):
		return fault.New(fault.FailedPrecondition, "%s has passed and is already being landed", item.Change.Name)
	case item.State == ItemStale:
		return fault.New(fault.FailedPrecondition, "an override is for one revision, and %s", item.Detail).
			Try("first run: interlock queue add %s %s", d.Name, text.ShellWord(item.Change.Name))
	}
	if beneath := d.abandonedBeneath(item); beneath != nil {
		return fault.New(fault.FailedPrecondition, "%s contains %s, which left the queue without landing, and the override would cover that too", item.Change.Name, beneath.Change).
			Try("queue %s again; or, to land both as one change, first run: interlock queue retry %s %s", beneath.Change, d.Name, text.ShellWord(item.Change.Name))
	}
	d.invalidate(func(c *Candidate) bool { return c.carries(item.ID) && len(c.Remaining()) > 1 },
		Why{Replanned, "a check was overridden for " + item.Change.Name + ", which therefore goes alone"})
	d.emit(CheckWasOverridden{item.subject(), c.Check, c.Reason})
	if item.EjectedAt.IsZero() {
		return nil
	}
	return d.admit(Applicant{Change: item.Change}, Entry{})
}

func (e CheckWasOverridden) fold(f *folding) {
	note := f.note(e.Reason)
	f.changeItem(e.Item, func(item *Item) {
		item.Overrides, item.TriedAsFix = append(slices.Clip(item.Overrides), Override{e.Check, *note}), 0
		if item.State == ItemFailed && !item.Refunded {
			f.refund(item)
		}
	})
	f.learn(f.Knowledge.Left(f.Item(e.Item).plannerID()))
	if candidate := f.findCandidate(func(c *Candidate) bool { return c.carries(e.Item) }); candidate != nil {
		f.changeCandidate(candidate.ID, func(c *Candidate) {
			if i := c.evidenceIndex(e.Check); i >= 0 && !c.Evidence[i].IsGreen() {
				c.Evidence[i].waive(note, f.At)
			}
		})
	}
}
