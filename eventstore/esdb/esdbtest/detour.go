package esdbtest

import "testing"

// Detour is another way to the first node, so that one client can be cut off while the others are served.
type Detour struct{ node *node }

// Detour opens one, until the test ends.
func (s *Server) Detour(t testing.TB) Detour {
	t.Helper()
	twin := newNode(t, s, 0)
	twin.serve(t)
	return Detour{twin}
}

// URL leads through the detour.
func (d Detour) URL() string { return d.node.server.urlOf(d.node.gate.Addr().String()) }

// Cut ends its connections, and turns new ones away until Mend.
func (d Detour) Cut() { d.node.gate.set(gateClosed) }

// Mend opens it again.
func (d Detour) Mend() { d.node.gate.set(gateOpen) }
