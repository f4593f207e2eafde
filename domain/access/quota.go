package access

import (
	"errors"
	"slices"
	"strings"

	"github.com/interlock-mq/interlock/domain/fault"
)

// Quota is a thing of which a tenant may have only so many.
type Quota string

// The quotas.
const (
	Queues            Quota = "QUEUES"
	Items             Quota = "ITEMS"
	ServerChecks      Quota = "SERVER_CHECKS"
	Tokens            Quota = "TOKENS"
	Secrets           Quota = "SECRETS"
	Webhooks          Quota = "WEBHOOKS"
	RequestsPerMinute Quota = "REQUESTS_PER_MINUTE"
)

// Allowance is the limit of one quota.
type Allowance struct {
	// Quota is what is counted.
	Quota Quota `json:"quota"`
	// Limit is the most that the tenant may have.
	Limit int `json:"limit"`
}

func defaultQuotas() []Allowance {
	return []Allowance{{Queues, 50}, {Items, 5000}, {ServerChecks, 4}, {Tokens, 200}, {Secrets, 100}, {Webhooks, 20}, {RequestsPerMinute, 3000}}
}

// Quotas lists every quota.
func Quotas() (all []Quota) {
	for _, allowance := range defaultQuotas() {
		all = append(all, allowance.Quota)
	}
	return all
}

// Limit returns false when the tenant may have any number.
func (t Tenant) Limit(quota Quota) (int, bool) {
	for _, allowance := range t.Quotas {
		if allowance.Quota == quota {
			return allowance.Limit, true
		}
	}
	return 0, false
}

// ErrOverQuota is the cause of every refusal by Allow.
var ErrOverQuota = errors.New("over quota")

// Allow refuses to let the tenant have so many of a thing.
func (t Tenant) Allow(quota Quota, count int) error {
	if most, limited := t.Limit(quota); limited && count > most {
		return fault.New(fault.ResourceExhausted, "the tenant %s would have %d of %s, and its quota is %d", t.Name, count, quota, most).
			Try("the site's admin can raise it with: interlock tenant set %s --quota %s=%d", t.Name, strings.ReplaceAll(strings.ToLower(string(quota)), "_", "-"), count).
			Because(ErrOverQuota)
	}
	return nil
}

func (t Tenant) relimited(limit []Allowance, unlimit []Quota) (quotas []Allowance, err error) {
	for _, allowance := range limit {
		switch {
		case !slices.Contains(Quotas(), allowance.Quota):
			return nil, fault.New(fault.InvalidArgument, "there is no quota %.40q", allowance.Quota)
		case allowance.Limit < 0:
			return nil, fault.New(fault.InvalidArgument, "the quota %s cannot be negative", allowance.Quota)
		case allowance.Limit == 0 && allowance.Quota == RequestsPerMinute:
			return nil, fault.New(fault.InvalidArgument, "the quota %s must be at least 1", allowance.Quota)
		}
		t.Quotas = slices.Concat([]Allowance{allowance}, t.Quotas)
	}
	for _, quota := range Quotas() {
		if most, limited := t.Limit(quota); limited && !slices.Contains(unlimit, quota) {
			quotas = append(quotas, Allowance{quota, most})
		}
	}
	return quotas, nil
}
