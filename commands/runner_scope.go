package commands

import (
	"context"
	"slices"

	"github.com/interlock-mq/interlock/domain/access"
)

// serves reports whether the runner may have work of a tenant's queue.
func (r Runner) serves(tenant, queue string) bool {
	return r.servesTenant(tenant) && r.servesQueue(queue)
}

func (r Runner) servesTenant(tenant string) bool {
	if r.tenant == "" {
		return r.service.knownTenant(tenant).Has(access.Runners)
	}
	return r.tenant == tenant
}

func (r Runner) servesQueue(name string) bool {
	return r.queues == nil || slices.Contains(r.queues, name)
}

// hasRoomFor keeps the server's own runner within a tenant's quota. Its slots claim one at a time, so
// only two replicas that claim at once can pass it.
func (r Runner) hasRoomFor(tenant string) bool {
	most, limited := r.service.knownTenant(tenant).Limit(access.ServerChecks)
	return r.tenant != "" || !limited || r.service.countServerChecks(tenant) < most
}

// loansChanged returns a channel that is closed when serves or hasRoomFor may answer otherwise for the server's own runner.
func (r Runner) loansChanged(ctx context.Context) <-chan struct{} {
	if r.tenant != "" {
		return nil
	}
	_, changed, _ := r.service.directory.watch(ctx, access.TokenStream) // In an outage the loans stand as last known.
	return changed
}
