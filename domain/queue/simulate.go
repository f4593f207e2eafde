package queue

import (
	"cmp"
	"time"

	"github.com/interlock-mq/interlock/domain/repo"
)

// Simulation is what would happen if changes were built now, in order, on the target's head.
type Simulation struct {
	Base  repo.CommitID
	Steps []SimulatedStep
	// Commit and Tree are the result of the steps that could be made. They are empty when there is none.
	Commit repo.CommitID
	Tree   repo.TreeID
	Paths  []string
	// Checks names the checks that the result would need.
	Checks []string
}

// SimulatedStep is one change's part of a Simulation: a commit, or why there is none.
type SimulatedStep struct {
	Change   string
	Revision repo.CommitID
	Strategy repo.Strategy
	Commit   repo.CommitID
	Why
	Conflicts []string
}

// Simulate builds changes one after another with build, going past those that cannot be made, as the queue would.
func (s State) Simulate(
	head repo.CommitID, changes []repo.Change, strategy repo.Strategy, now time.Time, build func(repo.Recipe) (repo.Build, error),
) (Simulation, error) {
	if err := s.checkOptions("", strategy); err != nil {
		return Simulation{}, err
	}
	simulation := Simulation{Base: head, Paths: []string{}, Checks: []string{}}
	for _, change := range changes {
		recipe := s.stepRecipe(change, cmp.Or(strategy, s.Policy.Strategy), now.UTC().Truncate(time.Second), nil)
		if id, queued := s.ByChange.Get(change.Name); queued && s.Item(id).Change.Revision == change.Revision {
			recipe.Strategy, recipe.At = cmp.Or(strategy, s.Item(id).strategyUnder(s.Policy)), s.Item(id).CommitDate
		}
		built, err := build(repo.Recipe{Base: head, Onto: cmp.Or(simulation.Commit, head), Steps: []repo.StepRecipe{recipe}})
		if err != nil {
			return Simulation{}, err
		}
		step := SimulatedStep{Change: change.Name, Revision: change.Revision, Strategy: recipe.Strategy}
		if built.Obstacle != nil {
			onto := s.Remote.Target
			if simulation.Commit != "" {
				onto += " or an earlier change"
			}
			step.Why, step.Conflicts = s.explainObstacle(*built.Obstacle, recipe.Strategy, onto)
		} else {
			step.Commit = built.Steps[0].Commit
			simulation.Commit, simulation.Tree, simulation.Paths = step.Commit, built.Steps[0].Tree, built.Paths
			simulation.Checks = checkNames(s.Policy.Required(built.Paths))
			s.Landed = s.Landed.With(change.Revision, Landing{As: step.Commit}, landingsRemembered)
		}
		simulation.Steps = append(simulation.Steps, step)
	}
	return simulation, nil
}
