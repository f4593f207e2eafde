package work

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/text"
)

// Lane is a class of checks. A runner takes from one only while those before it are empty.
type Lane string

// The lanes.
const (
	// TargetLane is candidates, and after them post-merge validation.
	TargetLane Lane = "TARGET"
	// ReadyLane is proposals that are marked ready.
	ReadyLane Lane = "READY"
	// OtherLane is all else.
	OtherLane Lane = "OTHER"
)

// Urgency orders requests, most urgent first. It is finer than their lanes.
type Urgency int

// The urgencies.
const (
	ForHotfix Urgency = iota
	ForCandidate
	ForPostMerge
	ForReadyProposal
	ForOther
)

// Lane is the lane of requests with this urgency.
func (u Urgency) Lane() Lane {
	switch {
	case u <= ForPostMerge:
		return TargetLane
	case u == ForReadyProposal:
		return ReadyLane
	}
	return OtherLane
}

// Request is a check that waits for a runner.
type Request struct {
	Tenant, Queue string
	Urgency       Urgency
	Check         string
	Labels        []string
	Commit        repo.CommitID
	// Subject says in a few words what is checked.
	Subject string
	Since   time.Time
}

// Turns remembers in which order tenants were last served, so that they share runners evenly. The zero value is ready.
type Turns struct {
	served map[string]int
	count  int
}

// Served notes that a tenant has had a turn.
func (t *Turns) Served(tenant string) {
	if t.served == nil {
		t.served = map[string]int{}
	}
	t.count++
	t.served[tenant] = t.count
}

// Compare orders requests as runners take them: by lane, then the tenant whose turn it is, then by urgency and age.
func (t *Turns) Compare(a, b Request) int {
	if a.Urgency.Lane() != b.Urgency.Lane() {
		return cmp.Compare(a.Urgency, b.Urgency)
	}
	return cmp.Or(
		cmp.Compare(t.served[a.Tenant], t.served[b.Tenant]), cmp.Compare(a.Urgency, b.Urgency), a.Since.Compare(b.Since), cmp.Compare(a.Queue, b.Queue),
	)
}

// MaxLabels bounds those of a runner, and those that a check asks for.
const MaxLabels = 20

var labelSyntax = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._:=/-]{0,62}$`)

// CheckLabels refuses what cannot be a set of labels.
func CheckLabels(labels []string) error {
	if len(labels) > MaxLabels {
		return fault.New(fault.InvalidArgument, "there are %d labels, and the limit is %d", len(labels), MaxLabels)
	}
	for _, label := range labels {
		if !labelSyntax.MatchString(label) {
			return fault.New(fault.InvalidArgument, "%q cannot be a label", text.Clip(label, 80)).
				Try("use up to 63 letters, digits and . _ - : = /, such as gpu or os=linux")
		}
	}
	return nil
}

// Suits reports whether a runner with labels has every one that is wanted.
func Suits(labels, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(label string) bool { return !slices.Contains(labels, label) })
}
