package access

import (
	"cmp"
	"slices"
	"strings"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/text"
)

// MaxTenants bounds a site.
const MaxTenants = 1000

// Tenant is a part of the site that sees nothing of any other.
type Tenant struct {
	// Name is the tenant's name.
	Name string `json:"name"`
	// Loans are what it may use of the server's own.
	Loans []Loan `json:"loans,omitempty"`
	// Quotas are its limits. What has none is not limited.
	Quotas []Allowance `json:"quotas,omitempty"`
}

// TenantCreated adds a tenant to the site.
type TenantCreated struct{ Tenant }

// TenantChanged gives a tenant's loans and quotas from now on.
type TenantChanged struct{ Tenant }

func (TenantCreated) EventName() string { return "tenant.created" }
func (TenantChanged) EventName() string { return "tenant.changed" }

// Tenant finds one by name. DefaultTenant needs no event, and starts with every loan and no quota.
func (d Directory) Tenant(name string) (Tenant, error) {
	if tenant, found := d.tenants.Get(name); found {
		return tenant, nil
	}
	if name == DefaultTenant {
		return Tenant{Name: name, Loans: []Loan{AnyNetwork, folderPrefix + "/", GitCredentials, LFS, Runners}}, nil
	}
	return Tenant{Name: name}, fault.New(fault.NotFound, "there is no tenant named %q", text.Clip(name, 80)).Try("interlock tenant list")
}

// Tenants lists the site's own, and then the others by name.
func (d Directory) Tenants() []Tenant {
	own, _ := d.Tenant(DefaultTenant)
	all := []Tenant{own}
	for name, tenant := range d.tenants.All() {
		if name != DefaultTenant {
			all = append(all, tenant)
		}
	}
	return all
}

// Terms change a tenant's loans and quotas. What they do not name stays as it is.
type Terms struct {
	// Lend and TakeBack are loans as they were written.
	Lend, TakeBack []string
	Limit          []Allowance
	Unlimit        []Quota
}

// CreateTenant decides on a new tenant, which starts with no loan and the default quotas.
func (d Directory) CreateTenant(name string, terms Terms) ([]event.Payload, error) {
	tenant, err := Tenant{Name: name, Quotas: defaultQuotas()}.under(terms)
	if err := cmp.Or(text.CheckName("tenant", name), err); err != nil {
		return nil, err
	}
	switch all := d.Tenants(); {
	case slices.ContainsFunc(all, func(other Tenant) bool { return strings.EqualFold(other.Name, name) }):
		return nil, fault.New(fault.AlreadyExists, "there is already a tenant named %s", name).Try("change it with: interlock tenant set %s", name)
	case len(all) >= MaxTenants:
		return nil, fault.New(fault.ResourceExhausted, "there are %d tenants, which is the limit", MaxTenants)
	}
	return []event.Payload{TenantCreated{tenant}}, nil
}

// SetTenant decides on a tenant's new terms.
func (d Directory) SetTenant(name string, terms Terms) ([]event.Payload, error) {
	old, err := d.Tenant(name)
	if err != nil {
		return nil, err
	}
	tenant, err := old.under(terms)
	if err != nil || slices.Equal(tenant.Loans, old.Loans) && slices.Equal(tenant.Quotas, old.Quotas) {
		return nil, err
	}
	return []event.Payload{TenantChanged{tenant}}, nil
}

func (t Tenant) under(terms Terms) (_ Tenant, err error) {
	if t.Loans, err = t.relent(terms.Lend, terms.TakeBack); err == nil {
		t.Quotas, err = t.relimited(terms.Limit, terms.Unlimit)
	}
	return t, err
}
