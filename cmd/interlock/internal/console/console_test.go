package console_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
)

const hostile = "a\x1b]0;title\x07b\u009b2Jc\u202ed\re\x7f"

func printed(t *testing.T, asJSON bool, render func(*console.Page)) string {
	t.Helper()
	var stdout strings.Builder
	if err := console.Print(&console.Console{Stdout: &stdout, JSON: asJSON}, hostile, render); err != nil {
		t.Fatal(err)
	}
	return stdout.String()
}

func TestOutsideTextCannotDriveTheTerminal(t *testing.T) {
	const neutral = "a\ufffd]0;title\ufffdb\ufffd2Jc\ufffdd\ufffde\ufffd"
	got := printed(t, false, func(page *console.Page) {
		page.Line("%s\nforged", hostile)
		console.Table(page, console.Row{"name", "empty"}, []string{hostile + "\nforged"}, func(cell string) console.Row { return console.Row{cell, ""} })
		page.Block("\x1b[1;31mred\x1b[0m\r\n10%\r99%\n\x1b[2A\tup")
	})
	if want := neutral + " forged\nNAME\n" + neutral + " forged\nred\n10%\n99%\n\ufffd[2A\tup\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}

	var stderr strings.Builder
	out := console.Console{Stderr: &stderr}
	out.Say("%s", hostile)
	out.Try(hostile)
	if want := "interlock: " + neutral + "\nTry: " + neutral + "\n"; stderr.String() != want {
		t.Errorf("got %q, want %q", stderr.String(), want)
	}
}

func TestJSONEscapesAndKeepsEveryCharacter(t *testing.T) {
	got := printed(t, true, nil)
	var decoded string
	if err := json.Unmarshal([]byte(got), &decoded); err != nil || decoded != hostile {
		t.Errorf("%s decodes to %q, %v", got, decoded, err)
	}
	if console.Neutralise(got) != got {
		t.Errorf("%q holds a raw control character", got)
	}
}
