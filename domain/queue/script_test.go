package queue_test

import (
	"cmp"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
)

// TestScripts plays the stories in testdata; -rewrite regenerates what they expect.
//
// A block is a list of lines for the world, whose perform methods define the verbs. The lines of a block that starts
// with "given" print nothing but errors. Those after "create" or "policy" at the start of a block are a policy file.
// "reset" starts a new story.
func TestScripts(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		w := newWorld(t)
		datadriven.RunTest(t, path, func(t *testing.T, block *datadriven.TestData) string {
			if block.Cmd == "reset" {
				checkReplay(t, w.log, w.state)
				w = newWorld(t)
			}
			w.t, w.audit.t = t, t
			return w.play(block)
		})
		checkReplay(t, w.log, w.state)
	})
}

func (w *world) play(block *datadriven.TestData) string {
	first := block.Cmd
	for _, arg := range block.CmdArgs {
		first += " " + arg.String()
	}
	switch block.Cmd {
	case "create", "policy":
		l := parseLine(first)
		l.file = block.Input
		w.perform(l)
	case "given", "reset":
		for written := range strings.Lines(block.Input) {
			w.do(written)
		}
		if said := w.output(); strings.Contains(said, "error ") {
			return said
		}
		return ""
	default:
		for written := range strings.Lines(first + "\n" + block.Input) {
			w.do(written)
		}
	}
	return cmp.Or(w.output(), "nothing happens\n")
}
