package backup

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/interlock-mq/interlock/eventstore"
	"github.com/interlock-mq/interlock/internal/pgtest"
	"github.com/interlock-mq/interlock/internal/queuetest"
	"github.com/interlock-mq/interlock/storage"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var must = queuetest.Must

func column(t *testing.T, pool *pgxpool.Pool, query string) []string {
	t.Helper()
	rows, _ := pool.Query(t.Context(), query)
	values, err := pgx.CollectRows(rows, pgx.RowTo[string])
	must(t, err)
	return values
}

func TestEveryTableIsBackedUpOrDeclaredDisposable(t *testing.T) {
	t.Parallel()
	tables := column(t, pgtest.Pool(t), `SELECT table_name::text FROM information_schema.tables WHERE table_schema NOT IN ('pg_catalog', 'information_schema')`)
	for _, table := range tables {
		if !slices.Contains(slices.Concat(keptTables, disposableTables, otherTables), table) {
			t.Errorf("add %s to keptTables, or to disposableTables if a restore can do without it", table)
		}
	}
	for _, table := range keptTables {
		if !slices.Contains(tables, table) {
			t.Errorf("there is no table %s to back up", table)
		}
	}
}

const sampleRows = `
	INSERT INTO secrets VALUES ('default', 'deploy', 'k1', '\x00ff10');
	INSERT INTO check_output SELECT 'default', 'app', E'le"a\\se\n<é>', n * 100000, decode(repeat('00fe', 50000), 'hex') FROM generate_series(0, 24) AS n;
	INSERT INTO webhook_cursors VALUES ('w', 'p', 'e', now(), 2, '0001-01-01Z', now());
	INSERT INTO webhook_deliveries (webhook, event_id, event, position, attempt, at, duration_ms, status, failure)
		SELECT 'w', 'e', 'item.failed', 'p', n, now(), 1, 500, 'no' FROM generate_series(1, 12) AS n;
	INSERT INTO leases VALUES ('l', now())`

// takeBackup goes on appending to the log once the tables have been read.
func takeBackup(t *testing.T, pool *pgxpool.Pool, log eventstore.Log, rows string) (content []byte, events int) {
	_, err := pool.Exec(t.Context(), rows)
	must(t, err)
	q := queuetest.New(t, 1, queuetest.Into(t, log)).Queue("default", "app")
	q.Add("before")
	events = q.Events
	var file bytes.Buffer
	must(t, Write(t.Context(), Source{
		Log: log, Keys: Keys{SecretKeyFile: []byte("secret\n"), AuditKeyFile: []byte("audit\n")},
		Tables: func(ctx context.Context) (io.ReadCloser, error) {
			var tables bytes.Buffer
			err := DumpTables(ctx, pool, log, &tables)
			q.Add("after")
			return io.NopCloser(&tables), err
		},
	}, &file, nil))
	return file.Bytes(), events
}

func open(t *testing.T, content []byte) (*File, error) {
	return Open(t.Context(), bytes.NewReader(content), int64(len(content)), nil)
}

func TestABackupHasEveryRowAndTheLogOfOneMoment(t *testing.T) {
	t.Parallel()
	queuetest.OnBothLogs(t, func(t *testing.T, pool *pgxpool.Pool, log eventstore.Log) {
		content, events := takeBackup(t, pool, log, sampleRows)
		file, err := open(t, content)
		must(t, errors.Join(err, file.RequireKnown()))
		if file.Log.Events != int64(events) || string(file.Keys[AuditKeyFile]) != "audit\n" {
			t.Fatalf("it has %d events of %d, and the keys %q", file.Log.Events, events, file.Keys)
		}

		restored := pgtest.Pool(t)
		restoredLog := queuetest.PostgresLog(t, restored)
		must(t, errors.Join(RequireUnused(t.Context(), restored), file.ImportLog(t.Context(), restoredLog, nil), file.LoadTables(t.Context(), restored)))
		for _, table := range keptTables {
			query := fmt.Sprintf("SELECT md5(kept::text) FROM %s kept ORDER BY 1", table)
			if want := column(t, pool, query); len(want) == 0 || !slices.Equal(column(t, restored, query), want) {
				t.Errorf("%s was not restored, or has no sample rows", table)
			}
		}
		if whole, err := file.IsIn(t.Context(), restoredLog); !whole || err != nil || RequireUnused(t.Context(), restored) == nil {
			t.Errorf("the restored stores pass for empty ones: %v, %v", whole, err)
		}
	})
}

// repacked is a sound ZIP file with other content.
func repacked(t *testing.T, content []byte, edit func(name, text string) string) []byte {
	from, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	must(t, err)
	var file bytes.Buffer
	to := zip.NewWriter(&file)
	for _, member := range from.File {
		text, err := (&File{zip: from}).readSmall(member.Name)
		must(t, err)
		if edited := edit(member.Name, string(text)); edited != "" {
			w, err := to.Create(member.Name)
			must(t, err)
			_, err = io.WriteString(w, edited)
			must(t, err)
		}
	}
	must(t, to.Close())
	return file.Bytes()
}

