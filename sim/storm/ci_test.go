package storm

import (
	"errors"
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/work"
)

// result is what CI made of one check of one commit, and the true reason.
type result struct {
	at     time.Time
	check  string
	status queue.CheckStatus
	// flake is a failure with no cause in the tree, and spell one that the target or an outage caused.
	flake bool
	spell *spell
}

// spell is a time in which one check cannot pass: an outage of CI, or a target that another hand has broken.
type spell struct {
	check  string
	status queue.CheckStatus
	// passable is true once it is over, or a fix has passed.
	passable bool
	// firstRun is the first for which a good change was ejected.
	firstRun *commit
}

// ci is the runners and the outside system.
type ci struct {
	flakeRate float64
	outage    *spell
	// breakages are numbered from 1.
	breakages []*spell
	results   map[*commit][]result
}

// judge is the truth about a check that ends now.
func (s *storm) judge(tested *commit, check string) result {
	r := result{at: s.now, check: check, status: queue.CheckFailed}
	isBad := func(r *revision) bool { return r.breaks == check || check == unit && tested.has(r.change.clashesWith) }
	switch {
	case s.outage != nil && s.outage.check == check:
		r.status, r.spell = s.outage.status, s.outage
	case check == unit && tested.breakage != 0:
		r.spell = s.breakages[tested.breakage-1]
	case slices.ContainsFunc(tested.above(nil), isBad):
	case s.isStormy() && s.chance(s.flakeRate):
		r.status, r.flake = pick(s, queue.CheckFailed, queue.CheckFailed, queue.CheckTimedOut, queue.CheckErrored), true
	default:
		r.status = queue.CheckPassed
		if broken := s.git.head.breakage; broken != 0 && check == unit {
			s.breakages[broken-1].passable = true
		}
	}
	if r.flake {
		s.upsets++
	}
	s.results[tested] = append(s.results[tested], r)
	return r
}

func (s *storm) runTime() time.Duration { return s.between(3*time.Minute, 15*time.Minute) }

// claimChecks has runners take all that waits for one. A crash of the server ends their claims.
func (s *storm) claimChecks() {
	for _, _, due := s.state.NextClaim(); due && s.broken == nil; _, _, due = s.state.NextClaim() {
		lease := s.newID()
		s.decide(runner, queue.ClaimCheck{Lease: lease})
		job, _ := s.state.Job(lease)
		s.inThisLife(s.runTime(), func() {
			if _, held := s.state.Job(lease); !held {
				return
			}
			verdict := work.Verdict(s.fault.result(s.judge(s.git.commits[job.Commit], job.Check).status))
			s.decide(runner, queue.FinishCheck{Lease: lease, Result: work.Result{Verdict: verdict}})
		})
	}
}

// startOutsideCI runs every external check on a branch that has been pushed, whether or not the queue still wants it.
func (s *storm) startOutsideCI(tested *commit, branch string) {
	for _, check := range s.rules.checks {
		if !slices.Contains(s.rules.external, check) {
			continue
		}
		report := func(status queue.CheckStatus) {
			s.request(outsideCI, queue.Report{Commit: string(tested.id), Branch: branch, Check: check, Status: status}, isTooLate)
		}
		s.after(s.between(time.Second, time.Minute), func() {
			if s.outage != nil && s.outage.check == check && s.outage.status == queue.CheckErrored && s.chance(0.5) {
				// It never starts.
				s.judge(tested, check)
				return
			}
			s.whenServed(func() {
				report(queue.CheckRunning)
				s.after(s.runTime(), func() {
					// Outside CI times out by saying nothing.
					if status := s.fault.result(s.judge(tested, check).status); status != queue.CheckTimedOut {
						report(status)
					}
				})
			})
		})
	}
}

// isTooLate is the refusal of a report on a candidate, a branch or a check that is no more.
func isTooLate(err error) bool {
	refusal, refused := errors.AsType[*fault.Error](err)
	return refused && (refusal.Code == fault.FailedPrecondition || refusal.Code == fault.NotFound)
}

func (s *storm) beginOutage() {
	if s.outage != nil {
		return
	}
	s.outage = &spell{check: pick(s, s.rules.checks...), status: pick(s, queue.CheckFailed, queue.CheckErrored)}
	s.trace("an outage of %s begins", s.outage.check)
	s.after(s.between(10*time.Minute, 3*time.Hour), func() {
		s.trace("the outage ends")
		s.outage.passable, s.outage = true, nil
	})
}
