package access

import (
	"net/netip"
	"strings"
	"testing"
)

func TestMayReach(t *testing.T) {
	for _, c := range []struct {
		addresses, allowed string
		want               bool
	}{
		{"1.1.1.1 172.15.255.255 172.32.0.0 100.63.255.255 223.255.255.255 2606:4700::1 ::ffff:1.1.1.1 64:ff9b::101:101", "", true},
		{"0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 127.0.0.1 127.9.9.9 169.254.1.1 172.16.0.1 172.31.255.255 192.168.1.1", "", false},
		{"192.0.0.8 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255", "", false},
		{":: ::1 fe80::1 fe80::1%eth0 fc00::1 fd00::1 fec0::1 ff02::1 2001:db8::1%eth0", "", false},
		{"::ffff:127.0.0.1 ::127.0.0.1 64:ff9b::a00:1 64:ff9b:1::1 2002:7f00:1:: 2001::1", "", false},
		{"10.1.2.3 ::ffff:10.1.2.3 ::1 1.1.1.1", "10.1.0.0/16 ::1/128", true},
		{"10.2.0.1 127.0.0.1", "10.1.0.0/16 ::1/128", false},
	} {
		for address := range strings.FieldsSeq(c.addresses) {
			if got := MayReach(netip.MustParseAddr(address), prefixes(strings.Fields(c.allowed)...)); got != c.want {
				t.Errorf("%s, allowing [%s]: got %t, want %t", address, c.allowed, got, c.want)
			}
		}
	}
}
