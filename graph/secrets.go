package graph

import (
	"cmp"
	"context"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/text"
	"github.com/interlock-mq/interlock/graph/model"
)

// Rotation is what a change of the key that encrypts secrets did.
type Rotation struct {
	KeyID                   string
	Reencrypted, Unreadable int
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

func (r mutations) RotateSecretKey(ctx context.Context, input model.RotateSecretKeyInput) (*model.RotateSecretKeyPayload, error) {
	caller, reason := callerOf(ctx), valueOf(input.Reason)
	if err := cmp.Or(caller.Require(access.AdministerSite), text.CheckProse("the reason", reason, text.MaxReasonBytes)); err != nil {
		return nil, err
	}
	rotation, err := r.RotateKey(ctx)
	if err != nil {
		return nil, err
	}
	r.Logger.Info("the key that encrypts secrets was rotated", "actor", caller.Actor, "reason", reason, "key", rotation.KeyID)
	return &model.RotateSecretKeyPayload{KeyID: rotation.KeyID, Reencrypted: rotation.Reencrypted, Unreadable: rotation.Unreadable}, nil
}
