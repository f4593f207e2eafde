package backup

import (
	"archive/zip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/eventstore/archive"
	"github.com/interlock-mq/interlock/migrations"
	"github.com/interlock-mq/interlock/storage"
)

// smallMemberBytes bounds the members that are read into memory.
const smallMemberBytes = 1 << 20

// File is a backup that has been verified.
type File struct {
	Summary
	// ID tells it from every other backup.
	ID   string
	Keys Keys

	zip    *zip.Reader
	moment Moment
	// keyIDs are those of the keys that its secrets are sealed with.
	keyIDs []string
}

// Open reads all of a backup, and checks its digests and the log's hash chains. It needs no database.
func Open(ctx context.Context, from io.ReaderAt, size int64, report archive.Reporter) (*File, error) {
	f := &File{Summary: Summary{Rows: map[string]int64{}}}
	var err error
	if f.zip, err = zip.NewReader(from, size); err != nil {
		return nil, fmt.Errorf("%w, or is none: it does not end as a ZIP file does", ErrDamaged)
	}
	err = f.verify(ctx, report)
	if _, worded := errors.AsType[*fault.Error](err); err != nil && !worded && ctx.Err() == nil && !errors.Is(err, ErrDamaged) {
		err = fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return f, err
}

func (f *File) verify(ctx context.Context, report archive.Reporter) error {
	var listed manifest
	content, err := f.readSmall(manifestMember)
	if err == nil {
		err = json.Unmarshal(content, &listed)
	}
	switch {
	case err != nil:
		return err
	case listed.Format != formatName:
		return errors.New("its manifest is not Interlock's")
	case listed.Version != formatVersion:
		return fault.New(fault.FailedPrecondition, "the backup has format version %d, and this release reads only version %d", listed.Version, formatVersion)
	}
	f.ID = fmt.Sprintf("%x", sha256.Sum256(content))
	if _, f.HasKeys = listed.SHA256[keysFolder+SecretKeyFile]; f.HasKeys {
		f.Keys = Keys{}
		for _, name := range KeyFiles {
			err = errors.Join(err, f.check(listed, keysFolder+name, func(member io.Reader) (err error) {
				f.Keys[name], err = io.ReadAll(io.LimitReader(member, smallMemberBytes))
				return err
			}))
		}
	}
	if err == nil {
		err = f.check(listed, tablesMember, func(member io.Reader) error { return f.survey(ctx, member) })
	}
	if err != nil {
		return err
	}
	return f.check(listed, logMember, func(member io.Reader) (err error) {
		f.Log, err = archive.Verify(ctx, member, report)
		return err
	})
}

func (f *File) readSmall(name string) ([]byte, error) {
	member, err := f.zip.Open(name)
	if err != nil {
		return nil, err
	}
	defer member.Close() //nolint:errcheck // It is only read.
	return io.ReadAll(io.LimitReader(member, smallMemberBytes))
}

// check has a member read, and compares all of it with the manifest.
func (f *File) check(listed manifest, name string, read func(io.Reader) error) error {
	member, err := f.zip.Open(name)
	if err != nil {
		return err
	}
	defer member.Close() //nolint:errcheck // It is only read.
	digest := sha256.New()
	if err = read(io.TeeReader(member, digest)); err == nil {
		_, err = io.Copy(digest, member)
	}
	if err == nil && hex.EncodeToString(digest.Sum(nil)) != listed.SHA256[name] {
		err = errors.New("it does not match its digest in the manifest")
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func (f *File) survey(ctx context.Context, tables io.Reader) (err error) {
	f.moment, err = readTables(tables, func(table string, row json.RawMessage) error {
		if f.Rows[table]++; table != "secrets" {
			return ctx.Err()
		}
		var secret struct {
			KeyID string `json:"key_id"`
		}
		err := json.Unmarshal(row, &secret)
		if !slices.Contains(f.keyIDs, secret.KeyID) {
			f.keyIDs = append(f.keyIDs, secret.KeyID)
		}
		return err
	})
	f.TakenAt = f.moment.TakenAt
	return err
}

// RequireKnown refuses a backup that this release could restore only in part.
func (f *File) RequireKnown() error {
	newer := f.moment.Schema > migrations.Latest()
	for table := range f.Rows {
		newer = newer || !slices.Contains(keptTables, table)
	}
	if newer {
		return fault.New(fault.FailedPrecondition, "the backup was taken by a newer release of Interlock").Try("restore it with that release")
	}
	return nil
}

// IsOpenedBy reports whether a secret.key is the one for the backup's secrets, if it has any. One is enough, since
// some may have been unreadable before.
func (f *File) IsOpenedBy(keyFile []byte) bool {
	return len(f.keyIDs) == 0 || slices.ContainsFunc(storage.KeyIDs(keyFile), func(id string) bool { return slices.Contains(f.keyIDs, id) })
}

// ImportLog fills a log that is empty, or holds a beginning of the backup's.
func (f *File) ImportLog(ctx context.Context, log eventstore.Log, report archive.Reporter) error {
	member := &rereader{zip: f.zip, name: logMember}
	defer member.close()
	_, err := archive.Import(ctx, log, member, report)
	return err
}

// IsIn reports whether a log has the backup's last event.
func (f *File) IsIn(ctx context.Context, log eventstore.Log) (bool, error) {
	for event, err := range log.ReadStream(ctx, f.moment.Stream, f.moment.Revision-1) {
		return event.ID == f.moment.EventID, err
	}
	return false, nil
}

// LoadTables replaces the content of every table but the log's, all or nothing.
func (f *File) LoadTables(ctx context.Context, pool *pgxpool.Pool) error {
	member, err := f.zip.Open(tablesMember)
	if err != nil {
		return err
	}
	defer member.Close() //nolint:errcheck // It is only read.
	return loadTables(ctx, pool, member)
}

// rereader is a compressed member that can seek to its start, and nowhere else.
type rereader struct {
	zip  *zip.Reader
	name string
	io.ReadCloser
}

func (r *rereader) Seek(offset int64, whence int) (_ int64, err error) {
	if offset != 0 || whence != io.SeekStart {
		return 0, errors.ErrUnsupported
	}
	r.close()
	r.ReadCloser, err = r.zip.Open(r.name)
	return 0, err
}

func (r *rereader) close() {
	if r.ReadCloser != nil {
		_ = r.Close() // It is only read.
	}
}

// LooksLikeOne reports whether a file begins as a backup does, even if it is cut off.
func LooksLikeOne(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close() //nolint:errcheck // It is only read.
	const nameOffset = 30
	start := make([]byte, nameOffset+len(tablesMember))
	_, err = io.ReadFull(file, start)
	return err == nil && string(start[:2]) == "PK" && string(start[nameOffset:]) == tablesMember
}
