package storm

import (
	"time"

	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
)

// reactor is what the server remembers of its effects. It does one at a time, and each takes a while.
type reactor struct {
	busy, polling bool
	// remoteMoved is true while a look at the remote may show something new.
	remoteMoved bool
	alarm       time.Time
}

// react starts the next effect that is due.
func (s *storm) react() {
	if !s.isUp() {
		return
	}
	if deadline, timed := s.state.NextDeadline(s.now, s.listening); timed && !s.now.Before(deadline) {
		s.tell(queue.Expire{Listening: s.listening})
	}
	s.claimChecks()
	if s.remoteMoved && !s.polling {
		s.polling = true
		s.inThisLife(s.between(time.Second, time.Minute), func() {
			s.polling, s.remoteMoved = false, s.state.Submission != nil
			s.tell(queue.Observe{Observation: s.observation(s.state.Watched())})
		})
	}
	if !s.busy {
		s.startEffect()
	}
	if deadline, timed := s.state.NextDeadline(s.now, s.listening); timed && (!s.alarm.After(s.now) || deadline.Before(s.alarm)) {
		s.alarm = deadline
		s.after(max(deadline.Sub(s.now), 0), func() {})
	}
}

func (s *storm) startEffect() {
	if open := s.state.Submission; open != nil {
		s.takeTime(func() {
			s.tell(queue.RecordPush{Submission: open.ID, Push: repo.Push{Outcome: repo.PushUnclear, Detail: "the server restarted"}})
			s.resolve(open, "")
		})
	} else if candidate, due := s.state.NextPublication(); due {
		s.publish(candidate)
	} else if candidate, _, due := s.state.NextLanding(); due {
		s.takeTime(func() { s.submit(candidate) })
	} else if plan, due := s.state.NextBuild(); due && s.fault.builds() {
		report, err := s.state.Follow(plan, s.git.build)
		must(err)
		s.takeTime(func() { s.tell(report) })
	}
}

// takeTime lets the world move on between an effect's start and its report, mostly a little and sometimes a lot.
func (s *storm) takeTime(finish func()) {
	delay := s.between(time.Millisecond, time.Second)
	if s.isStormy() && s.chance(0.08) {
		delay = s.between(10*time.Second, 3*time.Minute)
	}
	s.busy = true
	s.inThisLife(delay, func() {
		s.busy = false
		finish()
	})
}

func (s *storm) crashesNow() bool {
	crashes := s.isStormy() && s.chance(s.crashRate)
	if crashes {
		s.crash()
	}
	return crashes
}

func (s *storm) publish(candidate *queue.Candidate) {
	publication := candidate.Publication()
	s.takeTime(func() {
		if !s.branches[publication.Branch] {
			s.branches[publication.Branch] = true
			s.startOutsideCI(s.git.commits[publication.Commit], publication.Branch)
		}
		if !s.crashesNow() {
			s.tell(queue.RecordPublication{Candidate: candidate.ID, Publication: publication, Published: repo.Published{Permitted: publication.Permit != ""}})
		}
	})
}

func (s *storm) submit(candidate *queue.Candidate) {
	s.tell(queue.Submit{ID: s.newID(), Candidate: candidate.ID, Attempt: candidate.Attempt, PolicyVersion: s.state.PolicyVersion, Observation: s.observation(s.state.Watched())})
	open := s.state.Submission
	if open == nil || s.crashesNow() {
		return
	}
	s.takeTime(func() {
		if s.git.head.id != open.Expected {
			s.resolve(open, "stale info")
			return
		}
		s.land(s.git.commits[open.Commit])
		if !s.crashesNow() {
			s.tell(queue.RecordPush{Submission: open.ID, Push: repo.Push{Outcome: repo.PushAccepted}})
			s.takeTime(func() { s.resolve(open, "") })
		}
	})
}

func (s *storm) land(pushed *commit) {
	s.checkLanding(pushed)
	for _, r := range pushed.above(s.git.head) {
		r.landed = true
	}
	s.moveTarget(pushed)
}

func (s *storm) moveTarget(to *commit) {
	if was := s.git.head.breakage; was != 0 && to.breakage == 0 {
		s.breakages[was-1].passable = true
	}
	s.git.head = to
}

func (s *storm) resolve(open *queue.Submission, refusal string) {
	found := repo.Inspection{Head: s.git.head.id}
	if s.git.head.descendsFrom(s.git.commits[open.Commit]) {
		found.Landed, found.Tree = true, repo.TreeID(open.Commit)
	}
	s.remoteMoved = s.remoteMoved || !found.Landed
	s.tell(queue.Resolve{Submission: open.ID, Inspection: found, Fenced: true, Refusal: refusal, IncidentID: s.newID()})
}
