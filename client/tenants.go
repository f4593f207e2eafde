package client

import "context"

// Tenant reads a tenant's loans and quotas. An empty name is the caller's own.
func (c *Client) Tenant(ctx context.Context, name string) (Tenant, error) {
	data, err := getTenant(ctx, c.prompt(), nullIfZero(name))
	return data.Tenant, err
}

// Tenants lists the whole site's.
func (c *Client) Tenants(ctx context.Context) ([]Tenant, error) {
	data, err := listTenants(ctx, c.prompt())
	return data.Tenants, err
}

// CreateTenant adds a tenant to the site.
func (c *Client) CreateTenant(ctx context.Context, input CreateTenantInput) (TenantPayload, error) {
	input.IdempotencyKey = keyOrRandom(input.IdempotencyKey)
	data, err := createTenant(ctx, c.prompt(), input)
	return data.CreateTenant, err
}

// SetTenant changes a tenant's loans and quotas.
func (c *Client) SetTenant(ctx context.Context, input SetTenantInput) (TenantPayload, error) {
	input.IdempotencyKey = keyOrRandom(input.IdempotencyKey)
	data, err := setTenant(ctx, c.prompt(), input)
	return data.SetTenant, err
}
