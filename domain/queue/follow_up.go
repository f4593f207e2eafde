package queue

import "encoding/json"

// A decision is stored whole or not at all, in an append of at most 1 MiB. Consequences that grow with the queue
// therefore stop at followUpBytes, and later decisions draw the rest. Only what is safe to leave undone is put off:
// an item with a dependency is never built, whatever its state says.
const (
	followUpBytes = 256 << 10
	metadataBytes = 500
)

func encodedSize(value any) int {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic("an event could not be encoded: " + err.Error())
	}
	return len(encoded)
}

func (d *decision) hasRoom() bool { return d.size < followUpBytes }

// followUp retires, blocks and unblocks items until none changes. Dependencies have no cycles, so each pass settles
// at least one more level of every stack.
func (d *decision) followUp() {
	for before := -1; before != len(d.events); {
		before = len(d.events)
		for d.SetAside.Len() > MaxSetAside && d.hasRoom() {
			_, oldest, _ := d.SetAside.First()
			d.emit(ItemRetired{d.Item(oldest).subject()})
		}
		for _, id := range d.Deferred.All() {
			if item := d.Item(id); d.lacksRoomFor(item, 1) || !d.hasRoom() {
				break
			}
			d.restate(d.Item(id))
		}
		for _, id := range d.Dependents.All() {
			if !d.hasRoom() {
				return
			}
			d.followSuccessors(d.Item(id))
			d.restate(d.Item(id))
		}
	}
}

// Settled reports whether every consequence of the last decision has been drawn. Until then, each Observe draws more.
func (s State) Settled() bool {
	trial := decision{State: s, size: followUpBytes - 1}
	trial.followUp()
	return len(trial.events) == 0
}
