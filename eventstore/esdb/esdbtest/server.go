// Package esdbtest serves EventStoreDB's gRPC protocol from memory, for tests.
//
// It is as awkward as the real server may be: positions have gaps, $all is full of other events, checkpoints have
// a prepare position of 0, and followers lag without bound. It is written from the client's protocol definitions
// and has never been compared with a real server.
//
//	server := esdbtest.Start(t, esdbtest.Nodes(3))
//	log, err := esdb.Open(server.URL(), nil)
//	server.Inject(esdbtest.CommitThenAbort)
//	server.ChangeLeader()
package esdbtest

import (
	"net/url"
	"strings"
	"sync"
	"testing"
)

// Server is one node or a cluster. Its methods are safe for concurrent use.
type Server struct {
	nodes []*node
	// security is nil without TLS.
	security *security
	store    *store
	faults   faults

	mutex  sync.Mutex
	leader int
}

type options struct {
	nodes  int
	secure bool
}

// Option changes what Start starts.
type Option func(*options)

// Nodes starts a cluster, led at first by node 0.
func Nodes(count int) Option { return func(o *options) { o.nodes = count } }

// Secure requires TLS, and a password or a user certificate.
func Secure() Option { return func(o *options) { o.secure = true } }

// Start serves on loopback until the test ends.
func Start(t testing.TB, choices ...Option) *Server {
	t.Helper()
	chosen := options{nodes: 1}
	for _, choose := range choices {
		choose(&chosen)
	}
	s := &Server{store: newStore()}
	if chosen.secure {
		s.security = newSecurity(t)
	}
	for index := range chosen.nodes {
		s.nodes = append(s.nodes, newNode(t, s, index))
	}
	for _, n := range s.nodes {
		n.serve(t)
	}
	return s
}

// URL names every node, with the credentials of an administrator if the server is secure.
func (s *Server) URL() string {
	addresses := make([]string, len(s.nodes))
	for i, n := range s.nodes {
		addresses[i] = n.gate.Addr().String()
	}
	return s.urlOf(strings.Join(addresses, ","))
}

// NodeURL is URL for one node alone.
func (s *Server) NodeURL(index int) string { return s.urlOf(s.nodes[index].gate.Addr().String()) }

// CertificateURL is NodeURL(0) for a secure server, with a user certificate in place of the password.
func (s *Server) CertificateURL() string {
	files := url.Values{"tlsCaFile": {s.security.pemFile}, "userCertFile": {s.security.pemFile}, "userKeyFile": {s.security.pemFile}}
	return "esdb://" + s.nodes[0].gate.Addr().String() + "?" + files.Encode()
}

func (s *Server) urlOf(hosts string) string {
	if s.security == nil {
		return "esdb://" + hosts + "?tls=false"
	}
	return "esdb://" + url.UserPassword(Admin, Password).String() + "@" + hosts + "?tlsCaFile=" + url.QueryEscape(s.security.pemFile)
}

// Stop cuts every connection and turns new ones away until Restart. The ports stay reserved.
func (s *Server) Stop() { s.setGates(gateClosed) }

// Hang cuts every connection, and until Restart accepts new ones without ever answering.
func (s *Server) Hang() { s.setGates(gateSilent) }

// Restart brings every node back on its port with its events.
func (s *Server) Restart() { s.setGates(gateOpen) }

func (s *Server) setGates(state gateState) {
	for _, n := range s.nodes {
		n.gate.set(state)
	}
	s.store.forgetRecentIDs()
}

// StopNode is Stop for one node. If it led, the others go on naming it as leader until ChangeLeader.
func (s *Server) StopNode(index int) { s.nodes[index].gate.set(gateClosed) }

// Leader is the index of the node that leads.
func (s *Server) Leader() int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.leader
}

// ChangeLeader makes the next node the leader. The old one keeps its connections and subscriptions,
// but like every follower it learns of no further event.
func (s *Server) ChangeLeader() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.nodes[s.leader].replicated = len(s.store.snapshot().records)
	s.leader = (s.leader + 1) % len(s.nodes)
	s.store.forgetRecentIDs()
}

// Connections counts the connections that clients hold open.
func (s *Server) Connections() (open int) {
	for _, n := range s.nodes {
		open += n.gate.openConnections()
	}
	return open
}

// Tombstone deletes a stream for good.
func (s *Server) Tombstone(stream string) { s.store.tombstone(stream) }

// AddForeignEvents appends events to another program's stream.
func (s *Server) AddForeignEvents(count int) { s.store.addForeign(count) }

// Backup returns a function that restarts the server with only the events that it holds now.
func (s *Server) Backup() (restore func()) {
	length := len(s.store.snapshot().records)
	return func() {
		s.Stop()
		s.store.truncate(length)
		s.Restart()
	}
}
