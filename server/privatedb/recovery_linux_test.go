package privatedb

import "testing"

func TestPostgresEndsWithAKilledParent(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	first := startParent(t, dir)
	first.wantNoteFrom(t, insertNote)
	pid := postmasterPID(t, dir)
	first.kill(t)
	eventually(t, "Postgres has exited", func() bool { return !running(pid) })
}
