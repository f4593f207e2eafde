package backup

import (
	"archive/zip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/eventstore/archive"
)

// Source is an installation, read directly or through its server.
type Source struct {
	Log archive.Source
	// Tables starts what DumpTables writes.
	Tables func(context.Context) (io.ReadCloser, error)
	// Keys is nil for a backup without them.
	Keys Keys
}

// Write writes a backup. The log in it ends where it stood when the tables were read.
func Write(ctx context.Context, source Source, to io.Writer, report archive.Reporter) error {
	w := writer{zip.NewWriter(to), manifest{formatName, formatVersion, map[string]string{}}}
	var moment Moment
	err := w.add(tablesMember, func(member io.Writer) error {
		tables, err := source.Tables(ctx)
		if err != nil {
			return err
		}
		defer tables.Close() //nolint:errcheck // It is only read.
		copied := io.TeeReader(tables, member)
		if moment, err = readTables(copied, func(string, json.RawMessage) error { return nil }); err == nil {
			_, err = io.Copy(io.Discard, copied)
		}
		return err
	})
	if err == nil {
		err = w.add(logMember, func(member io.Writer) error {
			_, err := archive.Export(ctx, logUntil{source.Log, moment}, member, report)
			return err
		})
	}
	for _, name := range KeyFiles {
		if err == nil && source.Keys != nil {
			err = w.add(keysFolder+name, func(member io.Writer) error {
				_, err := member.Write(source.Keys[name])
				return err
			})
		}
	}
	if err != nil {
		return err
	}
	return errors.Join(w.add(manifestMember, func(member io.Writer) error { return json.NewEncoder(member).Encode(w.manifest) }), w.zip.Close())
}

type writer struct {
	zip      *zip.Writer
	manifest manifest
}

func (w writer) add(name string, fill func(io.Writer) error) error {
	header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Now()}
	header.SetMode(0o600)
	member, err := w.zip.CreateHeader(header)
	if err != nil {
		return err
	}
	digest := sha256.New()
	err = fill(io.MultiWriter(member, digest))
	w.manifest.SHA256[name] = hex.EncodeToString(digest.Sum(nil))
	return err
}

// logUntil is a log that ends at a moment.
type logUntil struct {
	archive.Source
	moment Moment
}

func (l logUntil) ReadAll(ctx context.Context, after eventstore.Position) iter.Seq2[eventstore.Recorded, error] {
	return func(yield func(eventstore.Recorded, error) bool) {
		for event, err := range l.Source.ReadAll(ctx, after) {
			if !yield(event, err) || err != nil || event.ID == l.moment.EventID {
				return
			}
		}
		yield(eventstore.Recorded{}, fault.New(fault.Unavailable, "the log ended before the event that was its last when the backup began").Try("run it again"))
	}
}
