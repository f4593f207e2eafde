package git

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock-mq/interlock/domain/repo"
)

// crowdedRefs is how many refs make a listing of them cost as much again as its process does.
const crowdedRefs = 1000

// listFor reads at least the target and whatever names may mean. ls-remote cannot ask for single refs, and a fetch
// can, so that is tried first on a remote that has many. Whatever keeps it from answering is left to the listing.
func (m *mirror) listFor(ctx context.Context, target string, names []string) (listing, error) {
	if m.locks.crowded.Load() && !slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, "refs/") }) {
		if tips, found := m.fetchBranches(ctx, append([]string{target}, names...)); found {
			return listing{tips: tips, peeled: tips}, nil
		}
		// A fetch from a remote that has become shallow removes the mirror.
		if _, err := m.client.prepareMirror(m.dir); err != nil {
			return listing{}, err
		}
	}
	listed, err := m.list(ctx, refsToList(names)...)
	m.locks.crowded.Store(len(listed.tips) >= crowdedRefs)
	return listed, err
}

// fetchedBranch matches a line of FETCH_HEAD, which git does not translate.
var fetchedBranch = regexp.MustCompile(`(?m)^([0-9a-f]{40})\t[a-z-]*\tbranch '(\S+)' of `)

// fetchBranches returns the tips of branches by ref, if the remote has them all and sends them promptly.
func (m *mirror) fetchBranches(ctx context.Context, branches []string) (tips map[string]repo.CommitID, found bool) {
	prompt, cancel := context.WithTimeout(ctx, m.client.limits.answer)
	defer cancel()
	if !m.locks.fetching.TryAcquire(1) {
		// A prune or a long fetch has the mirror, and a listing may need neither.
		return nil, false
	}
	defer m.locks.fetching.Release(1)
	if m.download(prompt, branchPrefix+strings.Join(branches, "\n"+branchPrefix)+"\n", "--write-fetch-head") != nil {
		return nil, false
	}
	fetched, err := os.ReadFile(filepath.Join(m.dir, "FETCH_HEAD"))
	tips = map[string]repo.CommitID{}
	for _, line := range fetchedBranch.FindAllStringSubmatch(string(fetched), -1) {
		tips[repo.BranchRef(line[2])] = repo.CommitID(line[1])
	}
	// For a branch that is missing, git takes another ref whose name ends in the one that was asked for.
	if err != nil || slices.ContainsFunc(branches, func(branch string) bool { return tips[repo.BranchRef(branch)] == "" }) {
		return nil, false
	}
	if m.remember(slices.Collect(maps.Values(tips))) != nil {
		return nil, false
	}
	m.tidy(ctx)
	return tips, true
}
