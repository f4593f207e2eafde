package server

import (
	"net"
	"net/http"
	"sync"
	"time"
)

// writeTimeout bounds one write, where http.Server's own would bound a whole stream.
const writeTimeout = 30 * time.Second

// impatientListener gives up on a client that takes nothing for writeTimeout, on a WebSocket too.
type impatientListener struct{ net.Listener }

func (l impatientListener) Accept() (net.Conn, error) {
	connection, err := l.Listener.Accept()
	if tcp, ok := connection.(*net.TCPConn); ok {
		return impatientConnection{tcp}, nil
	}
	return connection, err
}

type impatientConnection struct{ *net.TCPConn }

func (c impatientConnection) Write(data []byte) (int, error) {
	if err := c.SetWriteDeadline(time.Now().Add(writeTimeout)); err != nil {
		return 0, err
	}
	return c.TCPConn.Write(data)
}

// closableResponse drops what is written after its handler has returned. gqlgen's keep-alive for server-sent events
// can do that, which would crash the process.
type closableResponse struct {
	http.ResponseWriter
	mu     sync.Mutex
	closed bool
}

func (w *closableResponse) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return 0, net.ErrClosed
	}
	return w.ResponseWriter.Write(data)
}

func (w *closableResponse) Flush() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.closed {
		_ = http.NewResponseController(w.ResponseWriter).Flush()
	}
}

func (w *closableResponse) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closed = true
}
