package graph

import (
	"context"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/graph/model"
)

func (queries) Viewer(ctx context.Context) (*model.Viewer, error) {
	caller := callerOf(ctx)
	permissions := mapped(caller.Permissions(""), func(permission access.Permission) string { return string(permission) })
	return &model.Viewer{Actor: caller.Actor, Tenant: caller.Tenant, Role: caller.Role, Permissions: permissions}, nil
}

func (r queries) Server(ctx context.Context) (*model.Server, error) {
	return &model.Server{Version: r.Version, Runners: r.Commands.Capacity(callerOf(ctx).Tenant), AuditKey: r.AuditKey}, nil
}

func tokenModel(token access.Token) *model.Token {
	return &model.Token{Name: token.Actor, Role: token.Role, CreatedBy: token.CreatedBy, CreatedAt: token.CreatedAt}
}

func (r queries) Tokens(ctx context.Context) ([]*model.Token, error) {
	tokens, err := r.Commands.Tokens(ctx, callerOf(ctx))
	return mapped(tokens, tokenModel), err
}

func (r mutations) CreateToken(ctx context.Context, input model.CreateTokenInput) (*model.CreateTokenPayload, error) {
	outcome, bearer, err := r.Commands.CreateToken(ctx, callerOf(ctx), input.Name, input.Role)
	if err != nil {
		return nil, err
	}
	token, _ := outcome.State.ByHash.Get(access.HashToken(bearer))
	return &model.CreateTokenPayload{Position: outcome.Position, Token: tokenModel(token), Bearer: bearer}, nil
}

func (r mutations) RevokeToken(ctx context.Context, input model.RevokeTokenInput) (*model.RevokeTokenPayload, error) {
	outcome, err := r.Commands.RevokeToken(ctx, request(ctx, input.IdempotencyKey), input.Name)
	return &model.RevokeTokenPayload{Position: outcome.Position, Name: input.Name}, err
}

func (r queries) Secrets(ctx context.Context) ([]*model.Secret, error) {
	caller := callerOf(ctx)
	if err := caller.Require(access.Administer); err != nil {
		return nil, err
	}
	secrets, err := r.ListSecrets(ctx, caller.Tenant)
	return mapped(secrets, func(secret Secret) *model.Secret {
		return &model.Secret{Name: secret.Name, UpdatedAt: secret.UpdatedAt}
	}), err
}

func (r mutations) SetSecret(ctx context.Context, input model.SetSecretInput) (*model.SecretPayload, error) {
	existed, err := r.Commands.SetSecret(ctx, callerOf(ctx), input.Name, input.Value)
	return &model.SecretPayload{Name: input.Name, Existed: existed}, err
}

func (r mutations) DeleteSecret(ctx context.Context, input model.DeleteSecretInput) (*model.SecretPayload, error) {
	existed, err := r.Commands.DeleteSecret(ctx, callerOf(ctx), input.Name)
	return &model.SecretPayload{Name: input.Name, Existed: existed}, err
}
