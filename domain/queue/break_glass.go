package queue

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/planner"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/text"
)

// BreakGlassInvoked records that someone has asked for one revision to land without the evidence that it lacks, even
// through a pause. An item that was set aside is back in line.
type BreakGlassInvoked struct {
	Subject
	// Target is the branch that it is to land on.
	Target   string        `json:"target"`
	Revision repo.CommitID `json:"revision"`
	// Reason is why, in the actor's words.
	Reason string `json:"reason"`
	// Missing has a clause for each check that had not passed, and each approval that was lacking.
	Missing []string `json:"missing"`
}

// BreakGlassLapsed records that the revision did not land, and needs its evidence again.
type BreakGlassLapsed struct {
	Subject
	Detail string `json:"detail"`
}

func (BreakGlassInvoked) EventName() string { return "break_glass.invoked" }
func (BreakGlassLapsed) EventName() string  { return "break_glass.lapsed" }

// BrokenGlass is a person's word that a revision is to land without its evidence.
type BrokenGlass struct {
	BreakGlassInvoked
	// Actor is who broke the glass.
	Actor string `json:"actor"`
	// At is when.
	At time.Time `json:"at"`
}

// DescribeMissing puts a break-glass's missing evidence in one clause.
func DescribeMissing(missing []string) string {
	if len(missing) == 0 {
		return "no evidence was missing"
	}
	return "missing: " + strings.Join(missing, "; ")
}

func (g BrokenGlass) clause() string {
	return fmt.Sprintf("%s broke the glass: %s (%s)", g.Actor, g.Reason, DescribeMissing(g.Missing))
}

// wasTested keeps the account of a landing from claiming evidence that it did not wait for.
func wasTested(byBreakGlass bool) string {
	if byBreakGlass {
		return "went in by break-glass, without waiting for its evidence,"
	}
	return "was tested"
}

// BreakGlass lands one revision at once, alone on the target's head, whatever its checks and reviews say. It is still
// a candidate like any other: built exactly, pushed under a lease, and read back.
type BreakGlass struct {
	Item   ItemID
	Reason string
}

func (c BreakGlass) decide(d *decision) error {
	item, err := d.liveItem(c.Item)
	if err := cmp.Or(checkReason(c.Reason), err); err != nil {
		return err
	}
	if strings.TrimSpace(c.Reason) == "" {
		return fault.New(fault.InvalidArgument, "breaking the glass needs a reason").Try("say why with --reason")
	}
	if d.glassNote(item.ID) != nil {
		return nil
	}
	if err := d.mayBreakGlass(item); err != nil {
		return err
	}
	missing := d.missingEvidence(item)
	d.invalidate(func(c *Candidate) bool { return c.carries(item.ID) && len(c.Remaining()) > 1 },
		Why{Replanned, "the glass was broken for " + item.Change.Name + ", which therefore goes alone"})
	d.emit(BreakGlassInvoked{item.subject(), d.Remote.Target, item.Change.Revision, c.Reason, missing})
	if d.restate(d.Item(item.ID)); !d.Item(item.ID).State.IsInLine() {
		return fault.New(fault.FailedPrecondition, "%s cannot land, by break-glass either: %s", item.Change.Name, d.Item(item.ID).Detail).
			Try("break-glass waives only checks and reviews")
	}
	return nil
}

func (s State) mayBreakGlass(item *Item) error {
	name := item.Change.Name
	switch beneath := slices.Concat(item.Dependencies, s.stackedOn(item.ID, item.Change)); {
	case !s.Policy.AllowBreakGlass:
		return fault.New(fault.FailedPrecondition, "the policy of %s does not allow break-glass", s.Name).
			Try("an admin can allow it with: interlock queue policy set %s --allow-break-glass", s.Name)
	case s.Operation.State == OperationFrozen:
		return fault.New(fault.FailedPrecondition, "the queue %s is frozen, and nothing lands, by break-glass either", s.Name).
			Try("to let only break-glass through, run: interlock queue pause %s", s.Name)
	case s.BrokenGlass != nil:
		return fault.New(fault.FailedPrecondition, "%s is being landed by break-glass, and only one change can be", s.BrokenGlass.Change).Try("ask again in a moment")
	case s.isSubmitting(item.ID):
		return fault.New(fault.FailedPrecondition, "%s has passed and is already being landed", name)
	case item.State == ItemStale:
		return fault.New(fault.FailedPrecondition, "break-glass is for one revision, and %s", item.Detail).
			Try("first run: interlock queue add %s %s", s.Name, text.ShellWord(name))
	case len(beneath) > 0:
		return fault.New(fault.FailedPrecondition, "%s must land after %s, and break-glass is for one change", name, beneath[0].Change).Try("land that first")
	}
	return nil
}

// maxMissingBytes bounds each clause, since the intent and every report repeat them all.
const maxMissingBytes = 300

func (s State) missingEvidence(item *Item) []string {
	missing := []string{}
	if alone := s.findCandidate(func(c *Candidate) bool { return c.carries(item.ID) && len(c.Remaining()) == 1 }); alone != nil {
		for _, evidence := range alone.Evidence {
			if !evidence.IsGreen() {
				missing = append(missing, "the check "+evidence.Check+" had not finished")
			}
		}
		return append(missing, s.missingOnHead(item)...)
	}
	if !item.EjectedAt.IsZero() {
		missing = append(missing, text.Clip(item.Detail, maxMissingBytes))
	}
	for _, check := range s.Policy.Checks {
		if !check.Quarantined {
			missing = append(missing, "the check "+check.Name+" had not passed for it alone on "+s.Head.Short())
		}
	}
	return append(missing, s.missingOnHead(item)...)
}

