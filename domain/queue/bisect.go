package queue

import (
	"fmt"
	"slices"

	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/text"
)

// NextBisection returns the breakage whose search needs its next step.
func (s State) NextBisection() (*Breakage, bool) {
	breakage := s.PostMerge.Breakage
	probing := s.PostMerge.find(func(v *Validation) bool { return v.Purpose == ForBisection }) != nil
	return breakage, breakage != nil && breakage.State == Bisecting && !probing && s.takesValidations()
}

// Bisect reports the commits between a breakage's Good and Bad, and has the search take its next step.
type Bisect struct {
	Good, Bad repo.CommitID
	// Between are Bad's first parents down to Good, oldest first, without either.
	Between []repo.CommitID
	// Unreached is true when Good is empty, or not among them.
	Unreached bool
}

func (c Bisect) decide(d *decision) error {
	breakage, due := d.NextBisection()
	if !due || breakage.Good != c.Good || breakage.Bad != c.Bad {
		return nil
	}
	untried := slices.DeleteFunc(slices.Clone(c.Between), func(commit repo.CommitID) bool { return slices.Contains(breakage.Undecided, commit) })
	// A commit inside one change is unfinished work, and may be red for reasons of its own.
	edges := c.landingEdges(d.PostMerge)
	if tested := slices.DeleteFunc(slices.Clone(untried), func(commit repo.CommitID) bool { return !edges[commit] }); len(tested) > 0 {
		untried = tested
	}
	culprit := breakage.Culprit
	// With the landing's base neither among the suspects nor undecided, they all lie inside the landing.
	if over := breakage.Landing.Over; over != "" && !c.Unreached && !slices.Contains(c.Between, over) && !slices.Contains(breakage.Undecided, over) {
		culprit = breakage.Landing.Subject
	}
	span := fmt.Sprintf("the first bad commit is one of the %d after %s, up to %s", len(c.Between)+1, c.Good.Short(), c.Bad.Short())
	switch {
	case c.Unreached:
		d.endSearch(Unresolved, culprit, "there is no green commit among its first parents to search from")
	case len(c.Between) == 0:
		d.endSearch(Found, culprit, c.Bad.Short()+" is the first bad commit")
	case len(untried) == 0:
		d.endSearch(Unresolved, culprit, span+"; the checks gave no answer on those between")
	case breakage.Runs >= d.Policy.PostMerge.BisectRuns:
		d.endSearch(Unresolved, culprit, fmt.Sprintf("%s; the search stopped after %s, which is all that bisect_runs allows", span, text.Count(breakage.Runs, "run")))
	default:
		d.request(untried[len(untried)/2], ForBisection)
	}
	return nil
}

// landingEdges has the commits that items landed as, and those that they landed over.
func (c Bisect) landingEdges(p PostMerge) map[repo.CommitID]bool {
	edges := map[repo.CommitID]bool{}
	for _, commit := range append(slices.Clip(c.Between), c.Bad) {
		if head, landed := p.Heads.Get(commit); landed {
			edges[commit], edges[head.Over] = true, true
		}
	}
	return edges
}

func (d *decision) endSearch(state BreakageState, culprit Subject, detail string) {
	breakage := d.PostMerge.Breakage
	if breakage.State != Bisecting {
		return
	}
	ended := BreakageBisected{State: state, Good: breakage.Good, Bad: breakage.Bad, Culprit: culprit, Detail: detail}
	if ended.Culprit.Item != "" {
		ended.Detail += "; the change " + ended.Culprit.Change + " landed it"
	}
	d.emit(ended)
	if probe := d.PostMerge.find(func(v *Validation) bool { return v.Purpose == ForBisection }); probe != nil {
		d.emit(ValidationWasCancelled{probe.subject(), "the search has ended"})
	}
}

// suspect follows the landing that Bad may be part of, and names its item once Good is what it landed over.
func (b *Breakage) suspect(p PostMerge) {
	if head, landed := p.Heads.Get(b.Bad); landed {
		b.Landing = head
	} else if b.Bad == b.Landing.Over || p.landedOver(b.Bad) {
		b.Landing = LandedHead{}
	}
	if b.Good != "" && b.Landing.Over == b.Good {
		b.Culprit = b.Landing.Subject
	}
}

func (p PostMerge) landedOver(commit repo.CommitID) bool {
	for _, head := range p.Heads.All() {
		if head.Over == commit {
			return true
		}
	}
	return false
}
