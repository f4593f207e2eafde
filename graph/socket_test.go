package graph

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/handler/transport"
	"github.com/coder/websocket"
)

func TestASocketRedeemsEachTicketOnceAndEndsAtItsDeadline(t *testing.T) {
	s, accepted := &socket{}, make(chan error, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, err := s.Accept(w, r, transport.WebsocketAcceptOptions{})
		accepted <- err
	}))
	defer server.Close()
	client, _, err := websocket.Dial(t.Context(), server.URL, nil) //nolint:bodyclose // The socket has taken it over.
	if err != nil || <-accepted != nil {
		t.Fatal("the socket did not open: ", err)
	}
	defer client.CloseNow() //nolint:errcheck // The server has closed it.

	message := struct {
		Payload *graphql.Response `json:"payload"`
		ID      string            `json:"id"`
	}{ticketed(context.WithValue(t.Context(), socketKey{}, s), saying(`{"a":1}`)), "7"}
	plain, _ := json.Marshal(message)
	for _, want := range []string{`{"payload":{"data":{"a":1}},"id":"7"}`, string(plain)} {
		writeErr := s.WriteJSON(message)
		if _, got, err := client.Read(t.Context()); string(got) != want {
			t.Fatalf("got %s, want %s: %v, %v", got, want, writeErr, err)
		}
	}
	_ = s.SetReadDeadline(time.Now())
	if _, _, err := s.NextReader(); err == nil {
		t.Error("a read outlasted its deadline")
	}
}

func TestASocketEndsAfterAMalformedFirstMessage(t *testing.T) {
	server := httptest.NewServer((&Resolver{}).Handler())
	defer server.Close()
	client, _, err := websocket.Dial(t.Context(), server.URL, nil) //nolint:bodyclose // The socket has taken it over.
	if err != nil {
		t.Fatal(err)
	}
	defer client.CloseNow() //nolint:errcheck // The server has closed it.
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	err = client.Write(ctx, websocket.MessageText, []byte(`{"type":"connection_init","payload":5}`))
	for err == nil {
		_, _, err = client.Read(ctx)
	}
	if ctx.Err() != nil {
		t.Error("the socket was left open")
	}
}
