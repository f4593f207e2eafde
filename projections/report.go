package projections

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/history"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
)

// MaxReportedCommits bounds a Report.
const MaxReportedCommits = 20_000

// Report accounts for the commits that arrived on a target in a period.
type Report struct {
	Head repo.CommitID
	// Commits are newest first.
	Commits  []ReportedCommit
	Rewrites []Bypass
}

// ReportedCommit is a first-parent commit, and how it got there.
type ReportedCommit struct {
	repo.Commit
	history.Account
}

// Report starts from git, not from the log, so it also shows what the log knows nothing of. A zero since is the
// queue's creation, and a zero until is now.
func (r Reader) Report(ctx context.Context, q *Queue, since, until time.Time) (report Report, err error) {
	if !until.IsZero() && !since.Before(until) {
		return report, fault.New(fault.InvalidArgument, "the period ends before it begins")
	}
	if report.Head, err = r.lineages.git.Tip(ctx, q.Remote); err != nil {
		return report, err
	}
	within := func(at time.Time) bool { return !at.Before(since) && (until.IsZero() || at.Before(until)) }
	rewrites, err := r.rewrites(ctx, q.View)
	if err != nil {
		return Report{}, err
	}
	report.Rewrites = slices.DeleteFunc(slices.Clone(rewrites), func(rewrite Bypass) bool { return !within(rewrite.At) })
	accountant := history.Accountant{CreatedAt: q.CreatedAt, Arrival: time.Now().UTC()}
	if accountant.Inherited, err = r.inherited(ctx, q, len(rewrites) > 0); err != nil {
		return Report{}, err
	}
	// Commits from before the queue have only their own dates, which are in no order, so all of them must be seen.
	wantsEarlier := !since.IsZero() && !since.After(q.CreatedAt)
	var walked []repo.Commit
	ended := false
	account := func() error {
		arrivals, err := r.explained(ctx, q, walked, rewrites)
		for _, commit := range walked {
			reported := ReportedCommit{commit, accountant.Account(commit, arrivals[commit.ID])}
			// A head that was pushed back arrives after its children, so only a landing's date shows that the rest is older.
			tooOld := reported.Submission != "" && reported.ArrivedAt.Before(since)
			if ended = tooOld || reported.Earlier && !wantsEarlier; ended {
				break
			}
			if within(reported.ArrivedAt) {
				report.Commits = append(report.Commits, reported)
			}
		}
		if walked = walked[:0]; len(report.Commits) > MaxReportedCommits {
			return fault.New(fault.ResourceExhausted, "the period has more than %d commits", MaxReportedCommits).Try("ask for a shorter one")
		}
		return err
	}
	const commitsPerQuery = 500
	for commit, err := range r.lineages.git.FirstParents(ctx, q.Remote, report.Head) {
		if walked = append(walked, commit); err == nil && len(walked) == commitsPerQuery {
			err = account()
		}
		if err != nil {
			return Report{}, err
		}
		if ended {
			break
		}
	}
	if err := account(); err != nil {
		return Report{}, err
	}
	return report, nil
}

// inherited finds where the walk leaves the queue's time. After a rewrite that can be beneath its first head.
func (r Reader) inherited(ctx context.Context, q *Queue, rewritten bool) (map[repo.CommitID]bool, error) {
	commits := map[repo.CommitID]bool{q.FirstHead: true}
	if !rewritten {
		return commits, nil
	}
	for commit, err := range r.lineages.git.FirstParents(ctx, q.Remote, q.FirstHead) {
		if errors.Is(err, repo.ErrMissingCommit) {
			break
		} else if err != nil {
			return nil, err
		}
		commits[commit.ID] = true
	}
	return commits, nil
}

// explained is arrivals, with what lies beneath each rewrite among them.
func (r Reader) explained(ctx context.Context, q *Queue, commits []repo.Commit, rewrites []Bypass) (map[repo.CommitID]*history.Move, error) {
	ids := make([]string, len(commits))
	for i, commit := range commits {
		ids[i] = string(commit.ID)
	}
	moves, err := r.arrivals(ctx, q.View, ids)
	for _, rewrite := range rewrites {
		if move := moves[rewrite.To]; err == nil && move != nil && move.At.Equal(rewrite.At) {
			move.Beneath, err = r.cutShort(ctx, q, rewrite)
		}
	}
	return moves, err
}

// arrivals finds the recorded moves that ended at any of some commits. A landing outranks a bypass to the same commit.
func (r Reader) arrivals(ctx context.Context, view View, ids []string) (map[repo.CommitID]*history.Move, error) {
	moves := map[repo.CommitID]*history.Move{}
	bypassed, err := read[Bypass](ctx, r, bypasses, newQuery(view).where("head = ANY(?)", ids), "body", "ORDER BY number DESC")
	if err != nil {
		return nil, err
	}
	for _, row := range bypassed {
		moves[row.Value.To] = &history.Move{From: cmp.Or(row.Value.Fork, row.Value.From), To: row.Value.To, At: row.Value.At, Unrecorded: row.Value.Unrecorded}
	}
	verified := newQuery(view).where("landed = ANY(?) AND state = ?", ids, string(queue.SubmissionVerified))
	landed, err := read[*queue.Submission](ctx, r, submissions, verified, "body", "ORDER BY number")
	for _, row := range landed {
		s := row.Value
		move := &history.Move{From: s.Expected, To: s.Landed(), At: s.ResolvedAt, Submission: s.ID, Waivers: s.Waivers(), BreakGlass: s.BreakGlass != nil}
		if moves[move.To] = move; len(s.Evidence) > 0 {
			move.Tested = s.Commit
		}
	}
	return moves, err
}
