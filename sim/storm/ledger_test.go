package storm

import (
	"fmt"
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/queue"
)

// rule is a promise that a checker holds the queue to.
type rule string

const (
	exact            rule = "only tested commits land"
	wanted           rule = "only what is wanted lands, in the order asked for"
	stopsHold        rule = "pauses and freeze windows hold"
	withinSlots      rule = "slots"
	withinCandidates rule = "limits.candidates"
	withinDepth      rule = "limits.depth"
	withinBatch      rule = "limits.batch_size"
	withinWaiting    rule = "limits.waiting"
	riskAlone        rule = "a high risk goes alone"
	withinOvertakes  rule = "max_overtakes"
	noStarving       rule = "nobody is passed over for ever"
	justEjections    rule = "no good change is ejected without cause"
	neverIdle        rule = "the queue never idles with work to do"
	boundedRuns      rule = "runs are bounded"
	ends             rule = "the queue comes to rest"
	rightEnd         rule = "good changes land, and bad ones are ejected"
	repeatable       rule = "the same log gives the same plan"
	noRefusal        rule = "nothing sound is refused"
)

type breach struct {
	rule   rule
	at     time.Time
	detail string
}

func (b *breach) String() string {
	return fmt.Sprintf("broke %q at %s: %s", b.rule, b.at.Format("02 15:04:05"), b.detail)
}

// breaks keeps the first breach, since the rest follow from it.
func (s *storm) breaks(broken rule, format string, args ...any) {
	if s.broken == nil {
		s.broken = &breach{broken, s.now, fmt.Sprintf(format, args...)}
	}
}

// ledger is the checkers' own account, kept from events.
type ledger struct {
	broken *breach
	// entries are every item, and line those that are on their way, in the order in which they joined.
	entries map[queue.ItemID]*entry
	line    []*entry
	// joined are those that entered the line in the decision being watched.
	joined []*entry
	// trials are every candidate, and open those that have not ended.
	trials map[queue.CandidateID]*trial
	open   []*trial
	// red is true while the queue says that the target fails by itself, as it last did at failedAt.
	red      bool
	failedAt time.Time
	// submitted is the policy under which the open submission passed its point of no return.
	submitted rules
	// upsets counts the admissions and faults, each of which may cost runs.
	upsets, runs, runsAllowed, upsetsAllowedFor int
}

type entry struct {
	*revision
	// asked is when it was last queued, and entered when it last got a place in line.
	asked, entered time.Time
	// tried is true once it has been in a candidate since then, or was found not to fit in one.
	tried bool
	// overtakers are the higher priorities that were tried first, and passedOver counts the landings of later changes.
	overtakers map[*entry]bool
	passedOver int
	// lineLength is what its joining made of it.
	lineLength int
}

type trial struct {
	commit *commit
	bare   bool
	// awaited are the checks that have not passed.
	awaited []string
}

func newLedger() ledger {
	return ledger{entries: map[queue.ItemID]*entry{}, trials: map[queue.CandidateID]*trial{}}
}

func (s *storm) watch(payload event.Payload) {
	s.watchItems(payload)
	switch e := payload.(type) {
	case queue.CandidateBuilt:
		built := &trial{commit: s.git.commits[e.Commit], bare: len(e.Steps) == 0, awaited: slices.Clone(e.Checks)}
		s.checkLimits(built, s.git.commits[e.Base])
		s.checkRuns(built)
		s.checkOvertaking(e.Steps)
		s.trials[e.ID], s.open = built, append(s.open, built)
	case queue.CheckFinished:
		if t := s.trials[e.Candidate]; e.Status == queue.CheckPassed {
			t.awaited = slices.DeleteFunc(t.awaited, func(check string) bool { return check == e.Check })
		}
	case queue.CandidateRejected:
		s.close(func(t *trial) bool { return t == s.trials[e.Candidate] })
	case queue.CandidatesInvalidated:
		for _, id := range e.Candidates {
			s.close(func(t *trial) bool { return t == s.trials[id] })
		}
	case queue.SubmissionWasPrepared:
		s.submitted = s.rules
		s.checkIntent(e.Intent)
		s.checkStarvation(e.Items)
	case queue.SubmissionWasVerified:
		s.close(func(t *trial) bool { return t.commit.id == e.Commit })
	case queue.TargetWasFailed:
		s.red, s.failedAt = true, s.now
	case queue.TargetCleared:
		s.red = false
		s.close(func(t *trial) bool { return t.bare })
	}
}

func (s *storm) close(ended func(*trial) bool) { s.open = slices.DeleteFunc(s.open, ended) }

func (s *storm) watchItems(payload event.Payload) {
	switch e := payload.(type) {
	case queue.ItemAdmitted:
		s.admit(e.Item, e.Entry)
	case queue.ItemRequeued:
		s.leave(e.Item)
		s.admit(e.Item, e.Entry)
	case queue.ItemUnblocked:
		s.join(s.entries[e.Item])
	case queue.ItemSeparated:
		s.entries[e.Item].tried = true
	case queue.ItemWasFailed:
		s.eject(e.Item, e.Candidate, e.Reason)
	case queue.ItemWasBlocked:
		if e.Candidate != "" || e.Reason == queue.Conflict {
			s.eject(e.Item, e.Candidate, e.Reason)
		} else if e.Reason == queue.PushRefused {
			s.breaks(justEjections, "%s is blocked as refused, and the remote refuses nothing: %s", s.entries[e.Item], e.Detail)
		}
		s.leave(e.Item)
	case queue.ItemOutdated:
		s.leave(e.Item)
	case queue.ItemWasCancelled:
		s.leave(e.Item)
	case queue.ItemWasCompleted:
		s.leave(e.Item)
	}
}

func (s *storm) admit(id queue.ItemID, admitted queue.Entry) {
	r := s.git.revisions[admitted.Revision]
	s.entries[id] = &entry{revision: r, asked: s.now}
	s.upsets++
	s.join(s.entries[id])
}

func (s *storm) join(e *entry) {
	e.entered, e.tried, e.overtakers, e.passedOver, e.lineLength = s.now, false, map[*entry]bool{}, 0, len(s.line)+1
	s.line, s.joined = append(s.line, e), append(s.joined, e)
}

func (s *storm) leave(id queue.ItemID) {
	s.line = slices.DeleteFunc(s.line, func(e *entry) bool { return e == s.entries[id] })
}

func (s *storm) eject(id queue.ItemID, candidate queue.CandidateID, reason queue.Reason) {
	e := s.entries[id]
	s.checkEjection(e, s.trials[candidate], reason)
	e.ejected = true
	s.leave(id)
	if reason != queue.Conflict {
		s.answerEjection(e.revision)
	}
}

func (s *storm) watchDecision() {
	s.checkWaiting()
	s.joined = nil
}
