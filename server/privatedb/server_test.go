package privatedb

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

func TestIsDurableAndPrivateByDefault(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "postgres")
	server, err := Start(t.Context(), Options{Dir: dir})
	must(t, err)
	defer func() { must(t, server.Stop(t.Context())) }()

	for _, setting := range [][2]string{
		{"SHOW fsync", "on"},
		{"SHOW synchronous_commit", "on"},
		{"SHOW full_page_writes", "on"},
		{"SHOW listen_addresses", ""},
		{"SHOW server_encoding", "UTF8"},
		{"SELECT datcollate FROM pg_database WHERE datname = current_database()", "C"},
	} {
		if got := query(t, server.URL(), setting[0]); got != setting[1] {
			t.Errorf("%s: got %q, want %q", setting[0], got, setting[1])
		}
	}
	for _, path := range []string{".", clusterName, clusterName + "/" + socketName} {
		wantMode(t, filepath.Join(dir, path), 0o700)
	}
}

func wantMode(t *testing.T, path string, want fs.FileMode) {
	t.Helper()
	info, err := os.Stat(path)
	must(t, err)
	if got := info.Mode().Perm(); got != want {
		t.Errorf("%s has mode %v, want %v", path, got, want)
	}
}

func TestStopEndsPostgresDespiteOpenConnections(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	server := start(t, dir)
	writeNote(t, server.URL())
	conn, err := pgx.Connect(t.Context(), server.URL())
	must(t, err)
	defer func() { _ = conn.Close(t.Context()) }()
	pid := postmasterPID(t, dir)

	must(t, server.Stop(t.Context()))
	<-server.Done()
	if running(pid) || server.Err() != nil {
		t.Errorf("after Stop, running is %t and Err is %v", running(pid), server.Err())
	}

	server = start(t, dir)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	must(t, server.Stop(ended))
	wantNote(t, start(t, dir).URL())
}

func TestRunsInADeepOddlyNamedFolderBeneathAPrivateOne(t *testing.T) {
	t.Parallel()
	private := t.TempDir()
	must(t, os.Chmod(private, 0o700))
	dir := filepath.Join(private, strings.Repeat("deep/", 30), `a b,c 'd' "e" $f %20 ü`+"\n")

	server := start(t, dir)
	writeNote(t, server.URL())
	must(t, server.Stop(t.Context()))
	wantNote(t, start(t, dir).URL())
	wantMode(t, private, 0o700)
}

func TestRunsForAnOrdinaryUser(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"plain", strings.Repeat("long, ", 30)} {
		home, err := os.MkdirTemp("/tmp", "interlock-")
		must(t, err)
		t.Cleanup(func() { must(t, os.RemoveAll(home)) })
		dir := filepath.Join(home, name)
		must(t, os.CopyFS(dir, os.DirFS(stoppedWithNote(t))))
		must(t, os.Chmod(dataFile(dir, ""), 0o700))
		if os.Geteuid() == 0 {
			must(t, filepath.WalkDir(home, func(path string, _ fs.DirEntry, _ error) error {
				return os.Lchown(path, unprivilegedID, unprivilegedID)
			}))
		}
		startParent(t, dir, unprivilegedVariable+"=1").wantNoteFrom(t, selectNote)
	}
}

func TestStartsFromACopyThatChangedOwner(t *testing.T) {
	t.Parallel()
	restored := t.TempDir()
	must(t, os.CopyFS(restored, os.DirFS(stoppedWithNote(t))))
	must(t, os.Chmod(dataFile(restored, ""), 0o700))
	wantNote(t, start(t, restored).URL())
}

func TestAFailedStartQuotesPostgres(t *testing.T) {
	t.Parallel()
	dir := stoppedWithNote(t)
	must(t, os.WriteFile(dataFile(dir, "postgresql.auto.conf"), []byte("misspelt_setting = 1\n"), 0o600))
	wantRefusal(t, dir, "did not start", "misspelt_setting")
}

func TestDamagedDataIsNeverReplaced(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(t, os.MkdirAll(dataFile(dir, "base"), 0o700))
	wantRefusal(t, dir, "not a whole Postgres data folder", "backup")
}

func TestAFolderThatCannotBeMadeIsNamed(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o600))
	wantRefusal(t, file, file, "not a directory")
}

func TestFallsBackToTheNextUserButNeverToRoot(t *testing.T) {
	t.Parallel()
	if account, err := lookUpAccount("no-such-user", "root"); err == nil {
		t.Errorf("got %+v, want an error", account)
	}
	account, err := lookUpAccount("no-such-user", "root", "daemon")
	if err != nil || account.Uid == 0 {
		t.Errorf("got %+v, %v; want the daemon user", account, err)
	}
}
