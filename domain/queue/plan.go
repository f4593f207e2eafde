package queue

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/planner"
	"github.com/interlock-mq/interlock/domain/repo"
)

// Plan is a candidate to build.
type Plan struct {
	// Items go with the recipe's steps. A test of the bare target has none.
	Items  []ItemID
	Recipe repo.Recipe
	// Parent is the attempt of the current candidate that it extends, or 0.
	Parent int
	// Shared are the first steps, as a current candidate has already made them.
	Shared    []Step
	Purpose   planner.Purpose
	Rationale string
	// PolicyVersion and Red are what it was planned under.
	PolicyVersion int
	Red           bool
}

// NextBuild plans a candidate for a free slot.
func (s State) NextBuild() (Plan, bool) {
	if s.BrokenGlass != nil {
		return s.planBreakGlass()
	}
	plan, found := s.choose()
	return plan, found && s.tests(plan.Purpose)
}

func (s State) choose() (Plan, bool) {
	if !s.hasFreeSlot() {
		return Plan{}, false
	}
	plan, found := s.chooseChanges()
	if s.targetTestIsDue() && plan.Purpose != planner.Hotfix {
		return s.planTargetTest(), true
	}
	return plan, found
}

func (s State) chooseChanges() (Plan, bool) {
	if s.isRed() {
		return s.planSearchForFix()
	}
	o := s.outlook()
	proposal, found := planner.Next(o.Situation)
	if !found || len(s.Candidates) >= s.Policy.MaxCandidates() && proposal.Purpose != planner.Hotfix {
		return Plan{}, false
	}
	return s.plan(o.itemIDs(proposal.Changes), proposal.Purpose, proposal.Why), true
}

func (s State) hasFreeSlot() bool {
	return s.tests(planner.Hotfix) && s.Submission == nil && s.occupied() < s.Policy.Rules().Slots
}

func (s State) plan(items []ItemID, purpose planner.Purpose, rationale string) Plan {
	plan := Plan{Items: items, Recipe: s.recipe(items), Purpose: purpose, Rationale: rationale, PolicyVersion: s.PolicyVersion, Red: s.isRed()}
	inherited := 0
	for _, candidate := range s.Candidates {
		steps, common := candidate.Remaining(), 0
		// The last step is always made anew, since git must say what the whole changes.
		for common < min(len(steps), len(items)-1) && steps[common].Item == items[common] {
			common++
		}
		if common > len(plan.Shared) {
			plan.Shared = steps[:common]
		}
		if common == len(steps) && common > inherited {
			plan.Parent, inherited = candidate.Attempt, common
		}
	}
	return plan
}

// recipe makes each step as it would be made if those before it had landed, so that equal beginnings are equal commits.
func (s State) recipe(items []ItemID) repo.Recipe {
	recipe, ahead := repo.Recipe{Base: s.Head, Onto: s.Head, SigningKey: s.Policy.SigningKey}, map[repo.CommitID]bool{}
	for _, id := range items {
		item := s.Item(id)
		strategy := item.strategyUnder(s.Policy)
		recipe.Steps = append(recipe.Steps, s.stepRecipe(item.Change, strategy, s.commitDate(item), ahead))
		for _, commit := range rewrittenBy(strategy, item.Change) {
			ahead[commit] = true
		}
		ahead[item.Change.Revision] = true
	}
	return recipe
}

func (s State) stepRecipe(change repo.Change, strategy repo.Strategy, date time.Time, ahead map[repo.CommitID]bool) repo.StepRecipe {
	step := repo.StepRecipe{Change: change.Name, Revision: change.Revision, Strategy: strategy, At: date}
	kind := "branch"
	switch change.Ref {
	case "":
		kind = "commit"
	case change.Name:
		kind = "ref"
	}
	step.Message = fmt.Sprintf("Merge %s '%s' into %s\n\n%s\n", kind, change.Name, s.Remote.Target, change.Title)
	if s.OnForge() && strings.HasPrefix(change.Name, "#") {
		reference := change.Name
		if s.ForgeKind() == forge.GitLab {
			reference = "!" + change.Name[1:]
		}
		step.Message = fmt.Sprintf("Merge %s into %s\n\n%s\n", reference, s.Remote.Target, change.Title)
	}
	for _, commit := range change.Commits {
		if _, landed := s.Landed.Get(commit); landed || ahead[commit] {
			step.Since = append(step.Since, commit)
		}
	}
	return step
}

