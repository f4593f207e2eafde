package forge

import "time"

// Writes are the times of the last hour's writes to a forge, oldest first.
type Writes []time.Time

// Of GitHub's 500 writes an hour, half are kept for outcomes, and the last for what is more than words, such as
// cancelling a run. To go over would have it refuse reads too, and nothing would land.
const (
	dispensableWritesPerHour = 250
	feedbackWritesPerHour    = 450
)

// With notes a write.
func (w Writes) With(now time.Time) Writes { return append(w.within(now), now) }

func (w Writes) within(now time.Time) Writes {
	for len(w) > 0 && now.Sub(w[0]) > time.Hour {
		w = w[1:]
	}
	return w
}

// Afford reports whether there are writes to spare for feedback.
func (w Writes) Afford(kind Kind, dispensable bool, now time.Time) bool {
	spent := len(w.within(now))
	return kind != GitHub || spent < dispensableWritesPerHour || !dispensable && spent < feedbackWritesPerHour
}
