package graph

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"math"
	"net/http"
	"sync"
	"time"

	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/handler/transport"
	"github.com/coder/websocket"
	"github.com/sourcegraph/conc"
)

// socketTransport is gqlgen's, over a socket.
type socketTransport struct{ transport.Websocket }

type socketKey struct{}

func (t socketTransport) Do(w http.ResponseWriter, r *http.Request, executor graphql.GraphExecutor) {
	s := &socket{}
	t.Implementation = s
	t.Websocket.Do(w, r.WithContext(context.WithValue(r.Context(), socketKey{}, s)), executor)
	// gqlgen leaves the connection open after some malformed messages.
	if s.conn != nil {
		_ = s.Close()
		s.handshake.Wait()
	}
}

// socket is a WebSocket that can send data without encoding it again. gqlgen would scan all of it twice for each
// subscriber, which is most of the cost of a broadcast, so it is handed a short ticket in the data's place.
type socket struct {
	conn *websocket.Conn
	// held has the data of each ticket that is yet to be written.
	held sync.Map
	// silence closes the connection at its read deadline.
	silence   *time.Timer
	closing   sync.Once
	handshake conc.WaitGroup
}

// ticketPrefix is how a message starts whose data is a string, which no real data is.
const ticketPrefix = `{"payload":{"data":"`

// ticketed leaves a response as it is unless it is for a socket, and has nothing but data.
func ticketed(ctx context.Context, response *graphql.Response) *graphql.Response {
	s, isSocket := ctx.Value(socketKey{}).(*socket)
	if !isSocket || response == nil || len(response.Errors) > 0 {
		return response
	}
	ticket := rand.Text()
	s.held.Store(ticket, response.Data)
	return &graphql.Response{Data: []byte(`"` + ticket + `"`)}
}

var messageBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func (s *socket) WriteJSON(value any) error {
	message, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if rest, hasTicket := bytes.CutPrefix(message, []byte(ticketPrefix)); hasTicket {
		ticket, tail, _ := bytes.Cut(rest, []byte(`"`))
		// A pong repeats whatever its ping said, which may look like a ticket.
		held, _ := s.held.LoadAndDelete(string(ticket))
		if data, issued := held.(json.RawMessage); issued {
			whole, _ := messageBuffers.Get().(*bytes.Buffer)
			defer messageBuffers.Put(whole)
			whole.Reset()
			whole.Write(message[:len(ticketPrefix)-1])
			whole.Write(data)
			whole.Write(tail)
			message = whole.Bytes()
		}
	}
	if err = s.conn.Write(context.Background(), websocket.MessageText, message); err != nil {
		// gqlgen ignores the error, and the subscriber must not go on unaware of a gap.
		_ = s.conn.CloseNow()
	}
	return err
}

func (s *socket) Accept(w http.ResponseWriter, r *http.Request, options transport.WebsocketAcceptOptions) (_ transport.WebsocketConn, err error) {
	if s.conn, err = websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: options.Subprotocols}); err != nil {
		return nil, err
	}
	s.silence = time.AfterFunc(math.MaxInt64, func() { _ = s.conn.CloseNow() })
	s.silence.Stop()
	return s, nil
}

func (s *socket) Subprotocol() string { return s.conn.Subprotocol() }

func (s *socket) SetReadLimit(limit int64) { s.conn.SetReadLimit(limit) }

func (s *socket) SetReadDeadline(deadline time.Time) error {
	if s.silence.Stop(); !deadline.IsZero() {
		s.silence.Reset(time.Until(deadline))
	}
	return nil
}

func (s *socket) NextReader() (messageType int, _ io.Reader, _ error) {
	kind, message, err := s.conn.Read(context.Background())
	if status := websocket.CloseStatus(err); status == websocket.StatusNormalClosure || status == websocket.StatusNoStatusRcvd {
		err = transport.ErrWebsocketClosed
	}
	return int(kind), bytes.NewReader(message), err
}

// WriteClose does not wait for the client's part of the handshake, which the library gives a few seconds.
func (s *socket) WriteClose(code int, reason string) error {
	s.silence.Stop()
	s.closing.Do(func() {
		s.handshake.Go(func() { _ = s.conn.Close(websocket.StatusCode(code), reason) })
	})
	return nil
}

// Close leaves a handshake that has begun to end the connection.
func (s *socket) Close() (err error) {
	s.silence.Stop()
	s.closing.Do(func() { err = s.conn.CloseNow() })
	return err
}
