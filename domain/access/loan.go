package access

import (
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/text"
)

// Loan is something of the server's own that a tenant may use: runners, git-credentials, lfs, any-network,
// folder:PATH or network:CIDR.
type Loan string

// The loans that are one word.
const (
	Runners        Loan = "runners"
	GitCredentials Loan = "git-credentials"
	LFS            Loan = "lfs"
	AnyNetwork     Loan = "any-network"
)

const (
	folderPrefix  = "folder:"
	networkPrefix = "network:"
	maxLoans      = 100
	maxLoanBytes  = 1000
)

// ParseLoan returns the one spelling of a loan.
func ParseLoan(written string) (Loan, error) {
	if err := text.CheckLine("a loan", written, maxLoanBytes); err != nil {
		return "", err
	}
	if folder, found := strings.CutPrefix(written, folderPrefix); found && path.IsAbs(folder) {
		return Loan(folderPrefix + path.Clean(folder)), nil
	}
	if network, found := strings.CutPrefix(written, networkPrefix); found {
		if address, err := netip.ParseAddr(network); err == nil {
			return Loan(networkPrefix + netip.PrefixFrom(address.Unmap(), address.Unmap().BitLen()).String()), nil
		}
		if prefix, err := netip.ParsePrefix(network); err == nil {
			return Loan(networkPrefix + prefix.Masked().String()), nil
		}
	}
	if loan := Loan(written); slices.Contains([]Loan{Runners, GitCredentials, LFS, AnyNetwork}, loan) {
		return loan, nil
	}
	return "", fault.New(fault.InvalidArgument, "%q is not a loan", text.Clip(written, 80)).
		Try("write runners, git-credentials, lfs, any-network, folder:/ABSOLUTE/PATH or network:10.0.0.0/8")
}

// relent refuses to take back what is not lent as such, which could pass for having narrowed a wider loan.
func (t Tenant) relent(lend, takeBack []string) ([]Loan, error) {
	loans := slices.Clone(t.Loans)
	for _, written := range takeBack {
		loan, err := ParseLoan(written)
		if err != nil {
			return nil, err
		}
		if !t.Has(loan) {
			return nil, fault.New(fault.NotFound, "the tenant %s has no loan %s", text.Clip(t.Name, 80), loan).Try("see its loans with: interlock tenant list")
		}
		loans = slices.DeleteFunc(loans, func(held Loan) bool { return held == loan })
	}
	for _, written := range lend {
		loan, err := ParseLoan(written)
		if err != nil {
			return nil, err
		}
		loans = append(loans, loan)
	}
	slices.Sort(loans)
	if loans = slices.Compact(loans); len(loans) > maxLoans {
		return nil, fault.New(fault.InvalidArgument, "a tenant may have %d loans", maxLoans)
	}
	return loans, nil
}

// Has reports whether the tenant has exactly this loan.
func (t Tenant) Has(loan Loan) bool { return slices.Contains(t.Loans, loan) }

func (t Tenant) lent(prefix string) (values []string) {
	for _, loan := range t.Loans {
		if value, found := strings.CutPrefix(string(loan), prefix); found {
			values = append(values, value)
		}
	}
	return values
}

// Folders are those on the server's machine in which the tenant may use repositories.
func (t Tenant) Folders() []string { return t.lent(folderPrefix) }

// MayReach reports whether the server may connect to an address on the tenant's behalf.
func (t Tenant) MayReach(address netip.Addr) bool {
	return t.Has(AnyNetwork) || MayReach(address, prefixes(t.lent(networkPrefix)...))
}

// Lacks is the refusal of something for want of a loan, which may be a pattern such as folder:PATH.
func (t Tenant) Lacks(loan Loan, what string) error {
	return fault.New(fault.PermissionDenied, "the tenant %s may not use %s", t.Name, what).
		Try("the site's admin can allow it with: interlock tenant set %s --lend %s", t.Name, loan)
}

// Unreachable refuses a host that is not public. It does not say what the name resolves to inside the site.
func (t Tenant) Unreachable(host string) error {
	return t.Lacks(networkPrefix+"CIDR", host+", which is not at a public address")
}

// OutsideFolders refuses a local path, whether or not there is anything there.
func (t Tenant) OutsideFolders() error {
	return t.Lacks(folderPrefix+"PATH", "that path on the server's machine")
}
