package queue

import (
	"cmp"
	"fmt"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
)

func (s State) liveItem(id ItemID) (*Item, error) {
	if item := s.Item(id); item != nil {
		return item, nil
	}
	for _, landing := range s.Landed.All() {
		if landing.Item == id && id != "" && !landing.Carried {
			return nil, fault.New(fault.FailedPrecondition, "the item %.8s has landed as %s, and cannot be changed", id, landing.As.Short()).
				Try("to undo it, run: interlock queue revert %s %.8s", s.Name, id)
		}
	}
	return nil, fault.New(fault.FailedPrecondition, "the item %.8s has left the queue, and cannot be changed", id).
		Try("see how it ended with: interlock queue explain %s %.8s", s.Name, id)
}

// outdate sets aside an item whose change now points at another revision, or at none.
func (d *decision) outdate(item *Item, now repo.CommitID) {
	why := Why{ProposalUpdated, fmt.Sprintf("%s moved from %s to %s after it was queued", item.Change.Name, item.Change.Revision.Short(), now.Short())}
	if now == "" {
		why.Detail = item.Change.Name + " was deleted after it was queued"
	}
	d.withdraw(item, why)
	d.emit(ItemOutdated{item.subject(), why, now})
}

func (d *decision) cancel(item *Item, why Why) {
	d.withdraw(item, why)
	d.emit(ItemWasCancelled{item.subject(), why})
}

func removal(actor, reason string) Why { return Why{Removed, withReason("removed by "+actor, reason)} }

// Cancel removes an item. While it is being submitted the request is only recorded, and takes effect if it does
// not land. An item that has left the queue is left as it is.
type Cancel struct {
	Item   ItemID
	Reason string
}

func (c Cancel) decide(d *decision) error {
	if err := checkReason(c.Reason); err != nil {
		return err
	}
	switch item := d.Item(c.Item); {
	case item == nil || item.Cancellation != nil:
	case d.isSubmitting(item.ID):
		d.emit(CancellationRequested{item.subject(), c.Reason})
	default:
		if earlier := d.submittedBefore(item.ID, item.Change.Name); earlier != nil && earlier.Cancellation == nil {
			d.emit(CancellationRequested{earlier.subject(), c.Reason})
		}
		d.cancel(item, removal(d.Actor, c.Reason))
	}
	return nil
}

// Hold keeps an item from landing until it is released. It keeps its place, and a new revision inherits the hold.
type Hold struct {
	Item   ItemID
	Reason string
}

func (c Hold) decide(d *decision) error {
	item, err := d.liveItem(c.Item)
	if err := cmp.Or(checkReason(c.Reason), err); err != nil || item.Hold != nil {
		return err
	}
	d.emit(ItemHeld{item.subject(), d.Actor, c.Reason})
	d.restate(d.Item(c.Item))
	return nil
}

// Release lifts a hold.
type Release struct{ Item ItemID }

func (c Release) decide(d *decision) error {
	if item := d.Item(c.Item); item != nil && item.Hold != nil {
		d.emit(ItemReleased{item.subject()})
		d.restate(d.Item(c.Item))
	}
	return nil
}

// Prioritize moves an item in the line. It waives no check, and only an emergency stops a run.
type Prioritize struct {
	Item     ItemID
	Priority Priority
	Reason   string
}

func (c Prioritize) decide(d *decision) error {
	item, err := d.liveItem(c.Item)
	if err := cmp.Or(checkReason(c.Reason), d.checkOptions(cmp.Or(c.Priority, "none"), ""), err); err != nil {
		return err
	}
	if item.Priority != c.Priority {
		d.emit(ItemPrioritized{item.subject(), c.Priority, c.Reason})
	}
	return nil
}
