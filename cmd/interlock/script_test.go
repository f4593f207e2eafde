package main

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/interlock-mq/interlock/internal/pgtest"
)

// patience bounds a wait for a condition, so that a broken test fails instead of hanging.
const patience = 2 * time.Minute

// TestMain is also the command itself, when the scripts run this binary under its name.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "interlock" {
		main()
	}
	pgtest.Main(m)
}

// TestScripts runs testdata/*.txtar. Each has a repository, $REPO, whose main has one commit; a data folder,
// $INTERLOCK_DATA; and an address at which nothing listens, $CLOSED. Beside testscript's own commands there are:
//
//	exit STATUS COMMAND…         run a command that must exit with STATUS
//	eventually PATTERN COMMAND…  run a command until its standard output matches
//	json PATH PATTERN            standard output is one JSON value, and PATTERN matches all of what is at PATH
//	keep VARIABLE [PATH]         set a variable to standard output, or to what is at PATH in it
//
// and those of the scene.
func TestScripts(t *testing.T) {
	bin := t.TempDir()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(self, filepath.Join(bin, "interlock")); err != nil {
		t.Fatal(err)
	}
	commands := sceneCommands()
	commands["exit"], commands["eventually"], commands["json"], commands["keep"] = exitCommand, eventuallyCommand, jsonCommand, keepCommand
	testscript.Run(t, testscript.Params{
		Dir: "testdata", Cmds: commands, RequireUniqueNames: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", bin+string(filepath.ListSeparator)+env.Getenv("PATH"))
			setScene(env)
			return nil
		},
	})
}

func requireArgs(ts *testscript.TestScript, negated bool, args []string, least int) {
	if negated || len(args) < least {
		ts.Fatalf("this command cannot be negated, and needs at least %d arguments", least)
	}
}

func exitCommand(ts *testscript.TestScript, negated bool, args []string) {
	requireArgs(ts, negated, args, 2)
	status, err := 0, ts.Exec(args[1], args[2:]...)
	if exited, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exited.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("got the exit status %d, want %s", status, args[0])
	}
}

func eventuallyCommand(ts *testscript.TestScript, negated bool, args []string) {
	requireArgs(ts, negated, args, 2)
	pattern := regexp.MustCompile("(?m)" + args[0])
	ticker := time.NewTicker(50 * time.Millisecond)
	defer ticker.Stop()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); <-ticker.C {
		// The command may fail until the condition holds, or because it does.
		_ = ts.Exec(args[1], args[2:]...)
		if pattern.MatchString(ts.ReadFile("stdout")) {
			return
		}
	}
	ts.Fatalf("no match for %s in %s", args[0], patience)
}

func jsonCommand(ts *testscript.TestScript, negated bool, args []string) {
	requireArgs(ts, negated, args, 2)
	if got := jsonAt(ts, args[0]); !regexp.MustCompile(`(?s)^(?:` + args[1] + `)$`).MatchString(got) {
		ts.Fatalf("%s is %s, want %s", args[0], got, args[1])
	}
}

func keepCommand(ts *testscript.TestScript, negated bool, args []string) {
	requireArgs(ts, negated, args, 1)
	if len(args) == 1 {
		ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
	} else {
		ts.Setenv(args[0], jsonAt(ts, args[1]))
	}
}

// jsonAt reads a path such as line.0.change, or line.length, from standard output. Strings lose their quotes.
func jsonAt(ts *testscript.TestScript, path string) string {
	var value json.RawMessage
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &value))
	for key := range strings.SplitSeq(path, ".") {
		var (
			object map[string]json.RawMessage
			array  []json.RawMessage
		)
		if value[0] == '[' {
			ts.Check(json.Unmarshal(value, &array))
			object = map[string]json.RawMessage{"length": json.RawMessage(strconv.Itoa(len(array)))}
			for i, element := range array {
				object[strconv.Itoa(i)] = element
			}
		} else {
			ts.Check(json.Unmarshal(value, &object))
		}
		if value = object[key]; value == nil {
			ts.Fatalf("%s: there is no %s", path, key)
		}
	}
	unquoted := string(value)
	if value[0] == '"' {
		ts.Check(json.Unmarshal(value, &unquoted))
	}
	return unquoted
}