// Follow has build make a plan's commits, and find out whose fault it is when it cannot. The report lacks its IncidentID.
func (s State) Follow(plan Plan, build func(repo.Recipe) (repo.Build, error)) (report RecordBuild, err error) {
	report.Plan = plan
	if len(plan.Items) == 0 {
		return report, nil
	}
	report.Build, err = plan.buildOnShared(build)
	if errors.Is(err, repo.ErrMissingCommit) && len(plan.Shared) > 0 {
		report.Build, err = build(plan.Recipe)
	}
	if errors.Is(err, repo.ErrMissingCommit) {
		return s.findMissing(plan, build, err)
	}
	stopped := len(report.Build.Steps)
	if err != nil || report.Build.Obstacle == nil || stopped == 0 || len(s.Item(plan.Items[stopped]).Dependencies) > 0 {
		return report, err
	}
	alone, err := build(s.recipe(plan.Items[stopped : stopped+1]))
	report.Alone = alone.Obstacle
	return report, err
}

func (p Plan) buildOnShared(build func(repo.Recipe) (repo.Build, error)) (repo.Build, error) {
	rest, shared := p.Recipe, make([]repo.Step, len(p.Shared))
	for i, step := range p.Shared {
		rest.Onto, rest.Steps, shared[i].Commit = step.Commit, rest.Steps[1:], step.Commit
	}
	built, err := build(rest)
	built.Steps = slices.Concat(shared, built.Steps)
	return built, err
}

func (s State) findMissing(plan Plan, build func(repo.Recipe) (repo.Build, error), missing error) (RecordBuild, error) {
	culprit := 0
	for ; culprit < len(plan.Items)-1; culprit++ {
		if _, err := build(s.recipe(plan.Items[culprit : culprit+1])); errors.Is(err, repo.ErrMissingCommit) {
			break
		} else if err != nil {
			return RecordBuild{}, err
		}
	}
	return RecordBuild{Plan: plan, Build: repo.Build{Steps: make([]repo.Step, culprit)}, Missing: missing.Error()}, nil
}

// outlivesParent reports whether a plan whose parent has ended is still one that the mode and limits.batch_size allow.
func (s State) outlivesParent(again Plan) bool {
	added := len(again.Items)
	if parent := s.findCandidate(func(c *Candidate) bool { return c.Attempt == again.Parent }); parent != nil {
		added -= len(parent.Remaining())
	}
	return s.Policy.Mode == planner.Adaptive && added <= s.Policy.Rules().BatchSize
}

// Permits reports whether a plan may still be carried out. It need not be what would be planned now, or a stream of
// arrivals would keep every build from being recorded.
func (s State) Permits(plan Plan) bool {
	if s.BrokenGlass != nil {
		return s.permitsBreakGlass(plan)
	}
	if !s.hasFreeSlot() || !s.tests(plan.Purpose) || plan.PolicyVersion != s.PolicyVersion || plan.Red != s.isRed() {
		return false
	}
	if plan.Purpose == TargetTest {
		return s.targetTestIsDue() && plan.Recipe.Base == s.Alarm.Commit
	}
	for i, id := range plan.Items {
		item := s.Item(id)
		if item == nil || !item.State.IsInLine() || s.isSeparated(item) || item.goesAlone() && len(plan.Items) > 1 ||
			slices.ContainsFunc(item.Dependencies, func(d Dependency) bool { return !slices.Contains(plan.Items[:i], d.Item) }) {
			return false
		}
	}
	again := s.plan(plan.Items, plan.Purpose, plan.Rationale)
	return plan.Recipe.Base == s.Head && slices.EqualFunc(again.Recipe.Steps, plan.Recipe.Steps, sameStep) &&
		(again.Parent == plan.Parent || s.outlivesParent(again)) &&
		(len(s.Candidates) < s.Policy.MaxCandidates() || plan.Purpose == planner.Hotfix) &&
		s.findCandidate(func(c *Candidate) bool { return slices.Equal(c.Items(), plan.Items) }) == nil
}

func sameStep(a, b repo.StepRecipe) bool {
	return a.Revision == b.Revision && a.Strategy == b.Strategy && a.At.Equal(b.At) && slices.Equal(a.Since, b.Since)
}
