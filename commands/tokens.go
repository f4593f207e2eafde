package commands

import (
	"cmp"
	"context"
	"crypto/rand"
	"time"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/queue"
)

// NewBearer makes a token's value. Its prefix lets secret scanners recognise it.
func NewBearer() string { return "ilk_" + rand.Text() + rand.Text() }

// DirectoryOutcome is a decision about tenants, tokens or groups.
type DirectoryOutcome = Outcome[access.Directory]

// Authenticate finds the token in force that has a value. The channel is closed when that may have changed, except by
// its expiry.
func (s *Service) Authenticate(ctx context.Context, bearer string) (access.Token, <-chan struct{}, error) {
	directory, changed, err := s.directory.watch(ctx, access.TokenStream)
	if err != nil {
		return access.Token{}, nil, err
	}
	token, err := directory.Authenticate(access.HashToken(bearer), time.Now())
	if err != nil && s.hasCompany() {
		// Another replica may have made it a moment ago. If so, changed is closed, and the caller merely asks again.
		if latest, readErr := s.directory.read(ctx, access.TokenStream); readErr == nil {
			token, err = latest.State.Authenticate(access.HashToken(bearer), time.Now())
		}
	}
	return token, changed, err
}

func (s *Service) amendDirectory(
	ctx context.Context, request Request, cause string, decide func(access.Directory, time.Time) ([]event.Payload, error),
) (DirectoryOutcome, error) {
	return s.directory.update(ctx, access.TokenStream, request.shared(), cause, func(d access.Directory, stamp event.Stamp) ([]event.Payload, error) {
		return decide(d, stamp.At)
	})
}

// InstallAdminToken makes bearer the admin token, in place of any other. Whoever can write the server's data folder
// is its admin, which is also the way back in when every token is lost.
func (s *Service) InstallAdminToken(ctx context.Context, bearer string) error {
	_, err := s.amendDirectory(ctx, system(access.DefaultTenant), "install_admin_token", func(d access.Directory, now time.Time) ([]event.Payload, error) {
		return d.InstallAdminToken(access.HashToken(bearer), now)
	})
	return err
}

// CreateToken makes a token in the tenant that it names, or else the caller's, and returns its value.
func (s *Service) CreateToken(ctx context.Context, caller access.Caller, wanted access.TokenCreated) (outcome DirectoryOutcome, bearer string, err error) {
	if caller, err = s.adminOf(ctx, caller, wanted.Tenant); err == nil {
		err = s.checkGrants(ctx, caller.Tenant, wanted.Rights)
	}
	if err != nil {
		return outcome, "", err
	}
	bearer = NewBearer()
	wanted.Tenant, wanted.Hash = caller.Tenant, access.HashToken(bearer)
	outcome, err = s.amendDirectory(ctx, Request{Caller: caller}, "create_token", func(d access.Directory, now time.Time) ([]event.Payload, error) {
		return d.CreateToken(wanted, now)
	})
	return outcome, bearer, err
}

// checkGrants refuses a role on a queue that does not exist, which is more likely a slip than a plan.
func (s *Service) checkGrants(ctx context.Context, tenant string, rights access.Rights) error {
	if err := rights.Check(); err != nil {
		return err
	}
	for _, grant := range rights.Grants {
		if version, err := s.queues.read(ctx, queue.Key{Tenant: tenant, Name: grant.Queue}.Stream()); err != nil || !version.State.Exists() {
			return cmp.Or(err, queue.NoSuchQueue(grant.Queue))
		}
	}
	return nil
}

// RevokeToken ends a token, or every sign-in of a person.
func (s *Service) RevokeToken(ctx context.Context, request Request, tenant, name string) (outcome DirectoryOutcome, err error) {
	if request.Caller, err = s.adminOf(ctx, request.Caller, tenant); err != nil {
		return outcome, err
	}
	if err := request.Caller.CheckRevoking(name); err != nil {
		return outcome, err
	}
	return s.amendDirectory(ctx, request, "revoke_token", func(d access.Directory, now time.Time) ([]event.Payload, error) {
		return d.RevokeToken(request.Caller.Tenant, name, now)
	})
}

// Tokens lists the tokens and sign-ins of a tenant, which is the caller's unless named.
func (s *Service) Tokens(ctx context.Context, caller access.Caller, tenant string) ([]access.Token, error) {
	caller, err := s.adminOf(ctx, caller, tenant)
	if err != nil {
		return nil, err
	}
	directory, _, err := s.directory.watch(ctx, access.TokenStream)
	return directory.Tokens(caller.Tenant, time.Now()), err
}
