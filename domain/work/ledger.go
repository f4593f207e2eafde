package work

import (
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
)

// MaxDeliveries bounds how often one job is handed to a runner.
const MaxDeliveries = 5

// Ledger is the state of a stream that runners take work from: a queue's, or a repository's.
type Ledger interface {
	// Requests yields what waits, the first to be taken first.
	Requests() iter.Seq[Request]
	// Job describes what a lease was granted for, while that is held.
	Job(lease string) (Job, bool)
	Holds() []Hold
}

// Hold is a claim that stands.
type Hold struct {
	Lease string
	// Holder is the actor that claimed it.
	Holder string
	Since  time.Time
}

// ErrClaimOver is the refusal of anything said under a claim that is over.
var ErrClaimOver = fault.New(fault.FailedPrecondition, "%v", ErrLeaseLost).Because(ErrLeaseLost)

// Check refuses a result that no runner should give.
func (r Result) Check() error {
	if !slices.Contains([]Verdict{Passed, Failed, TimedOut, Errored}, r.Verdict) {
		return fault.New(fault.InvalidArgument, "there is no verdict %q", r.Verdict)
	}
	return nil
}

// Undeliverable words the end of a job that has had its last delivery.
func Undeliverable(deliveries int, last string) string {
	return fmt.Sprintf("none of %d runners finished it; the last time, %s", deliveries, last)
}