// isEvidence tells what break-glass waives of a pull request from what still holds it, such as being a draft.
func isEvidence(blocker forge.Blocker) bool {
	return blocker.Gap == forge.NeedsReview || blocker.Gap == forge.NeedsChecks
}

func (s State) missingOnHead(item *Item) (missing []string) {
	if s.isGated(item) && s.lacksPass(item.Change.Name, item.Change.Revision) {
		missing = append(missing, "its proposal checks had not passed")
	}
	if item.Assessment == nil {
		return missing
	}
	for _, blocker := range item.Assessment.Blockers {
		if isEvidence(blocker) {
			missing = append(missing, text.Clip(blocker.Detail, maxMissingBytes))
		}
	}
	return missing
}

// glassAtLanding adds what its head has come to lack since the glass was broken.
func (s State) glassAtLanding() *BrokenGlass {
	if s.BrokenGlass == nil {
		return nil
	}
	glass := *s.BrokenGlass
	for _, clause := range s.missingOnHead(s.Item(glass.Item)) {
		if !slices.Contains(glass.Missing, clause) {
			glass.Missing = append(slices.Clip(glass.Missing), clause)
		}
	}
	return &glass
}

// glassNote is what waives an item's checks, or nil unless the glass is broken for it.
func (s Settings) glassNote(id ItemID) *Note {
	if glass := s.BrokenGlass; glass != nil && glass.Item == id {
		return &Note{Actor: glass.Actor, Text: "break-glass: " + glass.Reason, At: glass.At}
	}
	return nil
}

func (s Settings) breaksGlass(c *Candidate) bool {
	return len(c.Remaining()) == 1 && s.glassNote(c.Remaining()[0].Item) != nil
}

// planBreakGlass needs no slot, since nothing is tested.
func (s State) planBreakGlass() (Plan, bool) {
	item := s.Item(s.BrokenGlass.Item)
	if item == nil || !item.State.IsInLine() || s.Submission != nil || s.findCandidate(s.breaksGlass) != nil {
		return Plan{}, false
	}
	return s.plan([]ItemID{s.BrokenGlass.Item}, planner.Hotfix, s.BrokenGlass.Actor+" broke the glass for it"), true
}

func (s State) permitsBreakGlass(plan Plan) bool {
	due, found := s.planBreakGlass()
	return found && slices.Equal(plan.Items, due.Items) && plan.PolicyVersion == due.PolicyVersion && plan.Recipe.Base == s.Head &&
		slices.EqualFunc(plan.Recipe.Steps, due.Recipe.Steps, sameStep)
}

// followBrokenGlass ends a break-glass that cannot go through now, so that it never waits to surprise anyone later.
func (d *decision) followBrokenGlass() {
	glass := d.BrokenGlass
	if glass == nil || d.isSubmitting(glass.Item) {
		return
	}
	var detail string
	item := d.Item(glass.Item)
	switch {
	case item == nil:
		detail = "it has left the queue"
	case !item.State.IsInLine():
		detail = item.Detail
	case d.Operation.State == OperationFrozen:
		detail = "the queue was frozen"
	case !d.Policy.AllowBreakGlass:
		detail = "the policy no longer allows break-glass"
	case len(item.Dependencies) > 0:
		detail = "it must now land after " + item.Dependencies[0].Change
	default:
		d.invalidate(func(c *Candidate) bool { return d.breaksGlass(c) && c.Mergeability() != Mergeable },
			Why{Replanned, "a check was started again, and break-glass waits for none"})
		return
	}
	d.invalidate(d.breaksGlass, Why{EvidenceIncomplete, "its break-glass lapsed: " + detail})
	d.emit(BreakGlassLapsed{glass.Subject, detail})
	if item == nil {
		return
	}
	// The glass brought it back in line, and that must not be a further try for a revision that has none left.
	if why, spent := d.budgetRefusal(item.Change); spent && item.State.IsInLine() {
		d.block(d.Item(item.ID), why)
	} else {
		d.restate(d.Item(item.ID))
	}
}

func (e BreakGlassInvoked) fold(f *folding) {
	f.BrokenGlass = &BrokenGlass{e, f.Actor, f.At}
	f.changeItem(e.Item, func(item *Item) {
		if item.Behind = ""; item.State.IsSetAside() {
			item.become(ItemWaiting, Why{})
		}
	})
	f.learn(f.Knowledge.Left(f.Item(e.Item).plannerID()))
	if candidate := f.findCandidate(f.breaksGlass); candidate != nil {
		f.changeCandidate(candidate.ID, func(c *Candidate) {
			for i, evidence := range c.Evidence {
				if !evidence.IsGreen() {
					c.Evidence[i].waive(f.glassNote(e.Item), f.At)
				}
			}
		})
	}
}

func (e BreakGlassLapsed) fold(f *folding) {
	if f.BrokenGlass = nil; f.Item(e.Item) != nil {
		// This puts it in the item's timeline.
		f.changeItem(e.Item, func(*Item) {})
	}
}
