package server

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"

	"github.com/interlock-mq/interlock/commands"
	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/work"
	"github.com/interlock-mq/interlock/graph"
)

// runnerCall is one call of the runners' protocol, by a runner that may make it.
type runnerCall struct {
	work.Call
	runner commands.Runner
	claim  work.Claim
}

// addRunnerRoutes serves runners on other machines. Their protocol is apart from GraphQL, so that a runner's token
// opens nothing there.
func (s *server) addRunnerRoutes(mux *router, resolver *graph.Resolver) {
	for path, act := range map[string]func(context.Context, runnerCall) error{
		work.RenewPath:   func(ctx context.Context, c runnerCall) error { return c.runner.Renew(ctx, c.claim) },
		work.WatchPath:   watchClaim,
		work.OutputPath:  func(ctx context.Context, c runnerCall) error { return c.runner.Write(ctx, c.claim, c.Offset, c.Output) },
		work.ReportPath:  func(ctx context.Context, c runnerCall) error { return c.runner.Report(ctx, c.claim, c.Result) },
		work.ReleasePath: func(ctx context.Context, c runnerCall) error { return c.runner.Release(ctx, c.claim) },
	} {
		mux.Handle("POST "+path, s.runnerRoute(resolver, func(ctx context.Context, c runnerCall) (work.Reply, error) { return work.Reply{}, act(ctx, c) }))
	}
	mux.Handle("POST "+work.ClaimPath, s.runnerRoute(resolver, claimCheck))
	mux.Handle("POST "+work.ObjectsPath, s.sourceRoute(resolver, "application/x-git-packed-objects",
		func(ctx context.Context, remote repo.Remote, commit repo.CommitID, call work.Call, to io.Writer) error {
			return s.git.WriteObjects(ctx, remote, commit, call.Have, to)
		}))
	mux.Handle("POST "+work.ExtrasPath, s.sourceRoute(resolver, "application/x-tar",
		func(ctx context.Context, remote repo.Remote, commit repo.CommitID, _ work.Call, to io.Writer) error {
			return s.git.WriteExtras(ctx, remote, commit, to)
		}))
}

// tendsClaim reports whether a call is part of a check under way. No rate limit refuses those, or it would cost the run.
func tendsClaim(r *http.Request) bool {
	return slices.Contains([]string{work.RenewPath, work.WatchPath, work.OutputPath, work.ReportPath, work.ReleasePath}, r.URL.Path)
}

func claimCheck(ctx context.Context, c runnerCall) (work.Reply, error) {
	if c.Key == "" {
		return work.Reply{}, fault.New(fault.InvalidArgument, "a claim needs a key")
	}
	job, claimed, err := c.runner.Claim(ctx, c.Key, work.MaxWait)
	if !claimed {
		return work.Reply{}, err
	}
	return work.Reply{Job: &job}, err
}

func watchClaim(ctx context.Context, c runnerCall) error {
	waiting, stop := context.WithTimeout(ctx, work.MaxWait)
	defer stop()
	if c.runner.Watch(waiting, c.claim) == nil {
		return work.ErrClaimOver
	}
	return ctx.Err()
}

func readCall(w http.ResponseWriter, r *http.Request) (call work.Call, err error) {
	body, err := readBody(w, r)
	if err == nil && json.Unmarshal(body, &call) != nil {
		err = fault.New(fault.InvalidArgument, "the request is not the JSON of a runner's call")
	}
	if err == nil && len(call.Have) > work.MaxHaves {
		err = fault.New(fault.InvalidArgument, "a clone may name up to %d commits that it has", work.MaxHaves)
	}
	return call, err
}

func (s *server) asRunner(caller access.Caller, call work.Call) (runnerCall, error) {
	runner, err := s.commands.RemoteRunner(caller, call.Runner)
	return runnerCall{call, runner, work.Claim{Tenant: caller.Tenant, Queue: call.Queue, Lease: call.Lease}}, err
}

func (s *server) runnerRoute(resolver *graph.Resolver, act func(context.Context, runnerCall) (work.Reply, error)) http.Handler {
	return s.authenticated(resolver, func(w http.ResponseWriter, r *http.Request, caller access.Caller) {
		// A poll must not outlive its token, or hold up a shutdown. Unlike a download, it then says why it ended.
		ctx, stop := resolver.WhileAuthorized(r.Context())
		defer stop()
		var reply work.Reply
		var asked runnerCall
		call, err := readCall(w, r)
		if err == nil {
			asked, err = s.asRunner(caller, call)
		}
		if err == nil {
			reply, err = act(ctx, asked)
		}
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		if err != nil {
			s.refuseRunner(w, r, err)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(reply)
	})
}

// refuseRunner answers 410 Gone for a claim that is over, which is the one refusal that a runner acts on.
func (s *server) refuseRunner(w http.ResponseWriter, r *http.Request, err error) {
	switch {
	case r.Context().Err() != nil:
	case errors.Is(err, work.ErrLeaseLost):
		s.refuseWith(w, http.StatusGone, work.ErrClaimOver)
	default:
		s.refuse(w, err)
	}
}

type sourceWriter func(ctx context.Context, remote repo.Remote, commit repo.CommitID, call work.Call, to io.Writer) error

func (s *server) sourceRoute(resolver *graph.Resolver, mediaType string, write sourceWriter) http.Handler {
	return s.download(resolver, func(w http.ResponseWriter, r *http.Request, caller access.Caller) {
		var remote repo.Remote
		var commit repo.CommitID
		call, err := readCall(w, r)
		if err == nil {
			remote, commit, err = s.findSource(r.Context(), resolver, caller, call)
		}
		stream := &lazyStream{w: w, mediaType: mediaType}
		if err == nil {
			err = write(r.Context(), remote, commit, call, stream)
		}
		switch {
		case stream.begun:
			s.abortOn(r, err)
		case r.Context().Err() != nil:
			s.refuse(w, context.Cause(r.Context()))
		case err != nil:
			s.refuseRunner(w, r, err)
		}
	})
}

// findSource gives a runner only the commit of a check that it holds, and a person only that of a candidate.
func (s *server) findSource(ctx context.Context, resolver *graph.Resolver, caller access.Caller, call work.Call) (repo.Remote, repo.CommitID, error) {
	if call.Candidate == "" {
		asked, err := s.asRunner(caller, call)
		if err != nil {
			return repo.Remote{}, "", err
		}
		held, err := asked.runner.Source(ctx, asked.claim)
		return held.Remote, held.Job.Commit, err
	}
	if err := caller.RequireSomewhere(access.ReadSource); err != nil {
		return repo.Remote{}, "", err
	}
	found, err := resolver.Reader.FindCandidate(ctx, caller, call.Queue, call.Candidate)
	if err == nil && found.Value == nil {
		err = fault.New(fault.NotFound, "there is no candidate %.200q", call.Candidate)
	}
	if err == nil {
		err = caller.RequireOn(access.ReadSource, found.Queue.Name)
	}
	if err != nil {
		return repo.Remote{}, "", err
	}
	state, _, err := s.commands.Watch(ctx, found.Queue)
	return state.Remote, found.Value.Commit, err
}
