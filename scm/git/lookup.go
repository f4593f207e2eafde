package git

import (
	"context"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
)

const maxSuggestions = 3

// changeFinder gives names their meaning in one listing of the remote.
type changeFinder struct {
	mirror *mirror
	listed listing
	// commits is every commit that the remote offers, sorted. It is loaded on first use.
	commits []repo.CommitID
}

// find fills in a change's Name, Ref and Revision.
func (f *changeFinder) find(ctx context.Context, name string) (repo.Change, error) {
	refs := []string{repo.BranchRef(name), tagPrefix + name}
	if strings.HasPrefix(name, "refs/") {
		refs = []string{name}
	}
	for _, ref := range refs {
		if revision, ok := f.listed.peeled[ref]; ok {
			return repo.Change{Name: strings.TrimPrefix(ref, branchPrefix), Ref: ref, Revision: revision}, nil
		}
	}
	if !idPrefix.MatchString(name) {
		return repo.Change{}, f.unknown(name)
	}
	matches, err := f.commitsStartingWith(ctx, repo.CommitID(strings.ToLower(name)))
	switch {
	case err != nil:
		return repo.Change{}, err
	case len(matches) == 0:
		return repo.Change{}, fault.New(fault.NotFound, "%s has no branch, tag or commit %q", f.mirror.where, name).
			Try("push the commit to a branch first")
	case len(matches) > 1:
		return repo.Change{}, fault.New(fault.InvalidArgument, "%q is the start of %d commit ids", name, len(matches)).
			Try("give more of the id")
	}
	return repo.Change{Name: string(matches[0]), Revision: matches[0]}, nil
}

// commitsStartingWith does not ask the mirror, which also holds candidates and commits that the remote has dropped.
func (f *changeFinder) commitsStartingWith(ctx context.Context, prefix repo.CommitID) ([]repo.CommitID, error) {
	for ref, id := range f.listed.peeled {
		if id == prefix && !isOwnRef(ref) {
			return []repo.CommitID{id}, nil
		}
	}
	if f.commits == nil {
		if err := f.loadCommits(ctx); err != nil {
			return nil, err
		}
	}
	first, _ := slices.BinarySearch(f.commits, prefix)
	end := first
	for end < len(f.commits) && strings.HasPrefix(string(f.commits[end]), string(prefix)) {
		end++
	}
	return f.commits[first:end], nil
}

// loadCommits takes the whole history of branches and tags, but only the tips of other refs, of which a forge has
// too many to fetch.
func (f *changeFinder) loadCommits(ctx context.Context) error {
	tips := f.listed.tipsWhere(func(ref string) bool { return isBranchOrTag(ref) && !isOwnRef(ref) })
	if _, err := f.mirror.obtain(ctx, tips); err != nil {
		return err
	}
	out, err := f.mirror.git(ctx, perLine("", tips), "rev-list", "--ignore-missing", "--stdin")
	if err != nil {
		return err
	}
	f.commits = append(commitIDs(out), f.listed.tipsWhere(func(ref string) bool { return !isBranchOrTag(ref) && !isOwnRef(ref) })...)
	slices.Sort(f.commits)
	f.commits = slices.Compact(f.commits)
	return nil
}

func (f *changeFinder) unknown(name string) error {
	failure := fault.New(fault.NotFound, "%s has no branch, tag or ref %q", f.mirror.where, name)
	if near := nearNames(strings.TrimPrefix(name, branchPrefix), f.listed.branches()); len(near) > 0 {
		return failure.Try("did you mean %s?", someOf(near))
	}
	return failure.Try("push the branch first; a commit id needs at least 7 digits")
}

// nearNames picks likely meanings of a mistyped name, nearest first: a slip, or a folder too many or too few.
func nearNames(typed string, names []string) []string {
	typed = strings.ToLower(typed)
	distances := map[string]int{}
	var near []string
	for _, name := range names {
		lower := strings.ToLower(name)
		distance := levenshtein.ComputeDistance(typed, lower)
		if distance <= min(1+len(typed)/4, 3) || strings.HasSuffix(typed, "/"+lower) || strings.HasSuffix(lower, "/"+typed) {
			near, distances[name] = append(near, name), distance
		}
	}
	slices.SortStableFunc(near, func(a, b string) int { return distances[a] - distances[b] })
	return near[:min(len(near), maxSuggestions)]
}
