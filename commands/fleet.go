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

// presence is a runner that is connected to this replica.
type presence struct {
	work.Presence
	calls  int
	seenAt time.Time
}

type runnerID struct{ tenant, actor, name string }

// fleet knows who is present. A runner always has a call open, for a claim or on one, so it needs no heartbeat.
type fleet struct {
	mu      sync.Mutex
	present map[runnerID]*presence
}

// attend counts a runner as present until the returned function is called.
func (f *fleet) attend(r Runner, busy int) (leave func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	key := runnerID{r.tenant, r.actor, r.profile.Name}
	if f.present[key] == nil {
		f.forgetAbsent()
		f.present[key] = &presence{Presence: work.Presence{Tenant: r.tenant, Actor: r.actor, Since: time.Now()}}
	}
	presence := f.present[key]
	presence.Profile, presence.Queues, presence.calls, presence.Busy = r.profile, r.queues, presence.calls+1, presence.Busy+busy
	return func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		presence.calls, presence.Busy, presence.seenAt = presence.calls-1, presence.Busy-busy, time.Now()
	}
}

// Attend counts the runner as present, even between its calls, until the returned function is called.
func (r Runner) Attend() (leave func()) { return r.service.fleet.attend(r, 0) }

func (f *fleet) forgetAbsent() {
	maps.DeleteFunc(f.present, func(_ runnerID, p *presence) bool { return p.calls == 0 && time.Since(p.seenAt) > absenceGrace })
}

// OwnRunners lists those that are connected to this replica.
func (s *Service) OwnRunners() (runners []work.Presence) {
	s.fleet.mu.Lock()
	defer s.fleet.mu.Unlock()
	s.fleet.forgetAbsent()
	for _, present := range s.fleet.present {
		runners = append(runners, present.Presence)
	}
	return runners
}

// allRunners adds those of the other replicas. A balancer may spread one runner's calls over several.
func (s *Service) allRunners() []work.Presence {
	runners := s.OwnRunners()
	if s.ports.Roster == nil {
		return runners
	}
	live, _ := s.ports.Roster.Live()
	for _, member := range live {
		if member.ID == s.ports.Roster.Self().ID {
			continue
		}
		for _, other := range member.Runners {
			same := func(p work.Presence) bool {
				return p.Tenant == other.Tenant && p.Actor == other.Actor && p.Name == other.Name
			}
			if i := slices.IndexFunc(runners, same); i >= 0 {
				runners[i].Busy += other.Busy
			} else {
				runners = append(runners, other)
			}
		}
	}
	return runners
}

// Runners lists those that serve a tenant, by name. Of the server's own it shows only the tenant's share.
func (s *Service) Runners(tenant string) (runners []work.Presence) {
	terms := s.knownTenant(tenant)
	for _, presence := range s.allRunners() {
		switch shown := presence; {
		case presence.Tenant == tenant:
			runners = append(runners, shown)
		case presence.Tenant == "" && terms.Has(access.Runners):
			if most, limited := terms.Limit(access.ServerChecks); limited {
				shown.Slots = min(shown.Slots, most)
			}
			shown.Busy = min(s.countServerChecks(tenant), presence.Busy)
			runners = append(runners, shown)
		}
	}
	slices.SortFunc(runners, func(a, b work.Presence) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Actor, b.Actor))
	})
	return runners
}

// Capacity is how many runs of the worst served of checks the runners present could do at once, for a queue or with no
// name for any.
func (s *Service) Capacity(tenant, queue string, checks ...policy.Check) int {
	runners := slices.DeleteFunc(s.Runners(tenant), func(p work.Presence) bool { return queue != "" && !p.Serves(queue) })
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
