package main

import (
	"fmt"
	"time"
)

// progressSpacing keeps progress readable in a log file as well as on a terminal.
const progressSpacing = 2 * time.Second

// counter tells how many events a long task has got through.
type counter struct {
	*app
	task     string
	lastSaid time.Time
}

// count speaks when the task is a new one, and otherwise only now and then. A total of 0 is unknown.
func (c *counter) count(task string, events, total int64) {
	if task == c.task && time.Since(c.lastSaid) < progressSpacing {
		return
	}
	c.task, c.lastSaid = task, time.Now()
	c.out.Say("%s: %s", task, eventsOf(events, total))
}

func eventsOf(events, total int64) string {
	if total == 0 {
		return fmt.Sprintf("%d events", events)
	}
	return fmt.Sprintf("%d of %d events", events, total)
}
