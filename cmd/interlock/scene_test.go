package main

import (
	"cmp"
	"context"
	"encoding/binary"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/jackc/pgx/v5"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/sourcegraph/conc"

	"github.com/interlock-mq/interlock/eventstore/esdb/esdbtest"
	"github.com/interlock-mq/interlock/internal/gittest"
	"github.com/interlock-mq/interlock/internal/hosttest"
	"github.com/interlock-mq/interlock/internal/pgtest"
	"github.com/interlock-mq/interlock/server"
)

// scene is the repository and the server of one script.
type scene struct {
	t        testing.TB
	remote   *gittest.Remote
	gate     *gittest.Gate
	database string
	// eventStore is nil until a script asks for it.
	eventStore *esdbtest.Server
	// locker holds a table's lock.
	locker *pgx.Conn
	// stop stops the server, if one is running.
	stop func()
}

type sceneKey struct{}

func setScene(env *testscript.Env) {
	t := env.T().(testing.TB)
	s := &scene{t: t, remote: gittest.NewRemote(t), stop: func() {}}
	env.Values[sceneKey{}] = s
	env.Defer(func() { s.stop() })
	env.Vars = append(env.Vars, gittest.Env()[1:]...)
	env.Setenv("HOME", env.WorkDir)
	env.Setenv("TZ", "UTC")
	env.Setenv("REPO", s.remote.Path)
	env.Setenv("INTERLOCK_DATA", filepath.Join(env.WorkDir, "data"))
	env.Setenv("CLOSED", closedAddress(t))
	env.Setenv("ESC", "\x1b")
}

func closedAddress(t testing.TB) string {
	port, err := hosttest.ReservePort()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(port.Release)
	return port.Address.String()
}

// sceneCommands are:
//
//	serve RUNNERS [esdb] [rebuild]    start the server on a new port, which $URL names
//	halt                              stop it
//	database [new]                    set $DATABASE to the URL of the script's database, or of one that replaces it
//	sql STATEMENT                     run a statement in that database
//	lock TABLE                        keep that table from being replaced, until unlock
//	eventstore                        set $ESDB to the URL of the script's EventStoreDB
//	eventstore stall|stalled          store its next append without an answer, or wait for that append
//	branch NAME FILE CONTENT [TITLE]  point a branch at one new commit on top of main
//	commit BRANCH FILE CONTENT        add a commit to a branch, or start an unrelated history
//	dated BRANCH TIME TITLE           add a commit that carries a date
//	hook NAME SCRIPT                  install a hook in the repository
//	gate close|reached|open           stop the next push to main before the ref moves
//	encode FORM FROM TO               save a file as another editor would
func sceneCommands() map[string]func(*testscript.TestScript, bool, []string) {
	with := func(least int, run func(*scene, *testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
		return func(ts *testscript.TestScript, negated bool, args []string) {
			requireArgs(ts, negated, args, least)
			run(ts.Value(sceneKey{}).(*scene), ts, args)
		}
	}
	return map[string]func(*testscript.TestScript, bool, []string){
		"serve":      with(1, (*scene).serve),
		"halt":       with(0, func(s *scene, _ *testscript.TestScript, _ []string) { s.stop() }),
		"database":   with(0, (*scene).nameDatabase),
		"sql":        with(1, (*scene).execute),
		"lock":       with(1, (*scene).lockTable),
		"unlock":     with(0, func(s *scene, ts *testscript.TestScript, _ []string) { ts.Check(s.locker.Close(context.Background())) }),
		"eventstore": with(0, (*scene).operateEventStore),
		"branch": with(3, func(s *scene, _ *testscript.TestScript, args []string) {
			s.remote.Branch(args[0], "main", gittest.Files{args[1]: args[2] + "\n"}, mapped(args[3:], gittest.Message)...)
		}),
		"commit": with(3, func(s *scene, _ *testscript.TestScript, args []string) {
			s.remote.Commit(args[0], gittest.Files{args[1]: args[2] + "\n"})
		}),
		"dated": with(3, func(s *scene, ts *testscript.TestScript, args []string) {
			at, err := time.Parse(time.RFC3339, args[1])
			ts.Check(err)
			s.remote.Commit(args[0], gittest.Files{args[2]: args[1]}, gittest.At(at), gittest.Message(args[2]))
		}),
		"hook":   with(2, func(s *scene, _ *testscript.TestScript, args []string) { s.remote.Hook(args[0], args[1]) }),
		"gate":   with(1, (*scene).operateGate),
		"encode": with(3, (*scene).encode),
	}
}

func (s *scene) databaseURL() string {
	if s.database == "" {
		s.database = pgtest.URL(s.t)
	}
	return s.database
}

func (s *scene) serve(ts *testscript.TestScript, args []string) {
	runners, err := strconv.Atoi(args[0])
	ts.Check(err)
	ready := make(chan string, 1)
	config := server.Config{
		DataDir: ts.Getenv("INTERLOCK_DATA"), Listen: "127.0.0.1:0", Runners: runners, DatabaseURL: s.databaseURL(),
		PollInterval: 200 * time.Millisecond, Logger: slog.New(slog.NewTextHandler(s.t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})),
		Ready: func(url string) { ready <- url }, RebuildReadModels: slices.Contains(args, "rebuild"),
	}
	if slices.Contains(args, "esdb") {
		config.EventstoreURL = s.eventStore.URL()
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running conc.WaitGroup
	running.Go(func() {
		defer close(ready)
		if err := server.Run(ctx, config); err != nil {
			s.t.Errorf("the server failed: %v", err)
		}
	})
	s.stop = func() {
		cancel()
		running.Wait()
	}
	url, started := <-ready
	if !started {
		ts.Fatalf("the server did not start")
	}
	ts.Setenv("URL", url)
}

func (s *scene) operateGate(ts *testscript.TestScript, args []string) {
	switch args[0] {
	case "close":
		s.gate = s.remote.Hold("pre-receive", "refs/heads/main")
	case "reached":
		s.gate.Wait()
	case "open":
		s.gate.Release()
	default:
		ts.Fatalf("a gate cannot %s", args[0])
	}
}

func (*scene) encode(ts *testscript.TestScript, args []string) {
	windows := "\ufeff" + strings.ReplaceAll(ts.ReadFile(args[1]), "\n", "\r\n")
	var saved []byte
	var err error
	switch args[0] {
	case "bom-crlf":
		saved = []byte(windows)
	case "utf-16le":
		saved, err = binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(windows)))
	case "utf-16be":
		saved, err = binary.Append(nil, binary.BigEndian, utf16.Encode([]rune(windows)))
	default:
		ts.Fatalf("there is no form %s", args[0])
	}
	ts.Check(cmp.Or(err, os.WriteFile(ts.MkAbs(args[2]), saved, 0o600)))
}
