package pgtest_test

import (
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/interlock-mq/interlock/internal/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestEachPoolHasItsOwnMigratedDatabase(t *testing.T) {
	for range 2 {
		if _, err := pgtest.Pool(t).Exec(t.Context(), "INSERT INTO leases VALUES ('the same key', now())"); err != nil {
			t.Fatal(err)
		}
	}
}

func TestURLNamesAnEmptyDatabase(t *testing.T) {
	pgtest.Pool(t)
	conn, err := pgx.Connect(t.Context(), pgtest.URL(t))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close(t.Context()) }()
	var tables int
	if err := conn.QueryRow(t.Context(), "SELECT count(*) FROM pg_stat_user_tables").Scan(&tables); err != nil || tables != 0 {
		t.Errorf("got %d tables, %v; want none", tables, err)
	}
}
