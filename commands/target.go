package commands

import (
	"context"
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
)

// Compare says how a head that was just read differs from the one that a state, loaded before that, has.
func (s *Service) Compare(ctx context.Context, state queue.State, head repo.CommitID) (observation queue.Observation, err error) {
	observation = queue.Observation{Known: state.Head, Head: head}
	if head == state.Head || head == "" {
		return observation, nil
	}
	has := func(commit repo.CommitID) (bool, error) {
		ancestry, err := s.ports.Git.Ancestry(ctx, state.Remote, commit, head)
		return ancestry != repo.Absent, err
	}
	descends, err := has(state.Head)
	if observation.Rewritten = !descends; err == nil && observation.Rewritten {
		observation.LastKept, err = state.LastKept(has)
	}
	if err != nil || state.Items.Len() == 0 && !observation.Rewritten {
		return observation, err
	}
	links, err := s.ports.Git.Links(ctx, state.Remote, head, state.Head)
	for _, link := range links {
		observation.Arrived = append(observation.Arrived, link.Commit)
	}
	if observation.Rewritten {
		observation.Fork = repo.Beneath(links, head)
	}
	return observation, err
}

// checkLandings keeps the queue's memory of what it has landed from answering a request that git would contradict.
// It records a move of the target that nothing has noticed yet, and marks applicants whose landing has been undone.
func (s *Service) checkLandings(ctx context.Context, state queue.State, head repo.CommitID, applicants []queue.Applicant) error {
	if !slices.ContainsFunc(applicants, func(p queue.Applicant) bool { return state.LandedRewritten(p.Change) }) {
		return nil
	}
	observation, err := s.Compare(ctx, state, head)
	if err != nil {
		return err
	}
	observed, err := s.Record(ctx, state.Key, "observe_remote", queue.Observe{Observation: observation})
	if err != nil {
		return err
	}
	for i, applicant := range applicants {
		if !observed.State.LandedRewritten(applicant.Change) {
			continue
		}
		again := repo.StepRecipe{Change: applicant.Change.Name, Revision: applicant.Change.Revision, Strategy: repo.Squash, At: time.Now()}
		built, err := s.ports.Git.Build(ctx, state.Remote, repo.Recipe{Base: head, Onto: head, Steps: []repo.StepRecipe{again}})
		if err != nil {
			return err
		}
		applicants[i].Undone = built.Obstacle == nil
	}
	return nil
}
