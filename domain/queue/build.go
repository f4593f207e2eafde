package queue

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/keyed"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/text"
)

// MaxConflictsListed bounds the files that a conflict names.
const MaxConflictsListed = 100

// RecordBuild reports what git made of a plan. It is dropped if the queue would no longer plan the same.
type RecordBuild struct {
	Plan  Plan
	Build repo.Build
	// Missing, instead of Build, says which commit neither the mirror nor the remote has.
	Missing string
	// IncidentID is used if the build is corrupt.
	IncidentID string
}

func (c RecordBuild) decide(d *decision) error {
	if due, found := d.NextBuild(); !found || !reflect.DeepEqual(due, c.Plan) {
		return nil
	}
	item := d.Item(c.Plan.Items[min(len(c.Build.Steps), len(c.Plan.Items)-1)])
	if why, refused := d.strategyRefusal(item); refused {
		d.block(item, why)
		return nil
	}
	// Git cannot tell that a revision which was squashed or rebased under another name has landed.
	if _, landed := d.Landed.Get(item.Change.Revision); landed {
		d.cancel(item, d.nothingToLand())
		return nil
	}
	if c.Missing != "" {
		d.block(item, Why{CommitMissing, clip(c.Missing)})
		return nil
	}
	if obstacle := c.Build.Obstacle; obstacle != nil {
		d.meet(*obstacle, item, c.IncidentID)
		return nil
	}
	if len(c.Build.Steps) != len(c.Plan.Items) {
		return fault.New(fault.Internal, "a build of %d changes has %d steps and no obstacle", len(c.Plan.Items), len(c.Build.Steps))
	}
	required := d.Policy.Required(c.Build.Paths)
	if len(required) == 0 && !d.Policy.AllowNoChecks {
		d.block(item, noCheckApplies)
		return nil
	}
	blueprint := d.blueprint(c.Plan, c.Build)
	blueprint.Attempt = d.AttemptCount + 1
	blueprint.Branch = branchName(d.Name, blueprint.ID, blueprint.Attempt)
	d.emit(CandidateBuilt{Blueprint: blueprint, Permit: d.permitName(blueprint), Checks: checkNames(required)})
	return nil
}

var noCheckApplies = Why{EvidenceIncomplete, "no check's paths match the files that it changes, and the policy does not set allow_no_checks"}

func (s State) blueprint(plan Plan, build repo.Build) Blueprint {
	last := build.Steps[len(build.Steps)-1]
	blueprint := Blueprint{Base: plan.Recipe.Base, Commit: last.Commit, Tree: last.Tree, PolicyDigest: s.PolicyDigest, PathCount: len(build.Paths)}
	for i, recipe := range plan.Recipe.Steps {
		blueprint.Steps = append(blueprint.Steps, Step{plan.Items[i], recipe.Change, recipe.Revision, recipe.Strategy, build.Steps[i].Commit})
	}
	blueprint.ID = blueprint.digest(s.ID)
	return blueprint
}

// meet deals with the item that could not be built. No CI has been spent on it.
func (d *decision) meet(obstacle repo.Obstacle, item *Item, incidentID string) {
	why, conflicts := d.explainObstacle(obstacle, item.strategyUnder(d.Policy), d.Remote.Target)
	switch obstacle.Kind {
	case repo.NothingToLand:
		d.cancel(item, why)
	case repo.Corrupt:
		d.block(item, why)
		d.openIncident(IncidentOpened{Incident: incidentID, Kind: CandidateCorrupt, Detail: item.Change.Name + ": " + why.Detail})
	default:
		d.emit(ItemWasBlocked{item.subject(), why, conflicts})
	}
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
		for _, id := range candidate.Items() {
			d.block(d.Item(id), Why{PushRefused, clip(fmt.Sprintf("the remote refused the branch %s: %s", candidate.Branch, c.Published.Refusal))})
		}
		return nil
	}
	published := CandidatePublished{Candidate: candidate.ID, Attempt: candidate.Attempt, Branch: candidate.Branch}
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
