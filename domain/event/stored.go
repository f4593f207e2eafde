package event

import "time"

// Restore is Decode for a whole event.
func (c Catalog) Restore(name string, schemaVersion int, data []byte, actor string, at time.Time) (Event, error) {
	payload, err := c.Decode(name, schemaVersion, data)
	return Event{Stamp{actor, at}, payload}, err
}
