package queue

import (
	"fmt"
	"slices"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/keyed"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/text"
)

// MaxConflictsListed bounds the files that a conflict names.
const MaxConflictsListed = 100

// RecordBuild reports what git made of a plan, as Follow gives it. It is dropped if the queue no longer permits the plan.
type RecordBuild struct {
	Plan  Plan
	Build repo.Build
	// Alone is what also stops the step that Build stopped at, when it is put on the target by itself.
	Alone *repo.Obstacle
	// Missing says which commit, of the step after Build's, neither the mirror nor the remote has.
	Missing string
	// IncidentID is used if the build is corrupt.
	IncidentID string
}

func (c RecordBuild) decide(d *decision) error {
	if !d.Permits(c.Plan) || d.setAsideUnfit(c.Plan.Items) {
		return nil
	}
	if c.Plan.Purpose == TargetTest {
		d.start(Blueprint{Base: d.Alarm.Commit, Steps: []Step{}, Commit: d.Alarm.Commit}, c.Plan, []string{d.Alarm.Check}, nil)
		return nil
	}
	made := len(c.Build.Steps)
	switch stopped := min(made, len(c.Plan.Items)-1); {
	case c.Missing != "":
		d.block(d.Item(c.Plan.Items[stopped]), Why{CommitMissing, clip(c.Missing)})
		return nil
	case c.Build.Obstacle != nil:
		c.meet(d, stopped)
		return nil
	case made != len(c.Plan.Items):
		return fault.New(fault.Internal, "a build of %d changes has %d steps and no obstacle", len(c.Plan.Items), made)
	}
	if !policy.Gates(d.Policy.Required(c.Build.Paths)) && !d.Policy.AllowNoChecks && d.BrokenGlass == nil {
		if last := d.Item(c.Plan.Items[made-1]); made == 1 {
			d.block(last, noCheckApplies)
		} else {
			d.separate(last, c.Plan.Items[made-2], Why{EvidenceIncomplete, "no check applies to it together with the changes ahead"})
		}
		return nil
	}
	required, sampled := d.requiredChecks(c.Plan.Items, c.Build.Paths)
	d.start(d.blueprint(c.Plan, c.Build), c.Plan, checkNames(required), sampled)
	return nil
}

// setAsideUnfit deals with those items that must not be built, and reports whether there were any.
func (d *decision) setAsideUnfit(items []ItemID) (found bool) {
	twins := map[repo.CommitID]ItemID{}
	for _, id := range items {
		d.restate(d.Item(id))
		item := d.Item(id)
		if !item.State.IsInLine() {
			found = true
		} else if _, landed := d.Landed.Get(item.Change.Revision); landed {
			// Git cannot tell that a revision which was squashed or rebased under another name has landed.
			d.cancel(item, d.nothingToLand())
			found = true
		} else if twin, seen := twins[item.Change.Revision]; seen {
			d.separate(item, twin, Why{AlreadyInTarget, "a change ahead of it has the same revision"})
			found = true
		}
		twins[item.Change.Revision] = id
	}
	return found
}

func (s State) blueprint(plan Plan, build repo.Build) Blueprint {
	last := build.Steps[len(build.Steps)-1]
	blueprint := Blueprint{Base: plan.Recipe.Base, Commit: last.Commit, Tree: last.Tree, PathCount: len(build.Paths)}
	for i, recipe := range plan.Recipe.Steps {
		blueprint.Steps = append(blueprint.Steps, Step{plan.Items[i], recipe.Change, recipe.Revision, recipe.Strategy, build.Steps[i].Commit})
	}
	for _, candidate := range s.Candidates {
		steps := candidate.Remaining()
		if n := len(steps); n > blueprint.Inherited && n < len(blueprint.Steps) && slices.Equal(steps, blueprint.Steps[:n]) {
			blueprint.Parent, blueprint.ParentAttempt, blueprint.Inherited = candidate.ID, candidate.Attempt, n
		}
	}
	return blueprint
}

func (d *decision) start(blueprint Blueprint, plan Plan, checks, sampled []string) {
	blueprint.PolicyDigest, blueprint.Purpose, blueprint.Rationale = d.PolicyDigest, plan.Purpose, plan.Rationale
	blueprint.ID, blueprint.Attempt = blueprint.digest(d.ID), d.AttemptCount+1
	blueprint.Branch = branchName(d.Name, blueprint.ID, blueprint.Attempt)
	built := CandidateBuilt{Blueprint: blueprint, Checks: checks, Sampled: sampled}
	if plan.Purpose != TargetTest && !d.Policy.IsNative() {
		built.Permit = d.permitName(blueprint)
	}
	d.emit(built)
}

