package reactors

import (
	"context"
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/scm"
)

// A forge takes in a push in the background, and gets headPatience to do so.
const (
	headPatience    = 20 * time.Second
	headLookSpacing = 500 * time.Millisecond
)

// updateBranches goes before the open submission's push. A pull request for which it fails lands all the same, and is closed.
func (r *reactor) updateBranches(ctx context.Context, state queue.State) {
	updates := state.BranchUpdates(state.Candidate(state.Submission.Candidate))
	if len(updates) == 0 {
		return
	}
	survey, err := r.Commands.Survey(ctx, state)
	if err != nil {
		r.logger.Warn("no pull request's branch was updated", "error", err)
		return
	}
	var moved []forge.PullRequest
	for _, update := range updates {
		i := slices.IndexFunc(survey.Open, func(pull forge.PullRequest) bool { return pull.Number == update.Number })
		if i < 0 || !survey.Outline(survey.Open[i]).OwnsBranch() {
			continue
		}
		pull := survey.Open[i]
		if done, err := r.replaceHead(ctx, state.Remote, pull, update.Revision, update.Commit); done {
			pull.Head = update.Commit
			moved = append(moved, pull)
		} else if err != nil {
			r.logger.Warn("a pull request's branch was not updated", "change", forge.Name(pull.Number), "error", err)
		}
	}
	r.awaitHeads(ctx, state.Remote, survey.Forge, moved)
}

// restoreBranches undoes updateBranches for a push that has not landed. It must come before that is recorded: an item
// is past recall only until then, and would go stale at the sight of the queue's own commit.
func (r *reactor) restoreBranches(ctx context.Context, state queue.State) error {
	updates := state.BranchUpdates(state.Candidate(state.Submission.Candidate))
	if len(updates) == 0 {
		return nil
	}
	adapter, err := r.Forges.Open(ctx, state.Remote)
	if err != nil {
		return err
	}
	var moved []forge.PullRequest
	for _, update := range updates {
		pull, err := adapter.PullRequest(ctx, update.Number)
		done := false
		if err == nil && !pull.Fork {
			done, err = r.replaceHead(ctx, state.Remote, pull, update.Commit, update.Revision)
		}
		if err != nil && !forge.IsRefusal(err) {
			return err
		}
		if pull.Head = update.Revision; done {
			moved = append(moved, pull)
		}
	}
	r.awaitHeads(ctx, state.Remote, adapter, moved)
	return nil
}

// replaceHead moves a pull request's branch if it is at one commit, and reports whether it is now at the other.
func (r *reactor) replaceHead(ctx context.Context, remote repo.Remote, pull forge.PullRequest, from, to repo.CommitID) (bool, error) {
	ref := repo.BranchRef(pull.Branch)
	tips, err := r.Git.ReadRefs(ctx, remote, []string{ref})
	if err != nil || tips[ref] != from {
		return tips[ref] == to, err
	}
	refusal, err := r.Git.MoveBranch(ctx, remote, repo.BranchMove{Branch: pull.Branch, Ours: from, To: to})
	if refusal != "" {
		r.logger.Warn("the remote refused a push to a pull request's branch", "change", forge.Name(pull.Number), "refusal", refusal)
	}
	return err == nil && refusal == "", err
}

// awaitHeads waits until the forge's API and its refs show each pull request with the head that it has here.
func (r *reactor) awaitHeads(ctx context.Context, remote repo.Remote, adapter scm.Forge, wanted []forge.PullRequest) {
	shows := func(pull forge.PullRequest) bool {
		if shown, err := adapter.PullRequest(ctx, pull.Number); err != nil || shown.Head != pull.Head {
			return false
		}
		tips, err := r.Git.ReadRefs(ctx, remote, []string{pull.Ref})
		return err == nil && tips[pull.Ref] == pull.Head
	}
	for giveUp := time.Now().Add(headPatience); ctx.Err() == nil && time.Now().Before(giveUp); sleep(ctx, nil, time.Now().Add(headLookSpacing)) {
		if wanted = slices.DeleteFunc(wanted, shows); len(wanted) == 0 {
			return
		}
	}
}
