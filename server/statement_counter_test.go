package server_test

import (
	"encoding/binary"
	"io"
	"net"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// statementCounter stands between a server and Postgres, and counts the statements that pass.
type statementCounter struct {
	url   string
	count atomic.Int64
}

func newStatementCounter(t *testing.T, databaseURL string) *statementCounter {
	database, err := pgconn.ParseConfig(databaseURL)
	check(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })

	proxied := url.URL{Scheme: "postgres", User: url.User(database.User), Host: listener.Addr().String(), Path: database.Database, RawQuery: "sslmode=disable"}
	counter := &statementCounter{url: proxied.String()}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go counter.relay(client, database)
		}
	}()
	return counter
}

func (c *statementCounter) relay(client net.Conn, database *pgconn.Config) {
	defer client.Close() //nolint:errcheck // Either end may have closed it.
	network, address := pgconn.NetworkAddress(database.Host, database.Port)
	postgres, err := net.Dial(network, address)
	if err != nil {
		return
	}
	defer postgres.Close() //nolint:errcheck // Either end may have closed it.
	go func() {
		_, _ = io.Copy(client, postgres)
		_ = client.Close()
	}()

	// A message is a type and a length that counts itself, but the first has no type.
	const lengthSize, simpleQuery, execute = 4, 'Q', 'E'
	sent := io.TeeReader(client, postgres)
	for header := make([]byte, lengthSize); ; header = make([]byte, 1+lengthSize) {
		if _, err := io.ReadFull(sent, header); err != nil {
			return
		}
		if header[0] == simpleQuery || header[0] == execute {
			c.count.Add(1)
		}
		length := binary.BigEndian.Uint32(header[len(header)-lengthSize:])
		if _, err := io.CopyN(io.Discard, sent, int64(length-lengthSize)); err != nil {
			return
		}
	}
}

func (c *statementCounter) during(act func()) int {
	before := c.count.Load()
	act()
	return int(c.count.Load() - before)
}
