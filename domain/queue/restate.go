package queue

// restate moves an item into or out of the line, to agree with its hold, its dependencies and the policy.
func (d *decision) restate(item *Item) {
	if d.isSubmitting(item.ID) || !item.isWanted() {
		return
	}
	d.openProposalFor(item)
	why, refused := d.forgeRefusal(item)
	if !refused {
		why, refused = d.verdictRefusal(item)
	}
	if !refused {
		why, refused = d.dependencyRefusal(item)
	}
	if item.Hold != nil {
		why, refused = Why{ManualHold, withReason("held by "+item.Hold.Actor, item.Hold.Text)}, true
	} else if !refused {
		why, refused = d.strategyRefusal(item)
	}
	if !refused && item.State == ItemBlocked && d.lacksRoomFor(item, 1) {
		why, refused = lineIsFull, true
	}
	switch {
	case refused && (item.State != ItemBlocked || why != item.Why):
		d.block(item, why)
	case !refused && item.State == ItemBlocked:
		d.emit(ItemUnblocked{item.subject()})
	}
}

var lineIsFull = Why{QueueFull, "the line is as long as limits.waiting allows"}

// lacksRoomFor reports whether the line would be too long with so many more items. An emergency always gets in, and so
// does what may be the fix of a red target.
func (s State) lacksRoomFor(item *Item, more int) bool {
	return s.Line.Len()+more > s.Policy.Limits.Waiting && item.Priority != Emergency && !s.isRed()
}