// meet deals with the item that could not be built. No CI has been spent on it. What stops it only on top of other
// changes is not its fault unless those land.
func (c RecordBuild) meet(d *decision, stopped int) {
	item, obstacle := d.Item(c.Plan.Items[stopped]), *c.Build.Obstacle
	strategy := item.strategyUnder(d.Policy)
	if obstacle.Kind != repo.Corrupt && c.Alone != nil {
		obstacle = *c.Alone
	} else if obstacle.Kind != repo.Corrupt && stopped > 0 {
		why, _ := d.explainObstacle(obstacle, strategy, "a change ahead of it")
		if obstacle.Kind == repo.NothingToLand {
			why.Detail = "the changes ahead of it already have all that it changes"
		}
		d.separate(item, c.Plan.Items[stopped-1], why)
		return
	}
	why, conflicts := d.explainObstacle(obstacle, strategy, d.Remote.Target)
	switch obstacle.Kind {
	case repo.NothingToLand:
		d.cancel(item, why)
	case repo.Corrupt:
		d.block(item, why)
		d.openIncident(IncidentOpened{Incident: c.IncidentID, Kind: CandidateCorrupt, Detail: item.Change.Name + ": " + why.Detail})
	default:
		d.withdraw(item, why)
		d.emit(ItemWasBlocked{Subject: item.subject(), Why: why, Conflicts: conflicts})
	}
}

func (d *decision) separate(item *Item, behind ItemID, why Why) {
	d.withdraw(item, why)
	d.emit(ItemSeparated{item.subject(), why, behind})
}

func (s State) nothingToLand() Why {
	return Why{AlreadyInTarget, s.Remote.Target + " already has all that it changes"}
}

func (s State) explainObstacle(obstacle repo.Obstacle, strategy repo.Strategy, onto string) (why Why, conflicts []string) {
	switch obstacle.Kind {
	case repo.Conflict:
		for _, path := range obstacle.Paths[:min(len(obstacle.Paths), MaxConflictsListed)] {
			conflicts = append(conflicts, text.Clip(path, 500))
		}
		if len(conflicts) == 0 {
			return Why{Conflict, clip(obstacle.Detail)}, nil
		}
		return Why{Conflict, clip(fmt.Sprintf("it conflicts with %s in %s", onto, text.List(obstacle.Paths, 10)))}, conflicts
	case repo.NothingToLand:
		return s.nothingToLand(), nil
	case repo.Corrupt:
		return Why{IncidentRaised, clip("its candidate was refused, because it disagrees with a separate merge: " + obstacle.Detail)}, nil
	default:
		return Why{StrategyUnsuitable, clip(fmt.Sprintf("the strategy %s cannot land it: %s", policy.Spell(strategy), obstacle.Detail))}, nil
	}
}

// RecordPublication reports the remote's answer to a candidate's Publication.
type RecordPublication struct {
	Candidate   CandidateID
	Publication repo.Publication
	Published   repo.Published
}

func (c RecordPublication) decide(d *decision) error {
	candidate := d.Candidate(c.Candidate)
	if candidate == nil || candidate.Published || candidate.Publication() != c.Publication {
		return nil
	}
	if c.Published.Refusal != "" {
		d.refuse(candidate, Why{PushRefused, clip(fmt.Sprintf("the remote refused the branch %s: %s", c.Publication.Branch, c.Published.Refusal))})
		return nil
	}
	published := CandidatePublished{Candidate: candidate.ID, Attempt: candidate.Attempt, Branch: c.Publication.Branch}
	if c.Published.Permitted {
		published.Permit = candidate.Permit
	}
	d.emit(published)
	return nil
}

// DiscardCandidate gives up a candidate whose commit is nowhere to be found, so that it is built again.
type DiscardCandidate struct {
	Candidate CandidateID
	Attempt   int
}

func (c DiscardCandidate) decide(d *decision) error {
	d.invalidate(func(candidate *Candidate) bool { return candidate.ID == c.Candidate && candidate.Attempt == c.Attempt },
		Why{CommitMissing, "its commit is in neither the mirror nor the remote"})
	return nil
}

// RecordRemoval reports that leftover refs were deleted, apart from those that the remote kept.
type RecordRemoval struct {
	Leftovers []Leftover
	Kept      []string
}

func (c RecordRemoval) decide(d *decision) error {
	removed := BranchesRemoved{Kept: slices.Sorted(slices.Values(c.Kept))}
	for _, leftover := range c.Leftovers {
		if _, found := d.Leftovers.Get(keyed.Ordinal(int64(leftover.Attempt))); found {
			removed.Attempts = append(removed.Attempts, leftover.Attempt)
		}
	}
	if len(removed.Attempts) > 0 {
		d.emit(removed)
	}
	return nil
}
