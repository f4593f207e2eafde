package commands

import (
	"context"
	"strings"
	"time"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/reservation"
)

// Usage counts what a tenant has of a thing. It returns nil for a quota that is no count, but each token's rate.
func (s *Service) Usage(ctx context.Context, tenant string, quota access.Quota) (_ *int, err error) {
	var count int
	switch quota {
	case access.Queues:
		reservations, _, err := s.reservations.watch(ctx, reservation.Stream)
		if err == nil {
			count, err = s.countQueues(ctx, reservations, tenant)
		}
		return &count, err
	case access.Items:
		count = s.countItems(tenant)
	case access.ServerChecks:
		count = s.countServerChecks(tenant)
	case access.Tokens:
		directory, _, err := s.directory.watch(ctx, access.TokenStream)
		return new(directory.CountTokens(tenant, time.Now())), err
	case access.Secrets:
		count, err = s.ports.Secrets.Count(ctx, tenant)
	case access.Webhooks:
		all, _, err := s.WatchOutgoingWebhooks(ctx)
		return new(len(all.Of(tenant))), err
	default:
		return nil, nil
	}
	return &count, err
}

// allowMore refuses to let a tenant have so many more of a thing. It counts only where there is a quota.
func (s *Service) allowMore(ctx context.Context, name string, quota access.Quota, more int) error {
	tenant, err := s.Tenant(ctx, name)
	if _, limited := tenant.Limit(quota); err != nil || !limited || more == 0 {
		return err
	}
	used, err := s.Usage(ctx, name, quota)
	if err != nil {
		return err
	}
	return tenant.Allow(quota, *used+more)
}

// countQueues includes those that are reserved and about to be created.
func (s *Service) countQueues(ctx context.Context, reservations reservation.State, tenant string) (count int, err error) {
	for _, claim := range reservations.Of(tenant) {
		named, _, err := s.Watch(ctx, claim.Key())
		if err != nil {
			return 0, err
		}
		if !named.Exists() || claim.HeldBy(named) {
			count++
		}
	}
	return count, nil
}

// countItems counts those that are in line, or will join it without being asked for again.
func (s *Service) countItems(tenant string) (count int) {
	for state := range s.knownQueues() {
		if state.Tenant == tenant {
			count += state.Items.Len() - state.SetAside.Len()
		}
	}
	return count
}

// allowItems refuses changes that would take a queue's tenant over its quota. One that is on its way adds nothing.
func (s *Service) allowItems(ctx context.Context, state queue.State, changes ...repo.Change) error {
	added := map[string]bool{}
	for _, change := range changes {
		if !state.Wants(change.Name) {
			added[change.Name] = true
		}
	}
	return s.allowMore(ctx, state.Tenant, access.Items, len(added))
}

func (s *Service) countServerChecks(tenant string) (count int) {
	all, _ := s.workplaces()
	for _, place := range all {
		if place.tenant() != tenant {
			continue
		}
		for _, hold := range place.Holds() {
			if strings.HasPrefix(hold.Holder, LocalRunnerPrefix) {
				count++
			}
		}
	}
	return count
}
