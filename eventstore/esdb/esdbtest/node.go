package esdbtest

import (
	"context"
	"net"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/EventStore/EventStore-Client-Go/v4/protos/gossip"
	"github.com/EventStore/EventStore-Client-Go/v4/protos/serverfeatures"
	"github.com/EventStore/EventStore-Client-Go/v4/protos/shared"
	"github.com/EventStore/EventStore-Client-Go/v4/protos/streams"
	"github.com/sourcegraph/conc"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

const loopback = "127.0.0.1"

// node serves the Streams service.
type node struct {
	streams.UnimplementedStreamsServer

	server *Server
	index  int
	gate   *gate
	port   uint16
	// replicated is how many records the node holds while it follows. The server's mutex guards it.
	replicated int
}

func newNode(t testing.TB, server *Server, index int) *node {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(loopback)})
	if err != nil {
		t.Fatal(err)
	}
	return &node{
		server: server, index: index, port: uint16(listener.Addr().(*net.TCPAddr).Port),
		gate: &gate{Listener: listener, connections: map[*trackedConn]struct{}{}},
	}
}

func (n *node) serve(t testing.TB) {
	t.Helper()
	settings := []grpc.ServerOption{
		// The client pings every ten seconds even when idle, which gRPC's default answers by hanging up.
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: time.Second, PermitWithoutStream: true}),
		grpc.MaxRecvMsgSize(17 << 20),
		grpc.WaitForHandlers(true),
	}
	if n.server.security != nil {
		settings = append(settings, grpc.Creds(n.server.security.transport))
	}
	service := grpc.NewServer(settings...)
	streams.RegisterStreamsServer(service, n)
	gossip.RegisterGossipServer(service, gossipService{server: n.server})
	serverfeatures.RegisterServerFeaturesServer(service, featuresService{server: n.server})
	var serving conc.WaitGroup
	serving.Go(func() { _ = service.Serve(n.gate) })
	t.Cleanup(func() {
		n.gate.set(gateClosed)
		service.Stop()
		serving.Wait()
	})
}

// view is the log as this node knows it.
func (n *node) view() snapshot {
	n.server.mutex.Lock()
	defer n.server.mutex.Unlock()
	view := n.server.store.snapshot()
	if n.server.leader != n.index {
		view.records = view.records[:min(n.replicated, len(view.records))]
	}
	return view
}

// admit lets a follower serve stale reads and forward writes, unless the call asks for the leader.
func (n *node) admit(call grpc.ServerStream, readsAll bool) error {
	if err := n.server.security.authorize(call.Context(), readsAll); err != nil {
		return err
	}
	if n.server.Leader() != n.index && slices.Contains(metadata.ValueFromIncomingContext(call.Context(), "requires-leader"), "true") {
		return n.redirect(call)
	}
	return nil
}

func (n *node) redirect(call grpc.ServerStream) error {
	port := n.server.nodes[n.server.Leader()].port
	return refuse(call, codes.NotFound, "not-leader", "leader-endpoint-host", loopback, "leader-endpoint-port", strconv.Itoa(int(port)))
}

func refuse(call grpc.ServerStream, code codes.Code, exception string, details ...string) error {
	call.SetTrailer(metadata.Pairs(append(details, "exception", exception)...))
	return status.Error(code, exception)
}

type gossipService struct {
	gossip.UnimplementedGossipServer
	server *Server
}

// Read calls stopped nodes alive, as gossip does until it notices.
func (g gossipService) Read(context.Context, *shared.Empty) (*gossip.ClusterInfo, error) {
	cluster := &gossip.ClusterInfo{}
	for _, n := range g.server.nodes {
		cluster.Members = append(cluster.Members, &gossip.MemberInfo{
			State: gossip.MemberInfo_Follower, IsAlive: true, HttpEndPoint: &gossip.EndPoint{Address: loopback, Port: uint32(n.port)},
		})
	}
	cluster.Members[g.server.Leader()].State = gossip.MemberInfo_Leader
	return cluster, nil
}

type featuresService struct {
	serverfeatures.UnimplementedServerFeaturesServer
	server *Server
}

func (f featuresService) GetSupportedMethods(context.Context, *shared.Empty) (*serverfeatures.SupportedMethods, error) {
	if f.server.faults.strikes(PrereleaseVersion) {
		return &serverfeatures.SupportedMethods{EventStoreServerVersion: "26.1.0-prerelease"}, nil
	}
	return &serverfeatures.SupportedMethods{EventStoreServerVersion: "24.10.4.1234"}, nil
}
