package main

import (
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
)

func newRoot() *cobra.Command { return (&app{out: &console.Console{}}).rootCommand() }

func everyCommand(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, child := range cmd.Commands() {
		all = append(all, everyCommand(child)...)
	}
	return all
}

// commandLines gives the words of each command in a script, and runs none. A word stands in for what only running could tell.
func commandLines(script string) (lines [][]string, err error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, err
	}
	const unknown = "unknown"
	config := &expand.Config{
		Env: expand.FuncEnviron(func(name string) string { return onlyIf(name != "IFS", unknown) }),
		CmdSubst: func(output io.Writer, _ *syntax.CmdSubst) error {
			_, err := io.WriteString(output, unknown)
			return err
		},
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return unknown, nil },
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && err == nil {
			var words []string
			words, err = expand.Fields(config, call.Args...)
			lines = append(lines, words)
		}
		return true
	})
	return lines, err
}

// interlockArguments finds the arguments that a line gives to interlock, also by way of a program such as sudo.
func interlockArguments(line []string) ([]string, bool) {
	commands := mapped(newRoot().Commands(), (*cobra.Command).Name)
	for i, word := range line {
		if path.Base(word) == "interlock" && (i == 0 || i+1 < len(line) && slices.Contains(commands, line[i+1])) {
			return line[i+1:], true
		}
	}
	return nil, false
}

// rehearse takes arguments as far as the command that they would run, and names that.
func rehearse(args []string) (reached string, err error) {
	root := newRoot()
	for _, cmd := range everyCommand(root) {
		// A group's own action is the refusal of a missing command.
		if !cmd.HasSubCommands() || cmd.HasLocalFlags() {
			cmd.RunE = func(*cobra.Command, []string) error { return nil }
		}
	}
	root.SetArgs(append([]string{}, args...))
	root.SetOut(io.Discard)
	root.SetErr(io.Discard)
	cmd, err := root.ExecuteC()
	if err != nil {
		return "", fmt.Errorf("interlock %s: %w", strings.Join(args, " "), err)
	}
	return cmd.CommandPath(), nil
}
