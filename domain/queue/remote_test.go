package queue_test

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/interlock-mq/interlock/domain/repo"
)

const target = "main"

type files map[string]string

type commit struct {
	parents []repo.CommitID
	files   files
}

// remote models a git server: commits with trees, branches, leases and permits.
type remote struct {
	commits  map[repo.CommitID]commit
	branches map[string]repo.CommitID
	permits  map[string]bool
	// hasPermits is false for a server that takes no permits, and keepsPermits true while it will not delete one.
	hasPermits, keepsPermits bool
}

func newRemote() *remote {
	r := &remote{commits: map[repo.CommitID]commit{}, branches: map[string]repo.CommitID{}, permits: map[string]bool{}, hasPermits: true}
	r.branches[target] = r.commit("root", files{})
	return r
}

func digest(parts ...any) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, parts...)))[:40]
}

func (r *remote) commit(message string, content files, parents ...repo.CommitID) repo.CommitID {
	id := repo.CommitID(digest(message, content, parents))
	r.commits[id] = commit{parents, content}
	return id
}

func (r *remote) edit(parent repo.CommitID, path, content string) repo.CommitID {
	edited := maps.Clone(r.commits[parent].files)
	edited[path] = content
	return r.commit(content, edited, parent)
}

func (r *remote) head() repo.CommitID { return r.branches[target] }

func (r *remote) tree(id repo.CommitID) repo.TreeID { return repo.TreeID(digest(r.commits[id].files)) }

// history lists a commit and its ancestors, children before parents.
func (r *remote) history(tip repo.CommitID) []repo.CommitID {
	var order []repo.CommitID
	seen := map[repo.CommitID]bool{"": true}
	var visit func(repo.CommitID)
	visit = func(id repo.CommitID) {
		if !seen[id] {
			seen[id] = true
			for _, parent := range r.commits[id].parents {
				visit(parent)
			}
			order = append(order, id)
		}
	}
	visit(tip)
	slices.Reverse(order)
	return order
}

func (r *remote) contains(tip, id repo.CommitID) bool { return slices.Contains(r.history(tip), id) }

func (r *remote) firstParents(tip repo.CommitID) []repo.CommitID {
	chain := []repo.CommitID{tip}
	if parents := r.commits[tip].parents; len(parents) > 0 {
		chain = append(chain, r.firstParents(parents[0])...)
	}
	return chain
}

func (r *remote) change(branch string) repo.Change {
	known := r.history(r.head())
	commits := slices.DeleteFunc(r.history(r.branches[branch]), func(id repo.CommitID) bool { return slices.Contains(known, id) })
	return repo.Change{Name: branch, Ref: repo.BranchRef(branch), Revision: r.branches[branch], Commits: commits, Title: "Change " + branch}
}

func (r *remote) diff(from, to repo.CommitID) []string {
	before, after := r.commits[from].files, r.commits[to].files
	both := files{}
	maps.Copy(both, before)
	maps.Copy(both, after)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(both)), func(path string) bool { return before[path] == after[path] })
}

func (r *remote) merge(onto, revision repo.CommitID, since []repo.CommitID) (merged files, conflicts []string) {
	known, history := append(r.history(onto), since...), r.history(revision)
	base := history[slices.IndexFunc(history, func(id repo.CommitID) bool { return slices.Contains(known, id) })]
	merged = maps.Clone(r.commits[onto].files)
	for _, path := range r.diff(base, revision) {
		theirs := r.commits[revision].files[path]
		if merged[path] != r.commits[base].files[path] && merged[path] != theirs {
			conflicts = append(conflicts, path)
		}
		merged[path] = theirs
	}
	return merged, conflicts
}

func (r *remote) build(recipe repo.Recipe) (build repo.Build) {
	tip := recipe.Onto
	for _, step := range recipe.Steps {
		if tip, build.Obstacle = r.apply(step, tip); build.Obstacle != nil {
			return build
		}
		build.Steps = append(build.Steps, repo.Step{Commit: tip, Tree: r.tree(tip)})
	}
	build.Paths = r.diff(recipe.Base, tip)
	return build
}

func (r *remote) apply(step repo.StepRecipe, onto repo.CommitID) (repo.CommitID, *repo.Obstacle) {
	merged, conflicts := r.merge(onto, step.Revision, step.Since)
	result, message := step.Revision, fmt.Sprint(step.Strategy, step.Message, step.At.Unix())
	switch {
	case r.contains(onto, step.Revision):
		return "", &repo.Obstacle{Kind: repo.NothingToLand}
	case step.Strategy == repo.FastForward:
		if !slices.Contains(r.firstParents(step.Revision), onto) {
			return "", &repo.Obstacle{Kind: repo.Unsuitable, Detail: "it is behind the target"}
		}
	case len(conflicts) > 0:
		return "", &repo.Obstacle{Kind: repo.Conflict, Paths: conflicts}
	case step.Strategy == repo.Merge:
		result = r.commit(message, merged, onto, step.Revision)
	case maps.Equal(merged, r.commits[onto].files):
		return "", &repo.Obstacle{Kind: repo.NothingToLand}
	case step.Strategy == repo.Rebase:
		result = r.commit(message, merged, r.pickBeneath(step, onto))
	default:
		result = r.commit(message, merged, onto)
	}
	return result, nil
}

// pickBeneath rebases all of a change's commits but the last.
func (r *remote) pickBeneath(step repo.StepRecipe, onto repo.CommitID) repo.CommitID {
	tip := onto
	for _, id := range slices.Backward(r.firstParents(step.Revision)[1:]) {
		if !slices.ContainsFunc(append(slices.Clip(step.Since), onto), func(known repo.CommitID) bool { return r.contains(known, id) }) {
			picked, _ := r.merge(onto, id, step.Since)
			tip = r.commit("pick "+string(id), picked, tip)
		}
	}
	return tip
}

func (r *remote) publish(publication repo.Publication) repo.Published {
	r.branches[publication.Branch] = publication.Commit
	if r.hasPermits && publication.Permit != "" {
		r.permits[publication.Permit] = true
	}
	return repo.Published{Permitted: r.permits[publication.Permit]}
}

// land applies a push atomically, and returns the reason if it is refused.
func (r *remote) land(landing repo.Landing) (refusal string) {
	switch {
	case r.head() != landing.Expected:
		return "stale lease"
	case landing.Permit != "" && !r.permits[landing.Permit]:
		return "the permit is gone"
	}
	delete(r.permits, landing.Permit)
	r.branches[target] = landing.Commit
	return ""
}

func (r *remote) revoke(permit string) (fenced bool) {
	if !r.keepsPermits {
		delete(r.permits, permit)
	}
	return permit != "" && !r.permits[permit]
}

func (r *remote) inspect(pushed repo.CommitID) repo.Inspection {
	if slices.Contains(r.firstParents(r.head()), pushed) {
		return repo.Inspection{Head: r.head(), Landed: true, Tree: r.tree(pushed)}
	}
	return repo.Inspection{Head: r.head()}
}
