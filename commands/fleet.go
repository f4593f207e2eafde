package commands

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/interlock-mq/interlock/domain/access"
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
	// Queues, unless nil, are the only ones that it serves.
	Queues []string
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
	presence.Profile, presence.Queues, presence.calls, presence.Busy = r.profile, r.queues, presence.calls+1, presence.Busy+busy
	return func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		presence.calls, presence.Busy, presence.seenAt = presence.calls-1, presence.Busy-busy, time.Now()
	}
}

func (f *fleet) forgetAbsent() {
	maps.DeleteFunc(f.present, func(_ [3]string, p *Presence) bool { return p.calls == 0 && time.Since(p.seenAt) > absenceGrace })
}

// Serves reports whether the runner takes a queue's checks, labels aside.
func (p Presence) Serves(queue string) bool {
	return p.Queues == nil || slices.Contains(p.Queues, queue)
}

// Runners lists those that serve a tenant, by name. Of the server's own it shows only the tenant's share.
func (s *Service) Runners(tenant string) (runners []Presence) {
	terms := s.knownTenant(tenant)
	s.fleet.mu.Lock()
	defer s.fleet.mu.Unlock()
	s.fleet.forgetAbsent()
	for _, presence := range s.fleet.present {
		switch shown := *presence; {
		case presence.Tenant == tenant:
			runners = append(runners, shown)
		case presence.Tenant == "" && terms.Has(access.Runners):
			if most, limited := terms.Limit(access.ServerChecks); limited {
				shown.Slots = min(shown.Slots, most)
			}
			shown.Busy = s.countServerChecks(tenant)
			runners = append(runners, shown)
		}
	}
	slices.SortFunc(runners, func(a, b Presence) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Actor, b.Actor)) })
	return runners
}

// Capacity is how many runs of the worst served of checks the runners present could do at once, for a queue or with no
// name for any.
func (s *Service) Capacity(tenant, queue string, checks ...policy.Check) int {
	runners := slices.DeleteFunc(s.Runners(tenant), func(p Presence) bool { return queue != "" && !p.Serves(queue) })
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
