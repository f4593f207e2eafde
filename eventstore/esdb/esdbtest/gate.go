package esdbtest

import (
	"maps"
	"net"
	"slices"
	"sync"
)

type gateState int

const (
	gateOpen gateState = iota
	gateClosed
	gateSilent
)

// gate is a listener that can play dead. Really closing it would let another test take the port.
type gate struct {
	net.Listener

	mutex       sync.Mutex
	state       gateState
	connections map[*trackedConn]struct{}
}

func (g *gate) Accept() (net.Conn, error) {
	for {
		accepted, err := g.Listener.Accept()
		if err != nil {
			return nil, err
		}
		conn := &trackedConn{Conn: accepted, gate: g}
		g.mutex.Lock()
		g.connections[conn] = struct{}{}
		state := g.state
		g.mutex.Unlock()
		switch state {
		case gateOpen:
			return conn, nil
		case gateClosed:
			_ = conn.Close()
		case gateSilent:
		}
	}
}

// set cuts all connections if the state changes.
func (g *gate) set(state gateState) {
	g.mutex.Lock()
	var cut []*trackedConn
	if state != g.state {
		g.state, cut = state, slices.Collect(maps.Keys(g.connections))
	}
	g.mutex.Unlock()
	for _, conn := range cut {
		_ = conn.Close()
	}
}

func (g *gate) openConnections() int {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	return len(g.connections)
}

type trackedConn struct {
	net.Conn
	gate *gate
}

func (c *trackedConn) Close() error {
	c.gate.mutex.Lock()
	delete(c.gate.connections, c)
	c.gate.mutex.Unlock()
	return c.Conn.Close()
}
