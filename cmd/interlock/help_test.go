package main

import (
	"bytes"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
)

func everyCommand(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, child := range cmd.Commands() {
		all = append(all, everyCommand(child)...)
	}
	return all
}

func newRoot() *cobra.Command { return (&app{out: &console.Console{}}).rootCommand() }

// shellWord is enough of the shell's syntax for the examples.
var shellWord = regexp.MustCompile(`'[^']*'|"[^"]*"|[^\s'"]+`)

func TestEveryExampleIsAccepted(t *testing.T) {
	for _, cmd := range everyCommand(newRoot()) {
		if cmd.Example == "" {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		for example := range strings.Lines(cmd.Example) {
			_, line, _ := strings.Cut(example, "interlock ")
			words := shellWord.FindAllString(strings.TrimSuffix(strings.TrimSpace(line), ")"), -1)
			if end := slices.IndexFunc(words, func(word string) bool { return word == "|" || word == ">" }); end >= 0 {
				words = words[:end]
			}
			root, reached := newRoot(), ""
			for _, each := range everyCommand(root) {
				each.RunE = func(cmd *cobra.Command, _ []string) error {
					reached = cmd.CommandPath()
					return nil
				}
			}
			root.SetArgs(mapped(words, func(word string) string { return strings.Trim(word, `'"`) }))
			if err := root.Execute(); err != nil || !strings.HasPrefix(reached, cmd.CommandPath()) {
				t.Errorf("%s: the example %q reached %q: %v", cmd.CommandPath(), example, reached, err)
			}
		}
	}
}

func TestManualHasEveryCommand(t *testing.T) {
	manual, err := os.ReadFile("../../docs/cli.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, cmd := range everyCommand(newRoot()) {
		if name := strings.TrimPrefix(cmd.CommandPath(), "interlock "); !cmd.HasSubCommands() && !bytes.Contains(manual, []byte("`"+name)) {
			t.Errorf("docs/cli.md lacks %s", name)
		}
	}
}
