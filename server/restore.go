package server

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/interlock-mq/interlock/commands"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/eventstore/archive"
	"github.com/interlock-mq/interlock/projections"
	"github.com/interlock-mq/interlock/server/backup"
	"github.com/interlock-mq/interlock/storage"
)

// RestoreOptions say what a restore may do without.
type RestoreOptions struct {
	// KeepLog is for a log that has outlived the database. Nothing of it is lost, so no queue is frozen.
	KeepLog bool
	// WithoutSecrets goes on although no key opens the backup's secrets.
	WithoutSecrets bool
	Report         archive.Reporter
}

// Restored says what a restore did. One that is run again goes on as it began, whatever its options say.
type Restored struct {
	Frozen  []queue.Key
	KeptLog bool
}

// Restore fills the stores that a server with this config would use. It fails if any such server is running, and keeps
// them all from starting until it has ended. It can be run again after a break.
func Restore(ctx context.Context, config Config, file *backup.File, options RestoreOptions) (Restored, error) {
	if err := cmp.Or(file.RequireKnown(), checkKeys(config, file, options)); err != nil {
		return Restored{}, err
	}
	opened, err := openStores(ctx, config, alone)
	if err != nil {
		return Restored{}, err
	}
	defer opened.close()
	r := restoration{stores: opened, RestoreOptions: options, file: file}
	mark, err := r.restoreLog(ctx)
	if err != nil {
		return Restored{}, err
	}
	if err := projections.Discard(ctx, r.pool); err != nil {
		return Restored{}, fmt.Errorf("drop the read models: %w", err)
	}
	if err := errors.Join(file.LoadTables(ctx, r.pool), placeKeys(config, file.Keys)); err != nil {
		return Restored{}, err
	}
	var frozen []queue.Key
	if !mark.keepsLog {
		service := commands.New(commands.Options{Log: r.log, Snapshots: storage.NewSnapshots(r.pool), Logger: config.Logger})
		if frozen, err = service.MarkRestored(ctx, queue.Restore{ID: mark.id, TakenAt: file.TakenAt}); err != nil {
			return Restored{}, err
		}
	}
	_, err = r.pool.Exec(ctx, `DROP TABLE unfinished_restore`)
	return Restored{frozen, mark.keepsLog}, err
}

type restoration struct {
	*stores
	RestoreOptions
	file *backup.File
}

// restoreMark is the one row of a table that exists only while a restore has not ended. It is in the database, where
// every replica sees it.
type restoreMark struct {
	id, backup string
	// hasLog is set once the log is whole, after which it may gain the events that freeze the queues.
	hasLog, keepsLog bool
}

func readRestoreMark(ctx context.Context, pool *pgxpool.Pool) (mark restoreMark, found bool, err error) {
	if err = pool.QueryRow(ctx, `SELECT to_regclass('unfinished_restore') IS NOT NULL`).Scan(&found); err == nil && found {
		err = pool.QueryRow(ctx, `SELECT id, backup, has_log, keeps_log FROM unfinished_restore`).Scan(&mark.id, &mark.backup, &mark.hasLog, &mark.keepsLog)
	}
	return mark, found, err
}

func checkNoRestore(ctx context.Context, pool *pgxpool.Pool) error {
	if _, found, err := readRestoreMark(ctx, pool); err != nil || !found {
		return err
	}
	return fault.New(fault.FailedPrecondition, "a restore into this database was begun and has not ended").Try("run interlock restore again, with the same file")
}

