package queue

import "time"

// Took is how long one of a finished candidate's checks kept CI busy. It is false for one that never began.
func (c *Candidate) Took(e Evidence) (time.Duration, bool) {
	began := e.began(c.PublishedAt)
	if began.IsZero() || e.Status == CheckNeverStarted || e.FinishedAt.Before(began) {
		return 0, false
	}
	return e.FinishedAt.Sub(began), true
}

// Wasted reports whether a finished candidate's run was cut short, or its result thrown away. One that failed has
// told the queue something, and one that passed before it was carried had made its changes safe to land.
func (c *Candidate) Wasted() bool {
	return c.State == CandidateStale || c.State == CandidateCarried && c.PassedAt.IsZero()
}

// WasTurnedAway reports whether the item is blocked until someone mends it, and not merely held or waiting.
func (i *Item) WasTurnedAway() bool { return i.State == ItemBlocked && !i.resumesByItself() }
