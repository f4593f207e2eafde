// Package bench measures the log, its read models and its snapshots together, on a long history.
package bench

import (
	"bufio"
	"context"
	"encoding/binary"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/internal/queuetest"
	"github.com/interlock-mq/interlock/migrations"
	"github.com/interlock-mq/interlock/server/privatedb"
)

// site is a Postgres that flushes to disk as a server's does, with one queue's history in its log.
type site struct {
	pool    *pgxpool.Pool
	log     eventstore.Log
	logger  *slog.Logger
	history *queuetest.Queue
	// copied is what COPY took to store the history.
	copied spent
}

// BenchmarkLongHistory takes the number of events from INTERLOCK_BENCH_EVENTS.
func BenchmarkLongHistory(b *testing.B) {
	s := newSite(b)
	s.copyIn(b, generate(b, func(history *queuetest.History) {
		s.history = history.Queue(access.DefaultTenant, "long")
		s.history.Work(longHistory(b))
	}))
	b.Run("Replay", s.benchmarkReplay)
	b.Run("Analytics", s.benchmarkAnalytics)
	b.Run("FirstCommand", s.benchmarkFirstCommand)
}

func longHistory(b *testing.B) int { return size(b, "INTERLOCK_BENCH_EVENTS", 1_000_000) }

var must = queuetest.Must

func newSite(b *testing.B) *site {
	dir, err := os.MkdirTemp("", "interlock-bench-")
	must(b, err)
	b.Cleanup(func() { must(b, os.RemoveAll(dir)) })
	server, err := privatedb.Start(b.Context(), privatedb.Options{Dir: dir})
	must(b, err)
	b.Cleanup(func() { must(b, server.Stop(context.Background())) })
	pool, err := pgxpool.New(b.Context(), server.URL())
	must(b, err)
	b.Cleanup(pool.Close)
	must(b, migrations.Apply(b.Context(), pool))
	log := queuetest.PostgresLog(b, pool)
	return &site{pool: pool, log: log, logger: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))}
}

// generate writes the history to a file in COPY's binary format, so that the floor pays for no encoding.
func generate(b *testing.B, write func(*queuetest.History)) *os.File {
	file, err := os.Create(filepath.Join(b.TempDir(), "events.copy"))
	must(b, err)
	b.Cleanup(func() { must(b, file.Close()) })
	out := bufio.NewWriter(file)
	row, position := []byte("PGCOPY\n\xff\r\n\x00"+"\x00\x00\x00\x00"+"\x00\x00\x00\x00"), uint64(0)
	write(queuetest.New(b, 1, func(next eventstore.Append) {
		for i, e := range next.Events {
			position++
			fields := [][]byte{
				binary.BigEndian.AppendUint64(nil, position), binary.BigEndian.AppendUint64(nil, uint64(int(next.Expected)+1+i)),
				e.ID[:], []byte(next.Stream), []byte(e.Type), e.Data, e.Metadata,
			}
			row = binary.BigEndian.AppendUint16(row, uint16(len(fields)))
			for _, field := range fields {
				row = append(binary.BigEndian.AppendUint32(row, uint32(len(field))), field...)
			}
		}
		_, _ = out.Write(row) // Flush reports the error.
		row = row[:0]
	}))
	must(b, out.Flush())
	_, err = file.Seek(0, 0)
	must(b, err)
	return file
}

func (s *site) copyIn(b *testing.B, file *os.File) {
	must(b, file.Sync())
	must(b, s.pool.AcquireFunc(b.Context(), func(conn *pgxpool.Conn) error {
		before := spentSoFar(b)
		_, err := conn.Conn().PgConn().CopyFrom(b.Context(), file, "COPY events (position, revision, id, stream, type, data, metadata) FROM STDIN (FORMAT binary)")
		s.copied = spentSoFar(b).since(before)
		return err
	}))
	// A log that grew over time has long been vacuumed and written out, so that work is not left for the replay.
	for _, statement := range []string{"VACUUM ANALYZE events", "CHECKPOINT"} {
		_, err := s.pool.Exec(b.Context(), statement)
		must(b, err)
	}
}
