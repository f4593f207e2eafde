package server_test

import (
	"bufio"
	"context"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// stream is a subscription as its client sees it, on either transport.
type stream struct {
	t *testing.T
	// results is closed when the stream ends. It has room for all that any test causes.
	results chan reply
	leave   func()
}

func newStream(t *testing.T, leave func()) stream { return stream{t, make(chan reply, 4096), leave} }

func (s stream) next() reply {
	s.t.Helper()
	result := receive(s.t, "the stream's next result", s.results)
	if result.t == nil {
		s.t.Fatal("the stream ended")
	}
	return result
}

// rest waits for the stream to end.
func (s stream) rest() (results []reply) {
	s.t.Helper()
	for {
		result := receive(s.t, "the stream to end", s.results)
		if result.t == nil {
			return results
		}
		results = append(results, result)
	}
}

type subscriber func(c caller, query string, variables object) stream

// onBothTransports runs a test twice, each time with a site of its own.
func onBothTransports(t *testing.T, test func(*testing.T, *site, subscriber)) {
	for name, subscribe := range map[string]subscriber{
		"SSE": caller.subscribeOverSSE,
		"WebSocket": func(c caller, query string, variables object) stream {
			return c.openSocket().subscribe(query, variables)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			s.createQueue("app", externalCheck)
			test(t, s, subscribe)
		})
	}
}

func (c caller) streamRequest(body string) *http.Request {
	request := c.request(http.MethodPost, "/graphql", body)
	request.Header.Set("Accept", "text/event-stream")
	return request
}

func (c caller) subscribeOverSSE(query string, variables object) stream {
	c.t.Helper()
	ctx, leave := context.WithCancel(c.t.Context())
	request := c.streamRequest(encode(c.t, object{"query": query, "variables": variables}))
	response, err := http.DefaultClient.Do(request.WithContext(ctx)) //nolint:bodyclose // Ending ctx closes it.
	check(c.t, err)
	equal(c.t, "the stream's type", response.Header.Get("Content-Type"), "text/event-stream")
	s := newStream(c.t, leave)
	go func() {
		defer close(s.results)
		defer leave()
		// A scanner would yield the half line of a stream that is cut.
		lines := bufio.NewReader(response.Body)
		for line, err := lines.ReadString('\n'); err == nil; line, err = lines.ReadString('\n') {
			if data, found := strings.CutPrefix(line, "data: "); found {
				s.results <- parseReply(c.t, []byte(data))
			}
		}
	}()
	return s
}

// socket speaks graphql-transport-ws.
type socket struct {
	t          *testing.T
	connection *websocket.Conn
	streams    sync.Map
	started    int
}

type socketMessage struct {
	Type    string          `json:"type"`
	ID      string          `json:"id,omitempty"`
	Payload json.RawMessage `json:"payload,omitempty"`
}

// dial returns the status with which the server answered the upgrade, and the socket if that was 101.
func (c caller) dial(header http.Header) (*socket, int) {
	options := &websocket.DialOptions{Subprotocols: []string{"graphql-transport-ws"}, HTTPHeader: header}
	connection, response, err := websocket.Dial(c.t.Context(), c.url+"/graphql", options) //nolint:bodyclose // Dial closes it.
	if response == nil {
		c.t.Fatal(err)
	}
	if err != nil {
		return nil, response.StatusCode
	}
	c.t.Cleanup(func() { _ = connection.CloseNow() })
	return &socket{t: c.t, connection: connection}, response.StatusCode
}

func (c caller) openSocket() *socket {
	c.t.Helper()
	s, _ := c.dial(nil)
	check(c.t, s.initialize(object{"Authorization": "Bearer " + c.token}))
	return s
}

// initialize returns how the socket was closed, unless the server acknowledges it.
func (s *socket) initialize(payload object) error {
	s.write(socketMessage{Type: "connection_init", Payload: []byte(encode(s.t, payload))})
	for {
		message, err := s.read()
		if err != nil {
			return err
		}
		if message.Type == "connection_ack" {
			go s.dispatch()
			return nil
		}
	}
}

func (s *socket) write(message socketMessage) {
	check(s.t, wsjson.Write(s.t.Context(), s.connection, message))
}

func (s *socket) read() (message socketMessage, err error) {
	ctx, cancel := context.WithTimeout(s.t.Context(), 2*patience)
	defer cancel()
	err = wsjson.Read(ctx, s.connection, &message)
	return message, err
}

func (s *socket) subscribe(query string, variables object) stream {
	s.started++
	id := strconv.Itoa(s.started)
	subscribed := newStream(s.t, func() { s.write(socketMessage{Type: "complete", ID: id}) })
	s.streams.Store(id, subscribed)
	s.write(socketMessage{"subscribe", id, []byte(encode(s.t, object{"query": query, "variables": variables}))})
	return subscribed
}

func (s *socket) dispatch() {
	for message, err := s.read(); err == nil; message, err = s.read() {
		if message.Type == "ping" {
			_ = wsjson.Write(s.t.Context(), s.connection, socketMessage{Type: "pong"})
		}
		found, open := s.streams.Load(message.ID)
		if !open {
			continue
		}
		results := found.(stream).results
		switch message.Type {
		case "next":
			results <- parseReply(s.t, message.Payload)
			continue
		case "error":
			results <- parseReply(s.t, []byte(`{"errors":`+string(message.Payload)+"}"))
		}
		s.streams.Delete(message.ID)
		close(results)
	}
	for _, found := range s.streams.Range {
		close(found.(stream).results)
	}
}
