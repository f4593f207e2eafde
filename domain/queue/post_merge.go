package queue

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/interlock-mq/interlock/domain/enablement"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/repo"
)

// WatchesTarget reports whether every move of the target must be noticed promptly, even with nothing in line.
func (s Settings) WatchesTarget() bool {
	return s.Enablement.State == enablement.Enabled && len(s.Policy.PostMerge.Checks) > 0 && !s.Archived
}

func (s Settings) takesValidations() bool {
	return s.admits() && len(s.Policy.PostMerge.Checks) > 0 && !s.Archived
}

// requestOwed asks for the newest commit that validation is owed for. What cannot be asked for now, as during a
// drain, is still owed at the next decision.
func (d *decision) requestOwed() {
	owed := d.PostMerge.Owed
	if d.Enablement.State == enablement.Enabled {
		owed = d.Head
	}
	// While a submission is open, the recorded head may be older than the boundary.
	if owed == "" || owed == d.PostMerge.Requested || d.Submission != nil || !d.takesValidations() {
		return
	}
	if d.PostMerge.Overtaken && d.Enablement.State == enablement.Disabled {
		d.request(owed, ForRerun)
		return
	}
	if waiting := d.PostMerge.find(func(v *Validation) bool { return v.Purpose == ForHead && v.State == ValidationWaiting }); waiting != nil {
		d.emit(ValidationWasSuperseded{waiting.subject(), owed})
	}
	d.request(owed, ForHead)
}

func (d *decision) request(commit repo.CommitID, purpose ValidationPurpose) {
	d.emit(ValidationRequested{ValidationOf{d.AttemptCount + 1, commit}, purpose})
}

// NextValidation returns the validation to start, and the commits that could be its last green ancestor, best first.
func (s State) NextValidation() (next *Validation, greens []repo.CommitID, found bool) {
	p := s.PostMerge
	if len(p.Open) == 0 || p.running() != nil || !s.startsChecks() {
		return nil, nil, false
	}
	next = p.Open[0]
	for _, green := range slices.Concat([]repo.CommitID{p.LastGreen}, p.Greens) {
		if green != "" && green != next.Commit && !slices.Contains(greens, green) {
			greens = append(greens, green)
		}
	}
	return next, greens, true
}

// StartValidation reports what git says of the commit that NextValidation named.
type StartValidation struct {
	Attempt int
	Tree    repo.TreeID
	// Base is the first of the greens that is its ancestor, or empty.
	Base repo.CommitID
	// Missing, instead of the others, says that the commit is nowhere to be found.
	Missing string
}

func (c StartValidation) decide(d *decision) error {
	next, _, found := d.NextValidation()
	if !found || next.Attempt != c.Attempt {
		return nil
	}
	checks := d.Policy.PostMerge.Checks
	if c.Missing != "" || len(checks) == 0 {
		d.emit(ValidationWasCancelled{next.subject(), clip(cmp.Or(c.Missing, "the policy no longer has post-merge checks"))})
		return nil
	}
	started := ValidationStarted{ValidationOf: next.subject(), Base: c.Base, Checks: checkNames(checks)}
	for _, check := range checks {
		if next.Purpose == ForHead && d.canReuse(check, c.Tree) {
			started.Reused = append(started.Reused, check.Name)
		} else if check.External {
			started.Branch = fmt.Sprintf("%s%d", d.postMergeBranchPrefix(), next.Attempt)
		}
	}
	d.emit(started)
	return nil
}

func (s Settings) postMergeBranchPrefix() string {
	// The queue's id keeps the name apart from those of an earlier installation.
	return fmt.Sprintf("%s%s/post-merge-%.8s-", BranchPrefix, s.Name, s.ID)
}

func (s State) canReuse(check policy.Check, tree repo.TreeID) bool {
	landed := s.PostMerge.Landed
	return s.Policy.PostMerge.ReuseCandidateEvidence && landed != nil && landed.Tree == tree &&
		slices.ContainsFunc(landed.Evidence, func(e Evidence) bool { return e.Status == CheckPassed && e.Definition.IsSameTest(check) })
}

// NextValidationBranch returns the running validation whose branch is not on the remote yet.
func (s State) NextValidationBranch() (*Validation, bool) {
	running := s.PostMerge.running()
	return running, running != nil && running.Branch != "" && running.PublishedAt.IsZero() && s.startsChecks()
}

// RecordValidationBranch reports the push of that branch.
type RecordValidationBranch struct {
	Attempt int
	Refusal string
}

func (c RecordValidationBranch) decide(d *decision) error {
	switch v := d.PostMerge.Validation(c.Attempt); {
	case v == nil || v.Branch == "" || !v.PublishedAt.IsZero():
	case c.Refusal != "":
		d.emit(ValidationFinished{v.subject(), ValidationInconclusive, clip("the remote refused the branch " + v.Branch + ": " + c.Refusal)})
	default:
		d.emit(ValidationPublished{v.subject(), v.Branch})
	}
	return nil
}

// judgeValidation waits for every check, since each result is a fact worth having even after another has failed.
func (d *decision) judgeValidation() {
	v := d.PostMerge.running()
	if v == nil || slices.ContainsFunc(v.Evidence, func(e Evidence) bool { return e.Status.IsOpen() }) {
		return
	}
	finished := ValidationFinished{ValidationOf: v.subject(), State: Green}
	var problems []string
	for _, evidence := range v.Evidence {
		if evidence.IsGreen() {
			continue
		}
		problems = append(problems, evidence.outcome())
		// Outside CI that falls silent says nothing of the commit, unlike a command that hangs.
		if evidence.Status == CheckFailed || evidence.Status == CheckTimedOut && !evidence.Definition.External {
			finished.State = Red
		} else if finished.State == Green {
			finished.State = ValidationInconclusive
		}
	}
	finished.Detail = clip(strings.Join(problems, "; "))
	d.emit(finished)
	d.drawConclusions(v, finished.State)
}

