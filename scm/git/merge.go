package git

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/interlock-mq/interlock/domain/repo"
)

const emptyTree repo.TreeID = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

// merger merges trees in a mirror.
type merger struct {
	*mirror
	// workTree holds the base's .gitattributes files and nothing else. A bare repository would ignore them, and this
	// way git applies its own rules for nested files, while a change's own are never seen.
	workTree string
}

type mergeResult struct {
	tree  repo.TreeID
	clean bool
	// conflicts are sorted.
	conflicts []string
}

// merge applies to onto what revision adds to it and to the commits since.
func (g merger) merge(ctx context.Context, onto, revision repo.CommitID, since []repo.CommitID) (mergeResult, error) {
	ours, err := g.carrying(ctx, onto, since)
	if err != nil {
		return mergeResult{}, err
	}
	return g.mergeTree(ctx, ours, revision)
}

// carrying returns a commit with the tree of onto, and with the commits since in its history.
func (g merger) carrying(ctx context.Context, onto repo.CommitID, since []repo.CommitID) (repo.CommitID, error) {
	if len(since) == 0 {
		return onto, nil
	}
	tree, err := g.treeOf(ctx, onto)
	if err != nil {
		return "", err
	}
	return g.standIn(ctx, tree, append([]repo.CommitID{onto}, since...))
}

// standIn makes a throwaway commit that claims the given parents for a tree. That chooses the merge base, for which
// git has no option before 2.40, and still lets git find a better one where the change has since merged the target.
func (g merger) standIn(ctx context.Context, tree repo.TreeID, parents []repo.CommitID) (repo.CommitID, error) {
	// Git walks by date, so one in the far future spares it a search through older history.
	const nobody = "Interlock <interlock@localhost> 4000000000 +0000"
	return g.writeCommit(ctx, draft{tree: tree, parents: parents, author: nobody, message: "Stand-in\n"}, nobody)
}

func (g merger) mergeTree(ctx context.Context, ours, theirs repo.CommitID) (mergeResult, error) {
	res, err := g.client.run(ctx, command{
		gitDir:  g.dir,
		workDir: g.workTree,
		args: []string{
			"merge-tree", "--write-tree", "-z", "--name-only", "--allow-unrelated-histories",
			"--end-of-options", string(ours), string(theirs),
		},
	})
	if err != nil {
		return mergeResult{}, err
	}
	fields := strings.Split(res.stdout, "\x00")
	if res.interrupted != nil || res.exit != 0 && res.exit != 1 || !fullID.MatchString(fields[0]) {
		return mergeResult{}, res.failure("merge-tree")
	}
	if res.exit == 0 {
		return mergeResult{tree: repo.TreeID(fields[0]), clean: true}, nil
	}
	paths := conflictedPaths(fields[1:])
	for i, name := range paths {
		// Where a file is in the way of a folder, git reports it under a name that it made up.
		paths[i] = strings.TrimSuffix(strings.TrimSuffix(name, "~"+string(ours)), "~"+string(theirs))
	}
	slices.Sort(paths)
	return mergeResult{conflicts: slices.Compact(paths)}, nil
}

type mergePair struct{ ours, theirs repo.CommitID }

// mergeTrees makes merges that do not depend on each other, in one process. It does not say what conflicts.
func (g merger) mergeTrees(ctx context.Context, pairs []mergePair) ([]mergeResult, error) {
	var input strings.Builder
	for _, pair := range pairs {
		input.WriteString(string(pair.ours) + " " + string(pair.theirs) + "\n")
	}
	out, err := g.client.output(ctx, command{
		gitDir: g.dir, workDir: g.workTree, stdin: input.String(), limit: g.client.limits.transfer,
		args: []string{"merge-tree", "--write-tree", "--stdin", "--name-only", "--no-messages", "--allow-unrelated-histories"},
	})
	if err != nil {
		return nil, err
	}
	var merged []mergeResult
	for _, answer := range records(out, "\x00\x00") {
		tree, clean := strings.CutPrefix(answer, "1\x00")
		merged = append(merged, mergeResult{tree: repo.TreeID(tree), clean: clean})
	}
	if len(merged) != len(pairs) {
		return nil, fmt.Errorf("git merge-tree: %d answers for %d merges", len(merged), len(pairs))
	}
	return merged, nil
}

// conflictedPaths reads merge-tree's unmerged files, and then its messages, each a count, that many paths, a type and
// a text. Only the messages have a renamed file's old name, or anything at all about a renamed folder.
func conflictedPaths(fields []string) []string {
	end := slices.Index(fields, "")
	if end < 0 {
		return fields
	}
	paths := slices.Clone(fields[:end])
	for messages := fields[end+1:]; len(messages) > 0; {
		count, err := strconv.Atoi(messages[0])
		if err != nil || count < 0 || count+3 > len(messages) {
			break
		}
		if strings.HasPrefix(messages[count+1], "CONFLICT") {
			paths = append(paths, messages[1:count+1]...)
		}
		messages = messages[count+3:]
	}
	return paths
}

// layOutAttributes writes a commit's .gitattributes files into an empty folder.
func (m *mirror) layOutAttributes(ctx context.Context, commit repo.CommitID, dir string) error {
	entries, err := m.entries(ctx, commit, func(e treeEntry) bool { return e.isAttributes() })
	if err != nil || len(entries) == 0 {
		return err
	}
	contents, err := m.contents(ctx, entries)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return fmt.Errorf("lay out attributes: %w", err)
	}
	defer func() { _ = root.Close() }() // Closing a folder loses nothing.
	for i, entry := range entries {
		if err := root.MkdirAll(path.Dir(entry.path), privateDir); err != nil {
			return fmt.Errorf("lay out attributes: %w", err)
		}
		if err := root.WriteFile(entry.path, []byte(contents[i]), privateFile); err != nil {
			return fmt.Errorf("lay out attributes: %w", err)
		}
	}
	return nil
}
