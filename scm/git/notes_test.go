package git

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sourcegraph/conc"

	"github.com/interlock-mq/interlock/domain/repo"
)

func (f *fixture) note(key, text string) string {
	refusal, err := f.client.WriteNotes(f.t.Context(), f.Spec(), []repo.NoteLine{{Commit: f.Head(), Key: key, Text: text}})
	noError(f.t, err)
	return refusal
}

func (f *fixture) noteLines() []string {
	return slices.Sorted(slices.Values(strings.Split(f.Git("notes", "--ref=interlock", "show", string(f.Head())), "\n")))
}

func TestWritersOfNotesLoseNoneOfEachOthersLines(t *testing.T) {
	f := setup(t)
	var writers conc.WaitGroup
	for n := range 3 {
		replica := f.replica()
		writers.Go(func() {
			equal(t, replica.note(fmt.Sprint(n), "# first"), "")
		})
	}
	writers.Wait()
	f.note("1", "second")
	equal(t, f.noteLines(), []string{"0: # first", "1: second", "2: # first"})

	before := f.Ref(repo.NotesRef)
	f.note("0", "# first")
	equal(t, f.Ref(repo.NotesRef), before)
}

func TestARefusedNoteIsNoOutage(t *testing.T) {
	f := setup(t)
	f.Refuse("refs/notes/", "no notes here")
	mentions(t, f.note("a", "b"), "no notes here")
}
