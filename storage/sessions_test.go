package storage_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/internal/pgtest"
	"github.com/interlock-mq/interlock/storage"
)

func TestOneSessionTooManyEndsThatActorsOldest(t *testing.T) {
	t.Parallel()
	key, err := storage.OpenKeyring(filepath.Join(t.TempDir(), "key"))
	if err != nil {
		t.Fatal(err)
	}
	sessions := storage.NewSessions(pgtest.Pool(t), key)
	start := func(actor string) string {
		cookie, err := sessions.Start(t.Context(), actor, "token of "+actor, time.Hour)
		if err != nil {
			t.Fatal(err)
		}
		return cookie
	}
	other, oldest, second := start("other"), start("busy"), start("busy")
	for range storage.MaxSessionsPerActor - 1 {
		start("busy")
	}
	if _, err := sessions.Bearer(t.Context(), oldest); fault.CodeOf(err) != fault.Unauthenticated {
		t.Errorf("the oldest session: got %v, want it ended", err)
	}
	for cookie, want := range map[string]string{second: "token of busy", other: "token of other"} {
		if got, err := sessions.Bearer(t.Context(), cookie); got != want {
			t.Errorf("got %q and %v, want %q", got, err, want)
		}
	}
}
