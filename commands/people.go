package commands

import (
	"context"
	"time"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/event"
)

// Groups lists those that have roles in a tenant, which is the caller's unless named.
func (s *Service) Groups(ctx context.Context, caller access.Caller, tenant string) ([]access.Group, error) {
	caller, err := s.adminOf(ctx, caller, tenant)
	if err != nil {
		return nil, err
	}
	directory, _, err := s.directory.watch(ctx, access.TokenStream)
	return directory.Groups(caller.Tenant), err
}

// SetGroup gives a group its roles, in the tenant that it names or else the caller's.
func (s *Service) SetGroup(ctx context.Context, request Request, wanted access.Group) (outcome DirectoryOutcome, err error) {
	if request.Caller, err = s.adminOf(ctx, request.Caller, wanted.Tenant); err == nil {
		err = s.checkGrants(ctx, request.Caller.Tenant, wanted.Rights)
	}
	if err != nil {
		return outcome, err
	}
	wanted.Tenant = request.Caller.Tenant
	return s.amendDirectory(ctx, request, "set_group", func(d access.Directory, _ time.Time) ([]event.Payload, error) { return d.SetGroup(wanted) })
}

// DeleteGroup takes all its roles from a group.
func (s *Service) DeleteGroup(ctx context.Context, request Request, tenant, name string) (outcome DirectoryOutcome, err error) {
	if request.Caller, err = s.adminOf(ctx, request.Caller, tenant); err != nil {
		return outcome, err
	}
	return s.amendDirectory(ctx, request, "delete_group", func(d access.Directory, _ time.Time) ([]event.Payload, error) {
		return d.DeleteGroup(request.Caller.Tenant, name)
	})
}

// TenantsOf names the tenants that a person may sign in to.
func (s *Service) TenantsOf(ctx context.Context, person access.Person) ([]string, error) {
	directory, _, err := s.directory.watch(ctx, access.TokenStream)
	return directory.TenantsOf(person), err
}

// SignIn returns a token for a person whom the identity provider has vouched for.
func (s *Service) SignIn(ctx context.Context, tenant string, person access.Person) (bearer string, err error) {
	bearer = NewBearer()
	_, err = s.amendDirectory(ctx, asActor(tenant, person.Actor()), "sign_in", func(d access.Directory, now time.Time) ([]event.Payload, error) {
		return d.SignIn(tenant, person, access.HashToken(bearer), now)
	})
	return bearer, err
}
