package commands

import (
	"context"
	"time"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/event"
)

// Tenant returns a tenant's loans and quotas, to whatever must keep to them. It needs no permission.
func (s *Service) Tenant(ctx context.Context, name string) (access.Tenant, error) {
	directory, _, err := s.directory.watch(ctx, access.TokenStream)
	if err != nil {
		return access.Tenant{}, err
	}
	return directory.Tenant(name)
}

// knownTenant is Tenant for where the log cannot be waited for. Every request has just brought it up to date.
func (s *Service) knownTenant(name string) access.Tenant {
	var directory access.Directory
	if known := s.directory.held(access.TokenStream); known != nil {
		directory = known.State
	}
	tenant, _ := directory.Tenant(name)
	return tenant
}

// visiting is the site's admin at work in a tenant, under a name that none of that tenant's tokens can have.
func visiting(caller access.Caller, tenant string) access.Caller {
	if tenant == caller.Tenant {
		return caller
	}
	return access.Caller{Tenant: tenant, Actor: "site:" + caller.Actor}
}

// adminOf authorizes the managing of a tenant's tokens and groups, and returns who that is recorded for. An empty name
// is the caller's own tenant.
func (s *Service) adminOf(ctx context.Context, caller access.Caller, tenant string) (access.Caller, error) {
	if err := caller.Require(access.Administer); err != nil || tenant == "" || tenant == caller.Tenant {
		return caller, err
	}
	if err := caller.Require(access.AdministerSite); err != nil {
		return caller, err
	}
	_, err := s.Tenant(ctx, tenant)
	return visiting(caller, tenant), err
}

// CreateTenant adds a tenant to the site.
func (s *Service) CreateTenant(ctx context.Context, request Request, name string, terms access.Terms) (DirectoryOutcome, error) {
	return s.amendTenant(ctx, request, name, "create_tenant", func(d access.Directory, _ time.Time) ([]event.Payload, error) {
		return d.CreateTenant(name, terms)
	})
}

// SetTenant changes a tenant's loans and quotas, for the queues that it has too.
func (s *Service) SetTenant(ctx context.Context, request Request, name string, terms access.Terms) (DirectoryOutcome, error) {
	return s.amendTenant(ctx, request, name, "set_tenant", func(d access.Directory, _ time.Time) ([]event.Payload, error) {
		return d.SetTenant(name, terms)
	})
}

func (s *Service) amendTenant(
	ctx context.Context, request Request, name, cause string, decide func(access.Directory, time.Time) ([]event.Payload, error),
) (DirectoryOutcome, error) {
	if err := request.Caller.Require(access.AdministerSite); err != nil {
		return DirectoryOutcome{}, err
	}
	request.Caller = visiting(request.Caller, name)
	return s.amendDirectory(ctx, request, cause, decide)
}

// Tenants lists the whole site's.
func (s *Service) Tenants(ctx context.Context, caller access.Caller) ([]access.Tenant, error) {
	if err := caller.Require(access.AdministerSite); err != nil {
		return nil, err
	}
	directory, _, err := s.directory.watch(ctx, access.TokenStream)
	return directory.Tenants(), err
}

// ShowTenant returns a tenant, which is the caller's unless named.
func (s *Service) ShowTenant(ctx context.Context, caller access.Caller, name string) (access.Tenant, error) {
	caller, err := s.adminOf(ctx, caller, name)
	if err != nil {
		return access.Tenant{}, err
	}
	return s.Tenant(ctx, caller.Tenant)
}
