package storm

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"strconv"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
)

var traceEvents = flag.Bool("trace-events", false, "print all that happens in a storm")

// storm is one seeded history.
type storm struct {
	clock
	server
	reactor
	ci
	people
	ledger
	git   *git
	rules rules
	fault sabotage
	// branches are those that have been pushed for CI.
	branches map[string]bool

	// No new fault begins from calm on.
	calm                             time.Time
	badRate, priorityRate, crashRate float64
	ids                              int
}

var dawn = time.Date(2030, time.March, 4, 9, 0, 0, 0, time.UTC)

// newStorm takes the modes in turn, so that any five seeds in a row begin in all of them.
func newStorm(seed int, fault sabotage) *storm {
	s := &storm{clock: clock{now: dawn, random: rand.New(rand.NewPCG(uint64(seed), 0))}, ledger: newLedger(), git: newGit(), fault: fault, branches: map[string]bool{}}
	s.results, s.operation.State = map[*commit][]result{}, queue.Active
	s.rules = s.firstRules(policy.Modes()[seed%len(policy.Modes())])
	s.badRate, s.priorityRate = pick(s, 0.02, 0.1, 0.1, 0.3), pick(s, 0, 0.1, 0.5)
	s.flakeRate, s.crashRate = pick(s, 0, 0, 0.02, 0.1), pick(s, 0, 0.02)

	file := s.fault.rules(s.rules).file()
	s.trace("the policy is\n%s", file)
	rules, err := policy.Default().Amend(policy.Amendment{File: &file}, developer)
	must(err)
	s.decide(developer, queue.Create{Definition: queue.Created{
		ID: s.newID(), Name: "storm", Repository: "git.example.com/storm", Head: s.git.head.id, Policy: rules, PolicyDigest: rules.Digest(),
		Remote: repo.Remote{Tenant: access.DefaultTenant, URL: "https://git.example.com/storm.git", Target: "main"},
	}})

	length := s.between(2*time.Hour, 16*time.Hour)
	s.calm = dawn.Add(length)
	scatter := func(times int, do func()) {
		for range times {
			s.after(s.between(0, length), func() { s.whenServed(do) })
		}
	}
	scatter(30+s.random.IntN(121), func() { s.arrive(0) })
	// Each storm lacks some kinds of trouble, so that no kind always hides another.
	for _, trouble := range []struct {
		most int
		do   func()
	}{{15, s.meddle}, {3, s.crash}, {2, s.pause}, {4, s.changePolicy}, {4, func() { s.pushOutside(s.git.head.breakage) }}, {2, s.breakTarget}, {2, s.beginOutage}} {
		scatter(pick(s, 0, 1+s.random.IntN(trouble.most)), func() {
			s.upsets++
			trouble.do()
		})
	}
	return s
}

func (s *storm) isStormy() bool { return s.now.Before(s.calm) }

func (s *storm) newID() string {
	s.ids++
	return fmt.Sprintf("%08x-0000-4000-8000-000000000000", s.ids)
}

// Bounds after which a storm counts as endless. A serial queue needs under two days for the most changes.
const (
	longestAftermath = 5 * 24 * time.Hour
	mostSteps        = 30_000
)

// run goes on until nothing is left to happen, or a rule is broken.
func (s *storm) run() (broken *breach) {
	defer func() {
		if problem := recover(); problem != nil {
			s.breaks(noRefusal, "panic: %v\n%s", problem, debug.Stack())
		}
		broken = s.broken
	}()
	for steps := 0; len(s.agenda) > 0 && s.broken == nil; steps++ {
		s.keepNextAppointment()
		s.react()
		s.checkProgress()
		if steps > mostSteps || s.now.Sub(s.calm) > longestAftermath {
			s.breaks(ends, "it still goes on after %d steps, and %s of fair weather", steps, s.now.Sub(s.calm))
		}
	}
	s.checkEnd()
	return s.broken
}

func (s *storm) trace(format string, args ...any) {
	if *traceEvents {
		fmt.Printf("%s # %s\n", s.now.Format("02 15:04:05"), fmt.Sprintf(format, args...))
	}
}

func (s *storm) traceEvent(payload event.Payload) {
	if !*traceEvents {
		return
	}
	detail := string(mustJSON(payload))
	if built, ok := payload.(queue.CandidateBuilt); ok {
		detail = fmt.Sprintf("%s attempt %d %s, %d inherited of %v", built.ID.Short(), built.Attempt, built.Purpose, built.Inherited, s.git.commits[built.Commit].above(s.git.commits[built.Base]))
	}
	fmt.Printf("%s %s %s\n", s.now.Format("02 15:04:05"), payload.EventName(), detail)
}

func (r *revision) String() string { return r.change.name }

func weather(t *testing.T, first, count int) {
	for seed := first; seed < first+count; seed++ {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			s := newStorm(seed, sabotage{})
			if broken := s.run(); broken != nil {
				t.Errorf("%s: %s", s.rules.mode, broken)
			}
			t.Logf("%s: %d changes, %d events, %d runs of the %d allowed", s.rules.mode, len(s.changes), len(s.log), s.runs, s.runsAllowed)
		})
	}
}

const ordinaryStorms = 40

func TestStorms(t *testing.T) { weather(t, 0, ordinaryStorms) }

func TestASeedAlwaysGivesTheSameLog(t *testing.T) {
	t.Parallel()
	for seed := range len(policy.Modes()) {
		first, second := newStorm(seed, sabotage{}), newStorm(seed, sabotage{})
		first.run()
		second.run()
		if string(mustJSON(first.log)) != string(mustJSON(second.log)) {
			t.Errorf("seed %d gave two logs", seed)
		}
	}
}
