package esdbtest

import (
	"context"
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/EventStore/EventStore-Client-Go/v4/esdb"
	"github.com/google/uuid"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

// These tests use the bare client, to show that the traps which the log must absorb are really set.

func connect(t *testing.T, url string) *esdb.Client {
	t.Helper()
	config, err := esdb.ParseConnectionString(url)
	if err != nil {
		t.Fatal(err)
	}
	config.Logger = esdb.NoopLogging()
	client, err := esdb.NewClient(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func write(ctx context.Context, client *esdb.Client, expected esdb.ExpectedRevision, ids ...byte) (*esdb.WriteResult, error) {
	var events []esdb.EventData
	for _, id := range ids {
		events = append(events, esdb.EventData{EventID: uuid.UUID{id}, EventType: "happened"})
	}
	return client.AppendToStream(ctx, "mine", esdb.AppendToStreamOptions{ExpectedRevision: expected}, events...)
}

func mustWrite(t *testing.T, client *esdb.Client, expected esdb.ExpectedRevision, ids ...byte) esdb.Position {
	t.Helper()
	result, err := write(t.Context(), client, expected, ids...)
	if err != nil {
		t.Fatal(err)
	}
	return esdb.Position{Commit: result.CommitPosition, Prepare: result.PreparePosition}
}

func wantIDs(t *testing.T, client *esdb.Client, options esdb.ReadStreamOptions, want ...byte) {
	t.Helper()
	read, err := client.ReadStream(t.Context(), "mine", options, 100)
	if err != nil {
		t.Fatal(err)
	}
	defer read.Close()
	var got []byte
	event, err := read.Recv()
	for ; err == nil; event, err = read.Recv() {
		got = append(got, event.Event.EventID[0])
	}
	if !errors.Is(err, io.EOF) || !slices.Equal(got, want) {
		t.Errorf("got %v, %v, want %v", got, err, want)
	}
}

func wantCode(t *testing.T, err error, want esdb.ErrorCode) {
	t.Helper()
	if failure, ok := errors.AsType[*esdb.Error](err); !ok || failure.Code() != want {
		t.Errorf("got %v, want code %d", err, want)
	}
}

func TestOnlyExactRevisionsStayIdempotent(t *testing.T) {
	server := Start(t)
	client := connect(t, server.URL())
	_, err := write(t.Context(), client, esdb.StreamExists{}, 1)
	wantCode(t, err, esdb.ErrorCodeWrongExpectedVersion)
	mustWrite(t, client, esdb.Any{}, 1, 2)
	mustWrite(t, client, esdb.Any{}, 1, 2)
	_, err = write(t.Context(), client, esdb.Any{}, 1, 3)
	wantCode(t, err, esdb.ErrorCodeWrongExpectedVersion)

	server.Stop()
	server.Restart()
	client = connect(t, server.URL())
	mustWrite(t, client, esdb.NoStream{}, 1, 2)
	wantIDs(t, client, esdb.ReadStreamOptions{}, 1, 2)
	mustWrite(t, client, esdb.Any{}, 1, 2)
	wantIDs(t, client, esdb.ReadStreamOptions{}, 1, 2, 1, 2)
	wantIDs(t, client, esdb.ReadStreamOptions{Direction: esdb.Backwards, From: esdb.Revision(1)}, 2, 1)
}

func TestFollowersLagUnlessAskedForTheLeader(t *testing.T) {
	server := Start(t, Nodes(2))
	client := connect(t, server.NodeURL(0))
	mustWrite(t, client, esdb.NoStream{}, 1)
	server.ChangeLeader()
	mustWrite(t, client, esdb.Revision(0), 2)
	wantIDs(t, client, esdb.ReadStreamOptions{RequiresLeader: true}, 1)

	read, err := client.ReadAll(metadata.AppendToOutgoingContext(t.Context(), "requires-leader", "true"), esdb.ReadAllOptions{}, 1)
	if err != nil {
		t.Fatal(err)
	}
	defer read.Close()
	_, err = read.Recv()
	wantCode(t, err, esdb.ErrorCodeNotLeader)
	wantIDs(t, client, esdb.ReadStreamOptions{}, 1, 2)
}

func TestAppendOverAMebibyteIsRefused(t *testing.T) {
	event := esdb.EventData{EventType: "happened", Data: make([]byte, appendBytesMax)}
	_, err := connect(t, Start(t).URL()).AppendToStream(t.Context(), "mine", esdb.AppendToStreamOptions{}, event)
	if status.Code(err) != codes.InvalidArgument {
		t.Errorf("got %v, want InvalidArgument", err)
	}
}

func TestOutageClosesTheBareClientForGood(t *testing.T) {
	server := Start(t)
	client := connect(t, server.URL()+"&discoveryInterval=1")
	server.Stop()
	_, err := write(t.Context(), client, esdb.NoStream{}, 1)
	wantCode(t, err, esdb.ErrorUnavailable)
	server.Restart()
	_, err = write(t.Context(), client, esdb.NoStream{}, 1)
	wantCode(t, err, esdb.ErrorCodeConnectionClosed)
}

func TestSubscriptionFromBeyondTheEndSkipsEvents(t *testing.T) {
	server := Start(t)
	client := connect(t, server.URL())
	head := mustWrite(t, client, esdb.NoStream{}, 1)
	subscription, err := client.SubscribeToAll(t.Context(), esdb.SubscribeToAllOptions{
		From:   esdb.Position{Commit: head.Commit + 1000, Prepare: head.Prepare + 1000},
		Filter: &esdb.SubscriptionFilter{Type: esdb.StreamFilterType, Prefixes: []string{"mine"}},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = subscription.Close() }()
	if checkpoint := subscription.Recv().CheckPointReached; checkpoint == nil || checkpoint.Prepare != 0 {
		t.Errorf("got checkpoint %v, want one with prepare 0", checkpoint)
	}
	if message := subscription.Recv(); message.CaughtUp == nil {
		t.Errorf("got %+v, want it caught up", message)
	}
	mustWrite(t, client, esdb.Revision(0), 2)
	server.AddForeignEvents(20)
	mustWrite(t, client, esdb.Revision(1), 3)
	if event := subscription.Recv().EventAppeared; event == nil || event.Event.EventID[0] != 3 {
		t.Errorf("got %+v, want the third event", event)
	}
}
