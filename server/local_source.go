package server

import (
	"context"

	"github.com/interlock-mq/interlock/commands"
	"github.com/interlock-mq/interlock/domain/work"
	"github.com/interlock-mq/interlock/scm/git"
)

// localSource gives the server's own runners their work through a runner's commands, and their checkouts from the mirror.
type localSource struct {
	commands.Runner
	git *git.Client
}

func (s localSource) Claim(ctx context.Context, key string) (work.Job, error) {
	job, _, err := s.Runner.Claim(ctx, key, 0)
	return job, err
}

func (s localSource) Checkout(ctx context.Context, job work.Job, dir string) ([]string, error) {
	held, err := s.Source(ctx, job.Claim)
	if err != nil {
		return nil, err
	}
	if err := s.git.Checkout(ctx, held.Remote, job.Commit, dir); err != nil {
		return nil, err
	}
	return s.git.ChangedPaths(ctx, held.Remote, job.Base, job.Commit)
}
