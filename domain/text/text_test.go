package text_test

import (
	"strings"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/domain/text"
)

func TestNames(t *testing.T) {
	for _, name := range []string{"a", "Main-2", "app.v1_x", strings.Repeat("a", text.MaxNameBytes)} {
		if err := text.CheckName("queue", name); err != nil {
			t.Errorf("%q: %v", name, err)
		}
	}
	for _, name := range []string{"", "-a", "a.", "a..b", "a.lock", "a/b", "a b", "a\n", "é", strings.Repeat("a", text.MaxNameBytes+1)} {
		if text.CheckName("queue", name) == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}

func TestProseAndLines(t *testing.T) {
	for written, want := range map[string][2]bool{
		"": {true, true}, "é\tb!": {true, true}, "a\nb": {true, false}, "a\rb": {true, false},
		"sixsix": {}, "a\x00": {}, "\x1b[1m": {}, "\xff": {},
	} {
		if got := [2]bool{text.CheckProse("it", written, 5) == nil, text.CheckLine("it", written, 5) == nil}; got != want {
			t.Errorf("%q is prose and a line: %v, want %v", written, got, want)
		}
	}
}

func TestClipAlwaysGivesProse(t *testing.T) {
	for limit := range 30 {
		if err := text.CheckProse("it", text.Clip("aé\x00世\xff界\x1b and more", limit), limit); err != nil {
			t.Errorf("limit %d: %v", limit, err)
		}
	}
}

func TestWording(t *testing.T) {
	nearest := func(word string) string {
		found, _ := text.Nearest(word, []string{"slots", "strategy"})
		return found
	}
	for i, test := range [][2]string{
		{text.Clip(" fits\n", 4), "fits"},
		{text.Clip("ééééé", 6), "é…"},
		{nearest("Stratgy"), "strategy"},
		{nearest("colour"), ""},
		{text.List(nil, 2), ""},
		{text.List([]string{"a"}, 2), "a"},
		{text.List([]string{"a", "b", "c"}, 3), "a, b and c"},
		{text.List([]string{"a", "b", "c"}, 2), "a, b and 1 more"},
		{text.Count(1, "item"), "1 item"},
		{text.Count(0, "item"), "0 items"},
		{text.Duration(0), "0s"},
		{text.Duration(10 * time.Minute), "10m"},
		{text.Duration(90 * time.Minute), "1h30m"},
		{text.Duration(10 * time.Hour), "10h"},
		{text.Duration(time.Hour + 10*time.Second), "1h0m10s"},
		{text.ShellWord("fix/a-1.2"), "fix/a-1.2"},
		{text.ShellWord("#12"), "'#12'"},
		{text.ShellWord("it's;$HOME"), `'it'\''s;$HOME'`},
		{text.ShellWord(""), "''"},
	} {
		if test[0] != test[1] {
			t.Errorf("case %d: got %q, want %q", i, test[0], test[1])
		}
	}
}