func TestADamagedOrCutBackupIsRefused(t *testing.T) {
	t.Parallel()
	pool := pgtest.Pool(t)
	content, _ := takeBackup(t, pool, queuetest.PostgresLog(t, pool), `INSERT INTO secrets VALUES ('default', 'deploy', 'k1', '\x00')`)
	sound, err := open(t, repacked(t, content, func(_, text string) string { return text }))
	must(t, err)

	for at := 0; at < len(content); at += 37 {
		if _, err := open(t, content[:at]); !errors.Is(err, ErrDamaged) {
			t.Fatalf("cut at byte %d: %v", at, err)
		}
		flipped := bytes.Clone(content)
		flipped[at] ^= 4
		// Some bytes of a ZIP file, such as dates, bear on nothing that it holds.
		if file, err := open(t, flipped); !errors.Is(err, ErrDamaged) && (err != nil || file.ID != sound.ID) {
			t.Fatalf("altered at byte %d: %v", at, err)
		}
	}
	for _, member := range []string{manifestMember, tablesMember, logMember, keysFolder + SecretKeyFile, keysFolder + AuditKeyFile} {
		for what, change := range map[string]func(string) string{
			"missing": func(string) string { return "" }, "edited": strings.NewReplacer("deploy", "other", "secret\n", "x", "audit\n", "x", "backup", "x").Replace,
		} {
			_, err := open(t, repacked(t, content, func(name, text string) string {
				return map[bool]string{true: change(text), false: text}[name == member]
			}))
			if !errors.Is(err, ErrDamaged) {
				t.Errorf("with %s %s: %v", member, what, err)
			}
		}
	}
}

func TestABackupOfANewerReleaseIsNotRestored(t *testing.T) {
	t.Parallel()
	pool := pgtest.Pool(t)
	content, _ := takeBackup(t, pool, queuetest.PostgresLog(t, pool), `INSERT INTO goose_db_version (version_id, is_applied) VALUES (99999, true)`)
	file, err := open(t, content)
	must(t, err)
	if err := file.RequireKnown(); err == nil || !strings.Contains(err.Error(), "newer release") {
		t.Fatal(err)
	}
}

func TestTheLogThatAMoveLeftBehindIsNotBackedUp(t *testing.T) {
	t.Parallel()
	pool := pgtest.Pool(t)
	log := queuetest.PostgresLog(t, pool)
	queuetest.New(t, 1, queuetest.Into(t, log)).Queue("default", "app")
	head, err := log.Head(t.Context())
	must(t, err)
	_, err = pool.Exec(t.Context(), `INSERT INTO projection_checkpoints SELECT 'items', 'live', 1, '', $1, id, 2 FROM events ORDER BY position DESC LIMIT 1`, head.String())
	must(t, errors.Join(err, DumpTables(t.Context(), pool, log, io.Discard)))

	_, err = pool.Exec(t.Context(), `UPDATE projection_checkpoints SET event_id = gen_random_uuid()`)
	must(t, err)
	if err := DumpTables(t.Context(), pool, log, io.Discard); err == nil || !strings.Contains(err.Error(), "another event log") {
		t.Fatal(err)
	}
}

// The file stands for users' backups. Never write it again: a new format gets a file of its own.
func TestABackupOfTheFirstFormatIsRestoredWhole(t *testing.T) {
	t.Parallel()
	content, err := os.ReadFile("testdata/version1.zip")
	must(t, err)
	file, err := open(t, content)
	must(t, err)
	pool := pgtest.Pool(t)
	log := queuetest.PostgresLog(t, pool)
	must(t, errors.Join(file.RequireKnown(), file.ImportLog(t.Context(), log, nil), file.LoadTables(t.Context(), pool)))
	if whole, err := file.IsIn(t.Context(), log); !whole || err != nil {
		t.Errorf("the log is whole: %t, %v", whole, err)
	}
	for _, table := range []string{"secrets", "check_output", "webhook_cursors", "webhook_deliveries"} {
		if rows := column(t, pool, "SELECT kept::text FROM "+table+" kept"); len(rows) == 0 || len(rows) != int(file.Rows[table]) {
			t.Errorf("%s has %d rows of %d", table, len(rows), file.Rows[table])
		}
	}

	keyFile := filepath.Join(t.TempDir(), SecretKeyFile)
	must(t, os.WriteFile(keyFile, file.Keys[SecretKeyFile], 0o600))
	ring, err := storage.OpenKeyring(keyFile)
	must(t, err)
	if secret, err := storage.NewSecrets(pool, ring).Get(t.Context(), "default", "deploy"); err != nil || string(secret) != "open sesame" {
		t.Errorf("got the secret %q, %v", secret, err)
	}
}
