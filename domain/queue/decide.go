package queue

import (
	"fmt"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/text"
)

// Command is a request, or a report of what happened in the world.
type Command interface {
	decide(*decision) error
}

// decision folds each event as it is emitted, so that every rule sees the effects of those before it.
type decision struct {
	State
	event.Stamp
	events []event.Payload
	// size estimates the bytes that events will take in the log.
	size int
	// reviewed counts the events that the planner has seen. It is -1 until it is first asked.
	reviewed int
}

// Decide returns the events that a command leads to. With none, there is nothing to do: the command was a repeat,
// or a report that has been overtaken.
func Decide(s State, stamp event.Stamp, command Command) ([]event.Payload, error) {
	d := decision{State: s, Stamp: stamp, reviewed: -1}
	if _, creating := command.(Create); !creating && !s.Exists() {
		return nil, fault.New(fault.NotFound, "there is no such queue")
	}
	if err := command.decide(&d); err != nil {
		return nil, err
	}
	if len(d.events) > 0 {
		d.settle()
	}
	return d.events, nil
}

func (d *decision) emit(payload foldable) {
	d.events = append(d.events, payload)
	d.size += encodedSize(payload) + metadataBytes
	d.State = Fold(d.State, event.Event{Stamp: d.Stamp, Payload: payload})
}

// settle draws the consequences of what was just decided, so that no command has to remember them.
func (d *decision) settle() {
	d.followSchedule()
	d.invalidateOutdatedCandidates()
	d.followBrokenGlass()
	d.judgeCandidates()
	d.judgeValidation()
	d.judgeProposals()
	d.requestOwed()
	// An ejection blocks its dependents and makes room in the line, which may change the plan again.
	for before := -1; before != len(d.events); {
		d.followUp()
		d.followBrokenGlass()
		before = len(d.events)
		d.review()
		d.makeRoomForHotfix()
		d.replanHeldEmergency()
	}
}

func (d *decision) invalidateOutdatedCandidates() {
	d.invalidate(func(c *Candidate) bool { return c.Purpose != TargetTest && c.Over() != d.Head }, d.bypassed(d.Head))
	d.invalidate(func(c *Candidate) bool { return c.PolicyDigest != d.PolicyDigest },
		Why{PolicyChanged, fmt.Sprintf("the policy changed to version %d", d.PolicyVersion)})
}

func (s Settings) bypassed(to repo.CommitID) Why {
	return Why{TargetChanged, fmt.Sprintf("%s was moved to %s outside the queue", s.Remote.Target, to.Short())}
}

// invalidate ends the matching candidates in one event. The one being submitted is past recall, and is looked at
// again when its submission resolves.
func (d *decision) invalidate(matches func(*Candidate) bool, why Why) {
	var stale []CandidateID
	for _, candidate := range d.Candidates {
		if candidate.State != CandidateSubmitting && matches(candidate) {
			stale = append(stale, candidate.ID)
		}
	}
	if len(stale) > 0 {
		d.emit(CandidatesInvalidated{stale, why})
	}
}

// withdraw takes an item out of every candidate, before it leaves the line.
func (d *decision) withdraw(item *Item, why Why) {
	d.invalidate(func(c *Candidate) bool { return c.carries(item.ID) }, why)
}

func (d *decision) block(item *Item, why Why) {
	d.withdraw(item, why)
	d.emit(ItemWasBlocked{Subject: item.subject(), Why: why})
}

// maxDetailBytes bounds what git, a remote or a runner may add to an event.
const maxDetailBytes = 2000

func clip(outside string) string { return text.Clip(outside, maxDetailBytes) }

func checkReason(reason string) error {
	return text.CheckProse("the reason", reason, text.MaxReasonBytes)
}

// withReason appends a person's reason to a sentence, if they gave one.
func withReason(sentence, reason string) string {
	if reason == "" {
		return sentence
	}
	return sentence + ": " + reason
}

func (s Settings) requireUnarchived() error {
	if s.Archived {
		return fault.New(fault.FailedPrecondition, "the queue %s is archived", s.Name).Try("create another with: interlock queue create")
	}
	return nil
}
