package main

import (
	"strings"
	"testing"
)

func TestEveryExampleIsAccepted(t *testing.T) {
	for _, cmd := range everyCommand(newRoot()) {
		lines, err := commandLines(cmd.Example)
		if err != nil {
			t.Errorf("%s: %v", cmd.CommandPath(), err)
		}
		shown := false
		for _, line := range lines {
			if args, ok := interlockArguments(line); ok {
				shown = true
				if reached, err := rehearse(args); err != nil || !strings.HasPrefix(reached, cmd.CommandPath()) {
					t.Errorf("%s: the example %q reached %q: %v", cmd.CommandPath(), line, reached, err)
				}
			}
		}
		if !shown {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
	}
}
