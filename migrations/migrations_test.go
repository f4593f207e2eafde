package migrations_test

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/sourcegraph/conc/pool"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/internal/pgtest"
	"github.com/interlock-mq/interlock/migrations"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestServersThatStartTogetherApplyEachMigrationOnce(t *testing.T) {
	db, err := pgxpool.New(t.Context(), pgtest.URL(t))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()

	starts := pool.New().WithContext(t.Context())
	for range 8 {
		starts.Go(func(ctx context.Context) error { return migrations.Apply(ctx, db) })
	}
	if err := starts.Wait(); err != nil {
		t.Fatal(err)
	}

	files, err := filepath.Glob("*.sql")
	if err != nil {
		t.Fatal(err)
	}
	var applied int
	if err := db.QueryRow(t.Context(), "SELECT count(*) FROM goose_db_version WHERE version_id > 0").Scan(&applied); err != nil {
		t.Fatal(err)
	}
	if applied != len(files) {
		t.Errorf("%d migrations were applied, want %d", applied, len(files))
	}
}

func TestRefusesADatabaseFromANewerRelease(t *testing.T) {
	db := pgtest.Pool(t)
	if _, err := db.Exec(t.Context(), "INSERT INTO goose_db_version (version_id, is_applied) VALUES (99999, true)"); err != nil {
		t.Fatal(err)
	}
	err := migrations.Apply(t.Context(), db)
	if err == nil || fault.CodeOf(err) != fault.FailedPrecondition || !strings.Contains(err.Error(), "newer release") {
		t.Errorf("got %v, want a refusal that names a newer release", err)
	}
}
