package aggregate

import (
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"time"

	"github.com/goccy/go-json"

	"github.com/interlock-mq/interlock/eventstore"
)

// Snapshot is a Version in storage.
type Snapshot struct {
	Format, Stream string
	// Reached is the last event that it covers.
	Reached Bound
	Data    []byte
}

// Snapshots is a disposable cache: any snapshot may be missing, and none is trusted until the log confirms it.
type Snapshots interface {
	// Load returns the latest snapshot within a bound.
	Load(ctx context.Context, format, stream string, within Bound) (Snapshot, bool, error)
	Save(ctx context.Context, snapshot Snapshot) error
}

// A snapshot's data is a storedVersion as JSON, then a checksum of that. The log can confirm only the tip, and a
// state that was damaged but still parses would be decided on.
type storedVersion[S any] struct {
	State    S              `json:"state"`
	Tip      eventstore.Tip `json:"tip"`
	Requests []Request      `json:"requests"`
}

// Save stores a snapshot of a version that ends an append, made at a time.
func (l Loader[S, E]) Save(ctx context.Context, stream string, version Version[S], at time.Time) error {
	data, err := json.Marshal(storedVersion[S]{version.State, version.Tip, version.requests.latest()})
	if err != nil {
		return fmt.Errorf("encode a snapshot of %s: %w", stream, err)
	}
	data = binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
	return l.Snapshots.Save(ctx, Snapshot{l.SnapshotFormat, stream, Bound{version.Tip.Revision, version.Position, at}, data})
}

// restore returns the latest snapshot within a bound, unconfirmed. A cache that fails is a cache that misses.
func (l Loader[S, E]) restore(ctx context.Context, stream string, bound Bound) (Version[S], bool) {
	if l.SnapshotFormat == "" {
		return Version[S]{}, false
	}
	snapshot, found, err := l.Snapshots.Load(ctx, l.SnapshotFormat, stream, bound)
	end := len(snapshot.Data) - crc32.Size
	if err != nil || !found || end < 0 || crc32.ChecksumIEEE(snapshot.Data[:end]) != binary.BigEndian.Uint32(snapshot.Data[end:]) {
		return Version[S]{}, false
	}
	var stored storedVersion[S]
	if json.Unmarshal(snapshot.Data[:end], &stored) != nil || stored.Tip.Revision < 0 {
		return Version[S]{}, false
	}
	return Version[S]{State: stored.State, Tip: stored.Tip, requests: listOf(stored.Requests)}, true
}