// restoreLog refuses stores that hold anything else before it changes them.
func (r restoration) restoreLog(ctx context.Context) (restoreMark, error) {
	mark, resumed, err := readRestoreMark(ctx, r.pool)
	switch {
	case err == nil && !resumed:
		mark, err = r.begin(ctx)
	case err == nil && mark.backup != r.file.ID:
		err = fault.New(fault.FailedPrecondition, "a restore of another backup into this database was begun and has not ended").
			Try("run it again with that file, or restore this one into a new database")
	case err == nil && mark.hasLog:
		err = r.requireLog(ctx, "name the same log as when this restore was begun")
	}
	if err != nil || mark.hasLog {
		return mark, err
	}
	err = r.file.ImportLog(ctx, r.log, r.Report)
	if errors.Is(err, archive.ErrOtherHistory) && r.KeepLog {
		// An earlier try, without the option, was interrupted before it could be refused.
		if err = r.requireLog(ctx, "restore into an empty log"); err == nil {
			_, err = r.pool.Exec(ctx, `UPDATE unfinished_restore SET has_log = true, keeps_log = true`)
		}
		mark.keepsLog = true
		return mark, err
	}
	if errors.Is(err, archive.ErrOtherHistory) {
		// The mark of an earlier try stays, since that may have left half a history.
		if !resumed {
			if _, err := r.pool.Exec(ctx, `DROP TABLE unfinished_restore`); err != nil {
				return mark, err
			}
		}
		return mark, fault.New(fault.FailedPrecondition, "the event log has events that the backup lacks, and a restore removes none").
			Try("restore into an empty log; or, if this one has outlived its database, give --keep-log")
	}
	if err == nil {
		_, err = r.pool.Exec(ctx, `UPDATE unfinished_restore SET has_log = true`)
	}
	return mark, err
}

func (r restoration) begin(ctx context.Context) (restoreMark, error) {
	mark := restoreMark{id: uuid.NewString(), backup: r.file.ID, hasLog: r.KeepLog, keepsLog: r.KeepLog}
	if err := backup.RequireUnused(ctx, r.pool); err != nil {
		return mark, err
	}
	if r.KeepLog {
		if err := r.requireLog(ctx, "leave out --keep-log"); err != nil {
			return mark, err
		}
	}
	_, err := r.pool.Exec(ctx, `CREATE TABLE unfinished_restore AS SELECT $1::text AS id, $2::text AS backup, $3::boolean AS has_log, $3::boolean AS keeps_log`,
		mark.id, mark.backup, r.KeepLog)
	return mark, err
}

func (r restoration) requireLog(ctx context.Context, hint string) error {
	if whole, err := r.file.IsIn(ctx, r.log); err != nil || whole {
		return err
	}
	return fault.New(fault.FailedPrecondition, "the event log lacks the backup's last event, so it is older than the backup or another one").Try("%s", hint)
}

// checkKeys keeps a restore from quietly leaving every secret unreadable.
func checkKeys(config Config, file *backup.File, options RestoreOptions) error {
	path := config.keyFolder().Path(backup.SecretKeyFile)
	present, _ := os.ReadFile(path) // One that cannot be read opens nothing.
	if file.HasKeys || options.WithoutSecrets || file.IsOpenedBy(present) {
		return nil
	}
	return fault.New(fault.FailedPrecondition, "the backup holds no keys, and its secrets are not sealed with a key in %s", path).
		Try("put the secret.key from the time of the backup there; or give --without-secrets, and set each secret again")
}

// placeKeys never destroys a key: one that is in the way is kept under another name.
func placeKeys(config Config, keys backup.Keys) error {
	folder := config.keyFolder()
	for name, content := range keys {
		present, err := os.ReadFile(folder.Path(name))
		switch {
		case errors.Is(err, fs.ErrNotExist):
			err = os.MkdirAll(string(folder), 0o700)
		case err == nil && !bytes.Equal(present, content):
			err = os.Rename(folder.Path(name), folder.Path(name+".before-"+time.Now().UTC().Format("20060102T150405")))
		case err == nil:
			continue
		}
		if err == nil {
			err = folder.WriteKey(name, strings.TrimSuffix(string(content), "\n"))
		}
		if err != nil {
			return fmt.Errorf("restore %s: %w", name, err)
		}
	}
	return nil
}
