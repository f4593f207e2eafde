package privatedb

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/interlock-mq/interlock/domain/fault"
)

// The test binary stands in for a server process when parentVariable names a folder.
const (
	parentVariable       = "PRIVATEDB_TEST_PARENT"
	unprivilegedVariable = "PRIVATEDB_TEST_UNPRIVILEGED"
	// unprivilegedID is a user that has no name, and so is not the one that Postgres runs as.
	unprivilegedID = 54321
)

func TestMain(m *testing.M) {
	dir := os.Getenv(parentVariable)
	if dir == "" {
		m.Run()
		return
	}
	if err := actAsParent(dir); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func actAsParent(dir string) error {
	if os.Getenv(unprivilegedVariable) != "" && os.Geteuid() == 0 {
		if err := errors.Join(syscall.Setgid(unprivilegedID), syscall.Setuid(unprivilegedID)); err != nil {
			return err
		}
	}
	server, err := Start(context.Background(), Options{Dir: dir, Disposable: true})
	if err != nil {
		return err
	}
	for statements := bufio.NewScanner(os.Stdin); statements.Scan(); {
		value, err := firstValue(context.Background(), server.URL(), statements.Text())
		if err != nil {
			return err
		}
		fmt.Println(value)
	}
	return server.Stop(context.Background())
}

type parent struct {
	command *exec.Cmd
	input   io.Writer
	output  *bufio.Reader
}

func startParent(t *testing.T, dir string, env ...string) parent {
	t.Helper()
	command := exec.Command(os.Args[0])
	command.Env = append(append(os.Environ(), parentVariable+"="+dir), env...)
	input, err := command.StdinPipe()
	must(t, err)
	output, err := command.StdoutPipe()
	must(t, err)
	must(t, command.Start())
	t.Cleanup(func() { _, _ = input.Close(), command.Wait() })
	return parent{command: command, input: input, output: bufio.NewReader(output)}
}

// wantNoteFrom has the parent run a statement that returns the note.
func (p parent) wantNoteFrom(t *testing.T, statement string) {
	t.Helper()
	fmt.Fprintln(p.input, statement)
	if line, err := p.output.ReadString('\n'); line != "kept\n" {
		t.Fatalf("the parent answered %q, %v", line, err)
	}
}

func (p parent) kill(t *testing.T) {
	t.Helper()
	must(t, p.command.Process.Kill())
	_ = p.command.Wait()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, dir string) *Server {
	t.Helper()
	server, err := Start(t.Context(), Options{Dir: dir, Disposable: true})
	must(t, err)
	t.Cleanup(func() { must(t, server.Stop(context.Background())) })
	return server
}

// stoppedWithNote makes a folder whose database answers wantNote.
func stoppedWithNote(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	server := start(t, dir)
	writeNote(t, server.URL())
	must(t, server.Stop(t.Context()))
	return dir
}

func firstValue(ctx context.Context, url, statement string) (string, error) {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return "", err
	}
	results, err := conn.PgConn().Exec(ctx, statement).ReadAll()
	if err := errors.Join(err, conn.Close(ctx)); err != nil {
		return "", err
	}
	return string(results[len(results)-1].Rows[0][0]), nil
}

func query(t *testing.T, url, statement string) string {
	t.Helper()
	value, err := firstValue(t.Context(), url, statement)
	must(t, err)
	return value
}

const (
	insertNote = "CREATE TABLE notes (note text); INSERT INTO notes VALUES ('kept') RETURNING note"
	selectNote = "SELECT note FROM notes"
)

func writeNote(t *testing.T, url string) {
	t.Helper()
	query(t, url, insertNote)
}

func wantNote(t *testing.T, url string) {
	t.Helper()
	if got := query(t, url, selectNote); got != "kept" {
		t.Errorf("the note reads %q, want it kept", got)
	}
}

func wantRefusal(t *testing.T, dir string, phrases ...string) {
	t.Helper()
	server, err := Start(t.Context(), Options{Dir: dir, Disposable: true})
	if err == nil {
		must(t, server.Stop(t.Context()))
	}
	known, ok := errors.AsType[*fault.Error](err)
	if !ok {
		t.Fatalf("got %v, want a refusal", err)
	}
	for _, phrase := range phrases {
		if text := known.Message + "\n" + known.Hint; !strings.Contains(text, phrase) {
			t.Errorf("got %q, want it to say %q", text, phrase)
		}
	}
}

func dataFile(dir, name string) string { return filepath.Join(dir, clusterName, dataName, name) }

func postmasterPID(t *testing.T, dir string) (pid int) {
	t.Helper()
	text, err := os.ReadFile(dataFile(dir, "postmaster.pid"))
	must(t, err)
	_, err = fmt.Sscan(string(text), &pid)
	must(t, err)
	return pid
}

func running(pid int) bool { return strings.Contains(commandLine(pid), "postgres") }

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	deadline := time.After(2 * time.Minute)
	for !condition() {
		select {
		case <-deadline:
			t.Fatalf("gave up waiting until %s", what)
		case <-time.After(pollInterval):
		}
	}
}
