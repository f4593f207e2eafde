package access

import (
	"net/netip"
	"slices"
)

// special are the ranges, among IPv4 and IPv6's global unicast, that do not lead to a host on the internet.
var special = prefixes(
	"0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12", "192.0.0.0/24", "192.0.2.0/24",
	"192.88.99.0/24", "192.168.0.0/16", "198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24", "224.0.0.0/3",
	// Azure serves its hosts' agents from this public-looking address.
	"168.63.129.16/32",
	// The first holds Teredo and the second is 6to4, which both tunnel to any IPv4 address.
	"2001::/23", "2002::/16", "2001:db8::/32", "3fff::/20",
)

var (
	globalUnicast = netip.MustParsePrefix("2000::/3")
	nat64         = netip.MustParsePrefix("64:ff9b::/96")
)

func prefixes(written ...string) (parsed []netip.Prefix) {
	for _, each := range written {
		parsed = append(parsed, netip.MustParsePrefix(each))
	}
	return parsed
}

// MayReach reports whether an address is a public one, or in one of the allowed networks.
// An IPv6 address that stands for an IPv4 one is judged as that.
func MayReach(address netip.Addr, allowed []netip.Prefix) bool {
	address = address.WithZone("").Unmap()
	if nat64.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	holds := func(network netip.Prefix) bool { return network.Contains(address) }
	isPublic := (address.Is4() || holds(globalUnicast)) && !slices.ContainsFunc(special, holds)
	return isPublic || slices.ContainsFunc(allowed, holds)
}
