package enablement_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/domain/enablement"
	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/history"
	"github.com/interlock-mq/interlock/domain/repo"
)

func id(name byte) repo.CommitID { return repo.CommitID(strings.Repeat(fmt.Sprintf("%02x", name), 20)) }

// lineage reads commits such as "Mab", which is M with the parents a and b. The last is the head.
func lineage(t *testing.T, commits string) *history.Graph {
	var links []repo.Link
	for commit := range strings.FieldsSeq(commits) {
		link := repo.Link{Commit: id(commit[0])}
		for _, parent := range []byte(commit[1:]) {
			link.Parents = append(link.Parents, id(parent))
		}
		links = append(links, link)
	}
	graph := &history.Graph{}
	if err := graph.Extend(links, links[len(links)-1].Commit); err != nil {
		t.Fatal(err)
	}
	return graph
}

// changes reads those after the first: +A enables at A, -A disables, and =A starts a lineage. Each is dated before the last.
func changes(written string) []enablement.Change {
	list := []enablement.Change{enablement.First("ops", time.Unix(1000, 0))}
	for word := range strings.FieldsSeq(written) {
		last := list[len(list)-1]
		list = append(list, enablement.Change{
			Version: last.Version + 1, Boundary: id(word[1]), StartsLineage: word[0] == '=', ChangedAt: last.ChangedAt.Add(-time.Second),
			State: map[byte]enablement.State{'+': enablement.Enabled, '-': enablement.Disabled, '=': last.State}[word[0]],
		})
	}
	return list
}

func TestLookups(t *testing.T) {
	const aToG = "0 A0 BA CB DC ED FE GF"
	// An answer is a commit and its version, or ? for FAILED_PRECONDITION and ! for INTERNAL.
	for name, c := range map[string]struct{ commits, changes, answers string }{
		"enabled at A, disabled at D, enabled at G": {aToG, "+A -D +G", "01 A2 B2 C2 D3 E3 F3 G4"},
		"never enabled": {aToG, "", "01 G1"},
		"the highest version wins a shared boundary":  {aToG, "+A -D +D -D", "C2 D5 G5"},
		"a side branch within one version":            {"0 A0 BA sA MBs DM", "+A -D", "s2 M2"},
		"a side branch across a boundary":             {"0 A0 BA sA MBs DM", "+A -B +D", "A2 s? M3"},
		"a boundary that became a second parent":      {"0 A0 BA s0 MsB", "+A", "01 A2 B2 s? M2"},
		"a rewrite that spares the newest boundary":   {"0 A0 XA", "+A", "01 X2"},
		"a rewrite that removes it":                   {"0 A0 BA XB", "+A -D", "0? B? X?"},
		"a new lineage vouches up to what survived":   {"0 A0 BA CB XC YX ZY", "+A -C +E =Y", "01 A2 B2 C3 X? Y5 Z5"},
		"a new lineage of which nothing survived":     {"0 X0 YX", "+A =X", "0? X3 Y3"},
		"two new lineages":                            {"0 A0 BA XB ZX", "+A -C =X +Y =Z", "01 A2 B? X4 Z6"},
		"boundaries that do not descend from another": {"0 A0 BA", "+X -B", "A! B3"},
	} {
		graph, list := lineage(t, c.commits), changes(c.changes)
		checked, err := enablement.NewHistory(list, len(list))
		if err != nil || checked.Newest() != list[len(list)-1] {
			t.Fatalf("%s: got %v, %v", name, checked.Newest(), err)
		}
		for want := range strings.FieldsSeq(c.answers) {
			commit, _ := graph.Find(id(want[0]))
			var change enablement.Change
			if err = checked.CheckLineage(graph, "q"); err == nil {
				change, err = checked.At(graph, commit)
			}
			got := fmt.Sprint(change.Version)
			if err != nil {
				got = map[fault.Code]string{fault.FailedPrecondition: "?", fault.Internal: "!"}[fault.CodeOf(err)]
			}
			if got != want[1:] || err == nil && change != list[change.Version-1] {
				t.Errorf("%s: got %+v, %v; want %s", name, change, err, want)
			}
		}
	}
}

func TestAnInconsistentHistoryIsInternal(t *testing.T) {
	for name, spoil := range map[string]func([]enablement.Change){
		"a gap":                        func(c []enablement.Change) { c[1].Version = 3 },
		"an unknown state":             func(c []enablement.Change) { c[1].State = "" },
		"a boundary on version 1":      func(c []enablement.Change) { c[0].Boundary = id('0') },
		"no boundary":                  func(c []enablement.Change) { c[2].Boundary = "" },
		"enabled from the start":       func(c []enablement.Change) { c[0].State, c[1].StartsLineage = enablement.Enabled, true },
		"the same state twice":         func(c []enablement.Change) { c[2].State = enablement.Enabled },
		"a lineage with another state": func(c []enablement.Change) { c[2].StartsLineage = true },
	} {
		list := changes("+A -D")
		spoil(list)
		_, err := enablement.NewHistory(list, 3)
		wantInternal(t, name, err)
	}
	_, err := enablement.NewHistory(changes("+A"), 3)
	wantInternal(t, "too few changes", err)
	_, err = enablement.NewHistory(nil, 0)
	wantInternal(t, "no changes", err)
}

func TestTheSummaryMustMatchItsEntry(t *testing.T) {
	summarised := changes("+A")[1]
	if err := enablement.Confirm(summarised, new(summarised)); err != nil {
		t.Error(err)
	}
	later := summarised
	later.ChangedAt = later.ChangedAt.Add(time.Millisecond)
	for name, entry := range map[string]*enablement.Change{"none": nil, "another state": &changes("-A")[1], "another boundary": &changes("+B")[1], "another time": &later} {
		wantInternal(t, name, enablement.Confirm(summarised, entry))
	}
}

func wantInternal(t *testing.T, name string, err error) {
	t.Helper()
	if err == nil || fault.CodeOf(err) != fault.Internal {
		t.Errorf("%s: got %v, want INTERNAL", name, err)
	}
}
