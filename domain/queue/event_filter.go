package queue

import "github.com/interlock-mq/interlock/domain/fault"

// CheckFilter refuses to narrow events to one queue, unless its name is empty, when some of them are never a queue's.
func CheckFilter(name string, on []string) error {
	for _, pattern := range on {
		if name != "" && !Events.Has(pattern) {
			return fault.New(fault.InvalidArgument, "%s names events that belong to no queue, so the queue %s would have none", pattern, name).
				Try("leave the queue out, or those events")
		}
	}
	return nil
}
