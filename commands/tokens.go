package commands

import (
	"context"
	"crypto/rand"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/fault"
)

// AdminTokenName is the name of the token that a server writes to its data folder.
const AdminTokenName = "admin"

// NewBearer makes a token's value. Its prefix lets secret scanners recognise it.
func NewBearer() string { return "ilk_" + rand.Text() + rand.Text() }

// Authenticate finds the caller whom a token stands for. The channel is closed when that may have changed.
func (s *Service) Authenticate(ctx context.Context, bearer string) (access.Caller, <-chan struct{}, error) {
	tokens, changed, err := s.tokens.watch(ctx, access.TokenStream)
	if err != nil {
		return access.Caller{}, nil, err
	}
	token, found := tokens.ByHash.Get(access.HashToken(bearer))
	if !found {
		return access.Caller{}, nil, fault.New(fault.Unauthenticated, "the token is not one of this server's, or has been revoked").
			Try("set INTERLOCK_TOKEN; the admin token is in admin.token in the server's data folder")
	}
	return token.Caller, changed, nil
}

// InstallAdminToken makes bearer the admin token, in place of any other. Whoever can write the server's data folder
// is its admin, which is also the way back in when every token is lost.
func (s *Service) InstallAdminToken(ctx context.Context, bearer string) error {
	wanted := access.TokenCreated{Tenant: access.DefaultTenant, Name: AdminTokenName, Role: access.Admin, Hash: access.HashToken(bearer)}
	_, err := s.tokens.update(ctx, access.TokenStream, system(access.DefaultTenant), "install_admin_token",
		func(tokens access.Tokens, _ event.Stamp) ([]event.Payload, error) { return tokens.Create(wanted, true) })
	return err
}

// CreateToken makes a token, and returns its value.
func (s *Service) CreateToken(ctx context.Context, caller access.Caller, name string, role access.Role) (Outcome[access.Tokens], string, error) {
	if err := caller.Require(access.Administer); err != nil {
		return Outcome[access.Tokens]{}, "", err
	}
	bearer := NewBearer()
	wanted := access.TokenCreated{Tenant: caller.Tenant, Name: name, Role: role, Hash: access.HashToken(bearer)}
	outcome, err := s.tokens.update(ctx, access.TokenStream, Request{Caller: caller}, "create_token",
		func(tokens access.Tokens, _ event.Stamp) ([]event.Payload, error) {
			return tokens.Create(wanted, false)
		})
	return outcome, bearer, err
}

// RevokeToken ends a token.
func (s *Service) RevokeToken(ctx context.Context, request Request, name string) (Outcome[access.Tokens], error) {
	if err := request.Caller.Require(access.Administer); err != nil {
		return Outcome[access.Tokens]{}, err
	}
	if name == AdminTokenName && request.Caller.Actor == AdminTokenName {
		return Outcome[access.Tokens]{}, fault.New(fault.FailedPrecondition, "the admin token cannot revoke itself, which could leave nobody able to sign in").
			Try("to replace it, delete admin.token from the data folder and restart the server; to do without it, revoke it with another admin's token")
	}
	return s.tokens.update(ctx, access.TokenStream, request, "revoke_token",
		func(tokens access.Tokens, _ event.Stamp) ([]event.Payload, error) {
			return tokens.Revoke(request.Caller.Tenant, name)
		})
}

// Tokens lists the tokens of the caller's tenant.
func (s *Service) Tokens(ctx context.Context, caller access.Caller) ([]access.Token, error) {
	if err := caller.Require(access.Administer); err != nil {
		return nil, err
	}
	tokens, _, err := s.tokens.watch(ctx, access.TokenStream)
	return tokens.Of(caller.Tenant), err
}
