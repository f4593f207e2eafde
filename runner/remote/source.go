// Package remote is the server as a runner on another machine sees it.
package remote

import (
	"context"
	"io"

	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/work"
	"github.com/interlock-mq/interlock/scm/git"
)

// Source implements runner.Source over HTTP.
type Source struct {
	Server  *Server
	Profile work.Profile
	// Git keeps the warm clones.
	Git *git.Client
}

// Claim polls until there is a check. A poll that had no answer is repeated with its key, so that no claim is lost.
func (s Source) Claim(ctx context.Context, key string) (work.Job, error) {
	for {
		reply, err := s.Server.call(ctx, work.ClaimPath, work.Call{Runner: s.Profile, Key: key})
		if err != nil {
			return work.Job{}, err
		}
		if reply.Job != nil {
			return *reply.Job, nil
		}
	}
}

func (s Source) about(ctx context.Context, path string, claim work.Claim, call work.Call) error {
	call.Runner, call.Queue, call.Lease = s.Profile, claim.Queue, claim.Lease
	_, err := s.Server.call(ctx, path, call)
	return err
}

// Checkout fetches only what the warm clone lacks. A job without a lease is a candidate that a person asks for.
func (s Source) Checkout(ctx context.Context, job work.Job, dir string) ([]string, error) {
	call := work.Call{Runner: s.Profile, Queue: job.Queue, Lease: job.Lease}
	if job.Lease == "" {
		call = work.Call{Queue: job.Queue, Candidate: job.Branch}
	}
	wanted := git.Supplied{Repository: s.Server.URL + " " + job.Repository, Commit: job.Commit, Base: job.Base}
	return s.Git.CheckoutSupplied(ctx, wanted, supplier{s.Server, call}, dir)
}

// Renew extends the lease.
func (s Source) Renew(ctx context.Context, claim work.Claim) error {
	return s.about(ctx, work.RenewPath, claim, work.Call{})
}

// Watch polls until the claim is over, which the server answers as a refusal.
func (s Source) Watch(ctx context.Context, claim work.Claim) error {
	for {
		if err := s.about(ctx, work.WatchPath, claim, work.Call{}); isLeaseLost(err) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// Write stores output.
func (s Source) Write(ctx context.Context, claim work.Claim, offset int64, output []byte) error {
	return s.about(ctx, work.OutputPath, claim, work.Call{Offset: offset, Output: output})
}

// Report ends the claim with a result.
func (s Source) Report(ctx context.Context, claim work.Claim, result work.Result) error {
	return s.about(ctx, work.ReportPath, claim, work.Call{Result: result})
}

// Release ends the claim without one.
func (s Source) Release(ctx context.Context, claim work.Claim) error {
	return s.about(ctx, work.ReleasePath, claim, work.Call{})
}

type supplier struct {
	server *Server
	call   work.Call
}

func (s supplier) Objects(ctx context.Context, have []repo.CommitID) (io.ReadCloser, error) {
	s.call.Have = have
	return s.server.openPatiently(ctx, work.ObjectsPath, s.call)
}

func (s supplier) Extras(ctx context.Context) (io.ReadCloser, error) {
	return s.server.openPatiently(ctx, work.ExtrasPath, s.call)
}
