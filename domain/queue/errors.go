package queue

import (
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/text"
)

// NoSuchQueue is the error for a name that no queue has.
func NoSuchQueue(name string) error {
	return fault.New(fault.NotFound, "there is no queue named %q", text.Clip(name, 80)).Try("interlock queue list")
}
