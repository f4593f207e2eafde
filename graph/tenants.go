package graph

import (
	"context"

	"github.com/interlock-mq/interlock/commands"
	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/graph/model"
)

func (r *Resolver) tenantModel(ctx context.Context, tenant access.Tenant) (*model.Tenant, error) {
	shown := &model.Tenant{Name: tenant.Name, Loans: mapped(tenant.Loans, func(loan access.Loan) string { return string(loan) })}
	for _, quota := range access.Quotas() {
		used, err := r.Commands.Usage(ctx, tenant.Name, quota)
		if err != nil {
			return nil, err
		}
		usage := &model.QuotaUsage{Quota: quota, Used: used}
		if most, limited := tenant.Limit(quota); limited {
			usage.Limit = &most
		}
		shown.Quotas = append(shown.Quotas, usage)
	}
	return shown, nil
}

func (r queries) Tenant(ctx context.Context, name *string) (*model.Tenant, error) {
	tenant, err := r.Commands.ShowTenant(ctx, callerOf(ctx), valueOf(name))
	if err != nil {
		return nil, err
	}
	return r.tenantModel(ctx, tenant)
}

func (r queries) Tenants(ctx context.Context) ([]*model.Tenant, error) {
	all, err := r.Commands.Tenants(ctx, callerOf(ctx))
	shown := make([]*model.Tenant, len(all))
	for i := 0; err == nil && i < len(all); i++ {
		shown[i], err = r.tenantModel(ctx, all[i])
	}
	return shown, err
}

func termsOf(lend, takeBack []string, quotas []*model.QuotaInput) access.Terms {
	terms := access.Terms{Lend: lend, TakeBack: takeBack}
	for _, given := range quotas {
		if given.Limit == nil {
			terms.Unlimit = append(terms.Unlimit, given.Quota)
		} else {
			terms.Limit = append(terms.Limit, access.Allowance{Quota: given.Quota, Limit: *given.Limit})
		}
	}
	return terms
}

func (r mutations) tenantPayload(ctx context.Context, name string, outcome commands.DirectoryOutcome, err error) (*model.TenantPayload, error) {
	if err != nil {
		return nil, err
	}
	tenant, _ := outcome.State.Tenant(name)
	shown, _ := r.tenantModel(ctx, tenant) // The change is stored, so a count that cannot be read gives null.
	return &model.TenantPayload{Position: outcome.Position, Tenant: shown}, nil
}

func (r mutations) CreateTenant(ctx context.Context, input model.CreateTenantInput) (*model.TenantPayload, error) {
	outcome, err := r.Commands.CreateTenant(ctx, request(ctx, input.IdempotencyKey), input.Name, termsOf(input.Lend, nil, input.Quotas))
	return r.tenantPayload(ctx, input.Name, outcome, err)
}

func (r mutations) SetTenant(ctx context.Context, input model.SetTenantInput) (*model.TenantPayload, error) {
	outcome, err := r.Commands.SetTenant(ctx, request(ctx, input.IdempotencyKey), input.Name, termsOf(input.Lend, input.TakeBack, input.Quotas))
	return r.tenantPayload(ctx, input.Name, outcome, err)
}