// drawConclusions moves the last green commit, and opens or closes a breakage.
func (d *decision) drawConclusions(v *Validation, verdict ValidationState) {
	if v.Attempt <= d.PostMerge.DoubtedUpTo {
		return
	}
	lastGreen, breakage := d.PostMerge.LastGreen, d.PostMerge.Breakage
	isHead := v.Purpose == ForHead || v.Commit == d.PostMerge.Requested
	follows := lastGreen == "" && isHead || lastGreen != "" && v.Base == lastGreen
	if verdict == Green && follows {
		d.emit(LastGreenMoved{lastGreen, v.Commit})
	}
	// A former head that does not follow the last green commit is behind it or rewritten away.
	isHead = isHead && (follows || v.Commit == d.Head || d.PostMerge.isSinceRewrite(v))
	switch {
	case verdict == Green && breakage != nil && (isHead || follows && (v.Commit == d.Head || v.Commit == breakage.Detected && d.takesValidations())):
		d.endSearch(Unresolved, breakage.Culprit, "the target turned green before the search had ended")
		d.emit(BreakageClosed{v.Commit})
		// A later head that was red meanwhile was put down to this breakage, and may have one of its own.
		if later := d.PostMerge.Requested; !isHead && later == d.Head && d.takesValidations() && !d.PostMerge.isOpen(later) {
			d.request(later, ForHead)
		}
	case verdict == Red && isHead && breakage == nil:
		d.emit(BreakageOpened{v.Commit, v.Base})
	}
}

func (p PostMerge) isOpen(commit repo.CommitID) bool {
	return p.find(func(v *Validation) bool { return v.Commit == commit }) != nil
}

// isSinceRewrite reports whether a run is of a head that came after a rewrite, which no green commit has followed. Such a
// head cannot be behind the last green commit, however far the target has moved since.
func (p PostMerge) isSinceRewrite(v *Validation) bool {
	return p.RewrittenSinceGreen && v.Purpose == ForHead && v.Attempt > p.DoubtedUpTo
}

// abandonBreakage ends a breakage whose commits a rewrite may have removed. If the new head is red too, it gets its own.
func (d *decision) abandonBreakage() {
	if breakage := d.PostMerge.Breakage; breakage != nil {
		d.endSearch(Unresolved, breakage.Culprit, "the target was rewritten before the search had ended")
		d.emit(BreakageClosed{})
	}
}

// Rerun validates a commit of the target again, as a new attempt. One that is already waiting or running is left to it.
type Rerun struct{ Commit repo.CommitID }

func (c Rerun) decide(d *decision) error {
	reruns := 0
	for _, v := range d.PostMerge.Open {
		if v.Commit == c.Commit {
			return nil
		}
		if v.Purpose == ForRerun {
			reruns++
		}
	}
	switch {
	case len(d.Policy.PostMerge.Checks) == 0:
		return fault.New(fault.FailedPrecondition, "the queue %s has no post-merge checks", d.Name).Try("add post_merge to its policy")
	case !d.takesValidations():
		return cmp.Or[error](d.requireUnarchived(), fault.New(fault.FailedPrecondition, "the queue %s is being drained, and takes no new requests", d.Name).
			Try("interlock queue resume %s", d.Name))
	case reruns >= MaxWaitingReruns:
		return fault.New(fault.ResourceExhausted, "%d reruns are waiting, which is the limit", reruns)
	}
	d.request(c.Commit, ForRerun)
	return nil
}

// CancelValidation ends a waiting or running validation. One that has ended is left as it is.
type CancelValidation struct {
	Attempt int
	Reason  string
}

func (c CancelValidation) decide(d *decision) error {
	if err := checkReason(c.Reason); err != nil {
		return err
	}
	if v := d.PostMerge.Validation(c.Attempt); v != nil {
		d.emit(ValidationWasCancelled{v.subject(), withReason("cancelled by "+d.Actor, c.Reason)})
	}
	return nil
}

// NextVerifiedMove says where to move the verified branch. Like the target, it stays put while the queue is frozen.
func (s State) NextVerifiedMove() (repo.BranchMove, bool) {
	last := s.PostMerge.Verified
	move := repo.BranchMove{Branch: s.Policy.PostMerge.VerifiedBranch, To: s.PostMerge.LastGreen}
	if last.Branch == move.Branch {
		move.Ours = last.At
	}
	tried := last.Branch == move.Branch && last.To == move.To
	return move, move.Branch != "" && move.To != "" && !tried && s.Operation.State != OperationFrozen && !s.Archived
}

// RecordVerifiedMove reports that move.
type RecordVerifiedMove struct {
	Move    repo.BranchMove
	Refusal string
}

func (c RecordVerifiedMove) decide(d *decision) error {
	moved := VerifiedBranchMoved{Branch: c.Move.Branch, To: c.Move.To, At: c.Move.To}
	if c.Refusal != "" {
		moved.Refusal, moved.At = clip(c.Refusal), c.Move.Ours
	}
	if moved != d.PostMerge.Verified {
		d.emit(moved)
	}
	return nil
}

// CheckVerifiedBranch keeps post-merge validation from ever moving the target.
func CheckVerifiedBranch(p policy.Policy, target string) error {
	if p.PostMerge.VerifiedBranch == target {
		return fault.New(fault.InvalidArgument, "the verified_branch cannot be the target itself").Try("use verified/%s", target)
	}
	return nil
}
