package client

import "context"

// Viewer reads who the token is, and what it may do.
func (c *Client) Viewer(ctx context.Context) (Viewer, error) {
	data, err := getViewer(ctx, c.prompt())
	return data.Viewer, err
}

// Server reads the server's release, how many runners it has, and the key that verifies its audit exports.
func (c *Client) Server(ctx context.Context) (Server, error) {
	data, err := getServer(ctx, c.prompt())
	return data.Server, err
}

// Tokens lists a tenant's tokens and sign-ins in force, by name. An empty name is the caller's own, and any other
// takes the site's admin.
func (c *Client) Tokens(ctx context.Context, tenant string) ([]Token, error) {
	data, err := listTokens(ctx, c.prompt(), nullIfZero(tenant))
	return data.Tokens, err
}

// CreateToken makes a token. It is sent only once, since only the first answer holds the bearer:
// after an Error with OutcomeUnknown, revoke the token and make it again.
func (c *Client) CreateToken(ctx context.Context, input CreateTokenInput) (CreateTokenPayload, error) {
	data, err := createToken(ctx, c.once(), input)
	return data.CreateToken, err
}

// RevokeToken ends a token at once.
func (c *Client) RevokeToken(ctx context.Context, input RevokeTokenInput) (RevokeTokenPayload, error) {
	input.IdempotencyKey = keyOrRandom(input.IdempotencyKey)
	data, err := revokeToken(ctx, c.prompt(), input)
	return data.RevokeToken, err
}

// Secrets lists the stored secrets, by name and without their values.
func (c *Client) Secrets(ctx context.Context) ([]Secret, error) {
	data, err := listSecrets(ctx, c.prompt())
	return data.Secrets, err
}

// SetSecret stores a secret, or replaces its value.
func (c *Client) SetSecret(ctx context.Context, input SetSecretInput) (SecretPayload, error) {
	data, err := setSecret(ctx, c.prompt(), input)
	return data.SetSecret, err
}

// DeleteSecret deletes a secret, if there is one of that name.
func (c *Client) DeleteSecret(ctx context.Context, input DeleteSecretInput) (SecretPayload, error) {
	data, err := deleteSecret(ctx, c.prompt(), input)
	return data.DeleteSecret, err
}

// Groups lists those that have roles in a tenant. An empty name is the caller's own.
func (c *Client) Groups(ctx context.Context, tenant string) ([]Group, error) {
	data, err := listGroups(ctx, c.prompt(), nullIfZero(tenant))
	return data.Groups, err
}

// SetGroup gives the members of a group of the identity provider their roles.
func (c *Client) SetGroup(ctx context.Context, input SetGroupInput) (GroupPayload, error) {
	input.IdempotencyKey = keyOrRandom(input.IdempotencyKey)
	data, err := setGroup(ctx, c.prompt(), input)
	return data.SetGroup, err
}

// DeleteGroup takes its roles from a group.
func (c *Client) DeleteGroup(ctx context.Context, input DeleteGroupInput) (GroupPayload, error) {
	input.IdempotencyKey = keyOrRandom(input.IdempotencyKey)
	data, err := deleteGroup(ctx, c.prompt(), input)
	return data.DeleteGroup, err
}

// RotateSecretKey encrypts every secret with a new key.
func (c *Client) RotateSecretKey(ctx context.Context, input RotateSecretKeyInput) (RotateSecretKeyPayload, error) {
	data, err := rotateSecretKey(ctx, c.prompt(), input)
	return data.RotateSecretKey, err
}
