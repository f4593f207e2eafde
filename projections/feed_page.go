package projections

import (
	"cmp"
	"context"
)

// Bounds on one page of events: how many are looked at, and the size of those that match.
const (
	maxEventsScanned  = 50_000
	maxEventPageBytes = 8 << 20
)

// EventPage is the events of a stretch of the log that match a filter. It may be short, or empty, before the end.
type EventPage struct {
	Events []*Event
	// End is the last event that was looked at, or nil if there was none.
	End  *Position
	More bool
}

// Page reads up to size events beyond a cursor.
func (f *Feed) Page(ctx context.Context, filter EventFilter, cursor Position, size int, newestFirst bool) (page EventPage, _ error) {
	if err := cmp.Or(f.CheckFilter(ctx, filter), f.CheckCursor(ctx, cursor)); err != nil {
		return page, err
	}
	read := f.Past
	if newestFirst {
		read = f.Latest
	}
	scanned, bytes := 0, 0
	for e, err := range read(ctx, filter, cursor) {
		if err != nil {
			return EventPage{}, err
		}
		matches := filter.Matches(e)
		if page.More = scanned == maxEventsScanned || matches && (len(page.Events) == size || bytes > maxEventPageBytes); page.More {
			break
		}
		if scanned++; matches {
			page.Events, bytes = append(page.Events, e), bytes+e.Size()
		}
		page.End = new(e.Position)
	}
	return page, nil
}
