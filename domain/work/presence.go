package work

import (
	"slices"
	"time"
)

// Presence is a runner that is connected.
type Presence struct {
	Profile
	// Tenant is empty for a server's own runner, which serves all.
	Tenant string `json:"tenant,omitempty"`
	Actor  string `json:"actor"`
	// Queues, unless nil, are the only ones that it serves.
	Queues []string  `json:"queues"`
	Since  time.Time `json:"since"`
	// Busy counts the checks that it runs.
	Busy int `json:"busy"`
}

// Serves reports whether the runner takes a queue's checks, labels aside.
func (p Presence) Serves(queue string) bool {
	return p.Queues == nil || slices.Contains(p.Queues, queue)
}
