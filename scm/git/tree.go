package git

import (
	"context"
	"path"
	"strings"

	"github.com/interlock-mq/interlock/domain/repo"
)

// treeEntry is a file, a symbolic link or a submodule.
type treeEntry struct{ mode, id, path string }

func (e treeEntry) isSubmodule() bool { return e.mode == "160000" }

// isAttributes is false for a symbolic link, which git does not follow to read attributes.
func (e treeEntry) isAttributes() bool {
	return strings.HasPrefix(e.mode, "100") && path.Base(e.path) == ".gitattributes"
}

// entries lists what passes the test in a commit's whole tree.
func (m *mirror) entries(ctx context.Context, commit repo.CommitID, keep func(treeEntry) bool) ([]treeEntry, error) {
	out, err := m.git(ctx, "", "ls-tree", "-r", "-z", "--end-of-options", string(commit))
	if err != nil {
		return nil, err
	}
	var kept []treeEntry
	for _, record := range records(out, "\x00") {
		facts, name, _ := strings.Cut(record, "\t")
		mode, _, _ := strings.Cut(facts, " ")
		if entry := (treeEntry{mode: mode, id: facts[strings.LastIndexByte(facts, ' ')+1:], path: name}); keep(entry) {
			kept = append(kept, entry)
		}
	}
	return kept, nil
}

func (m *mirror) contents(ctx context.Context, files []treeEntry) ([]string, error) {
	var input strings.Builder
	for _, file := range files {
		input.WriteString(file.id + "\n")
	}
	return m.readObjects(ctx, input.String())
}
