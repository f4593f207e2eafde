package graph

import (
	"context"
	"time"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/graph/model"
)

func permissionNames(permissions []access.Permission) []string {
	return mapped(permissions, func(permission access.Permission) string { return string(permission) })
}

func grantModel(grant access.Grant) *model.Grant {
	return &model.Grant{Role: grant.Role, Queue: optional(grant.Queue), Permissions: permissionNames(grant.Role.Permissions())}
}

func rightsOf(role *access.Role, grants []*model.GrantInput) access.Rights {
	return access.Rights{Role: valueOf(role), Grants: mapped(grants, func(g *model.GrantInput) access.Grant { return access.Grant{Role: g.Role, Queue: g.Queue} })}
}

func (queries) Viewer(ctx context.Context) (*model.Viewer, error) {
	token := tokenOf(ctx)
	return &model.Viewer{
		Actor: token.Actor, Tenant: token.Tenant, Role: optional(token.Role), Grants: mapped(token.Grants, grantModel),
		Permissions: permissionNames(token.Permissions("")), ExpiresAt: optionalTime(token.ExpiresAt), RequestsPerMinute: optional(token.RequestsPerMinute),
	}, nil
}

func (r queries) Server(ctx context.Context) (*model.Server, error) {
	return &model.Server{Version: r.Version, Runners: r.Commands.Capacity(callerOf(ctx).Tenant, ""), AuditKey: r.AuditKey, ReadPosition: r.Reader.Reached()}, nil
}

func tokenModel(token access.Token) *model.Token {
	return &model.Token{
		Name: token.Actor, Role: optional(token.Role), Grants: mapped(token.Grants, grantModel), ExpiresAt: optionalTime(token.ExpiresAt),
		RequestsPerMinute: optional(token.RequestsPerMinute), CreatedBy: token.CreatedBy, CreatedAt: token.CreatedAt,
	}
}

func (r queries) Tokens(ctx context.Context, tenant *string) ([]*model.Token, error) {
	tokens, err := r.Commands.Tokens(ctx, callerOf(ctx), valueOf(tenant))
	return mapped(tokens, tokenModel), err
}

func (r mutations) CreateToken(ctx context.Context, input model.CreateTokenInput) (*model.CreateTokenPayload, error) {
	// The domain takes these zeros for "none", which would be the opposite of what was asked.
	if input.ExpiresAt != nil && input.ExpiresAt.IsZero() || input.RequestsPerMinute != nil && *input.RequestsPerMinute == 0 {
		return nil, fault.New(fault.InvalidArgument, "a token's expiry and rate limit cannot be zero").Try("leave out what should not be limited")
	}
	outcome, bearer, err := r.Commands.CreateToken(ctx, callerOf(ctx), access.TokenCreated{
		Tenant: valueOf(input.Tenant), Name: input.Name, Rights: rightsOf(input.Role, input.Grants),
		ExpiresAt: valueOf(input.ExpiresAt).UTC(), RequestsPerMinute: valueOf(input.RequestsPerMinute),
	})
	if err != nil {
		return nil, err
	}
	// It is described as it began, even if it has expired since.
	token, err := outcome.State.Authenticate(access.HashToken(bearer), time.Time{})
	return &model.CreateTokenPayload{Position: outcome.Position, Token: tokenModel(token), Bearer: bearer}, err
}

func (r mutations) RevokeToken(ctx context.Context, input model.RevokeTokenInput) (*model.RevokeTokenPayload, error) {
	outcome, err := r.Commands.RevokeToken(ctx, request(ctx, input.IdempotencyKey), valueOf(input.Tenant), input.Name)
	return &model.RevokeTokenPayload{Position: outcome.Position, Name: input.Name}, err
}

func (r queries) Groups(ctx context.Context, tenant *string) ([]*model.Group, error) {
	groups, err := r.Commands.Groups(ctx, callerOf(ctx), valueOf(tenant))
	return mapped(groups, func(group access.Group) *model.Group {
		return &model.Group{Name: group.Name, Role: optional(group.Role), Grants: mapped(group.Grants, grantModel)}
	}), err
}

func (r mutations) SetGroup(ctx context.Context, input model.SetGroupInput) (*model.GroupPayload, error) {
	wanted := access.Group{Tenant: valueOf(input.Tenant), Name: input.Name, Rights: rightsOf(input.Role, input.Grants)}
	outcome, err := r.Commands.SetGroup(ctx, request(ctx, input.IdempotencyKey), wanted)
	return &model.GroupPayload{Position: outcome.Position, Name: input.Name}, err
}

func (r mutations) DeleteGroup(ctx context.Context, input model.DeleteGroupInput) (*model.GroupPayload, error) {
	outcome, err := r.Commands.DeleteGroup(ctx, request(ctx, input.IdempotencyKey), valueOf(input.Tenant), input.Name)
	return &model.GroupPayload{Position: outcome.Position, Name: input.Name}, err
}
