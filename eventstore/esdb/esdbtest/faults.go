package esdbtest

import (
	"math/rand/v2"
	"slices"
	"sync"
)

// Fault is one way for a call to go wrong.
type Fault string

// Faults that a client can get past by trying again. Misbehave draws from these.
const (
	// The append is stored, and then reported as timed out, as unavailable, never, or without its position.
	CommitThenAbort       Fault = "commit then abort"
	CommitThenUnavailable Fault = "commit then unavailable"
	CommitThenSilence     Fault = "commit then silence"
	CommitWithoutPosition Fault = "commit without position"
	// RefuseAppend ends the call before reading it, which can cost the client the status.
	RefuseAppend Fault = "refuse append"
	// RedirectAppend and RedirectRead answer with not-leader trailers.
	RedirectAppend Fault = "redirect append"
	RedirectRead   Fault = "redirect read"
	// RedirectNowhere answers a read or subscription with not-leader and no address.
	RedirectNowhere Fault = "redirect nowhere"
	// StallRead never answers a read or subscription.
	StallRead Fault = "stall read"
	// CutRead fails a read halfway through its events.
	CutRead Fault = "cut read"
	// CutSubscription fails a subscription between two events of one append, and EndSubscription ends it there with no error.
	CutSubscription Fault = "cut subscription"
	EndSubscription Fault = "end subscription"
)

// Faults of a server that is not quite the one the client expects. Only Inject causes these.
const (
	// PrereleaseVersion gives a new connection a version with a suffix.
	PrereleaseVersion Fault = "prerelease version"
	// OmitCreated leaves the time out of a read's events.
	OmitCreated Fault = "omit created"
	// OmitPositions leaves the positions out of a read's events, as servers before 22.6 do.
	OmitPositions Fault = "omit positions"
	// StrayMessage starts a read with a message that is not an event.
	StrayMessage Fault = "stray message"
)

// PassingFaults lists what Misbehave draws from unless it is told otherwise.
func PassingFaults() []Fault {
	return []Fault{
		CommitThenAbort, CommitThenUnavailable, CommitThenSilence, CommitWithoutPosition, RefuseAppend,
		RedirectAppend, RedirectRead, RedirectNowhere, StallRead, CutRead, CutSubscription, EndSubscription,
	}
}

// Inject makes each fault strike once, at its next chance.
func (s *Server) Inject(next ...Fault) {
	s.faults.mutex.Lock()
	defer s.faults.mutex.Unlock()
	s.faults.queued = append(s.faults.queued, next...)
}

// Misbehave makes each of the given faults, or else of PassingFaults, strike at a share of its chances, until Calm.
// The silent ones last until the client gives up, which defaultDeadline in the URL can hasten.
func (s *Server) Misbehave(seed uint64, share float64, among ...Fault) {
	if len(among) == 0 {
		among = PassingFaults()
	}
	s.faults.mutex.Lock()
	defer s.faults.mutex.Unlock()
	s.faults.random, s.faults.share, s.faults.drawn = rand.New(rand.NewPCG(seed, 0)), share, among
}

// Calm ends Misbehave and drops faults that have not struck.
func (s *Server) Calm() {
	s.faults.mutex.Lock()
	defer s.faults.mutex.Unlock()
	s.faults.queued, s.faults.drawn = nil, nil
}

// Struck counts the times that a fault has happened, so a test can tell that it tested something.
func (s *Server) Struck(fault Fault) int {
	s.faults.mutex.Lock()
	defer s.faults.mutex.Unlock()
	return s.faults.struck[fault]
}

type faults struct {
	mutex  sync.Mutex
	queued []Fault
	drawn  []Fault
	share  float64
	random *rand.Rand
	struck map[Fault]int
}

// strikes is called at each chance for a fault.
func (f *faults) strikes(fault Fault) bool {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if index := slices.Index(f.queued, fault); index >= 0 {
		f.queued = slices.Delete(f.queued, index, index+1)
	} else if !slices.Contains(f.drawn, fault) || f.random.Float64() >= f.share {
		return false
	}
	if f.struck == nil {
		f.struck = map[Fault]int{}
	}
	f.struck[fault]++
	return true
}
