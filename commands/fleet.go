package commands

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/work"
)

// absenceGrace covers the moment between one call of a runner and its next.
const absenceGrace = 5 * time.Second

// Presence is a runner that is connected.
type Presence struct {
	work.Profile
	// Tenant is empty for the server's own runner, which serves all.
	Tenant string
	Actor  string
	Since  time.Time
	// Busy counts the checks that it runs.
	Busy int

	calls  int
	seenAt time.Time
}

// fleet knows who is present. A runner always has a call open, for a claim or on one, so this needs no heartbeat and
// no storage.
type fleet struct {
	mu      sync.Mutex
	present map[[3]string]*Presence
}

// attend counts a runner as present until the returned function is called.
func (f *fleet) attend(r Runner, busy int) (leave func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	key := [3]string{r.tenant, r.actor, r.profile.Name}
	if f.present[key] == nil {
		f.forgetAbsent()
		f.present[key] = &Presence{Tenant: r.tenant, Actor: r.actor, Since: time.Now()}
	}
	presence := f.present[key]
	presence.Profile, presence.calls, presence.Busy = r.profile, presence.calls+1, presence.Busy+busy
	return func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		presence.calls, presence.Busy, presence.seenAt = presence.calls-1, presence.Busy-busy, time.Now()
	}
}

func (f *fleet) forgetAbsent() {
	maps.DeleteFunc(f.present, func(_ [3]string, p *Presence) bool { return p.calls == 0 && time.Since(p.seenAt) > absenceGrace })
}

// Runners lists those that serve a tenant, by name.
func (s *Service) Runners(tenant string) (runners []Presence) {
	s.fleet.mu.Lock()
	defer s.fleet.mu.Unlock()
	s.fleet.forgetAbsent()
	for _, presence := range s.fleet.present {
		if presence.Tenant == tenant || presence.Tenant == "" {
			runners = append(runners, *presence)
		}
	}
	slices.SortFunc(runners, func(a, b Presence) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Actor, b.Actor)) })
	return runners
}

// Capacity is how many runs of the worst served of checks the runners present could do at once.
func (s *Service) Capacity(tenant string, checks ...policy.Check) int {
	runners := s.Runners(tenant)
	slotsFor := func(labels []string) (slots int) {
		for _, runner := range runners {
			if work.Suits(runner.Labels, labels) {
				slots += runner.Slots
			}
		}
		return slots
	}
	least := slotsFor(nil)
	for _, check := range checks {
		least = min(least, slotsFor(check.Labels))
	}
	return least
}
