package storm

import (
	"fmt"
	"slices"

	"github.com/interlock-mq/interlock/domain/repo"
)

// revision is one push of a change.
type revision struct {
	id     repo.CommitID
	change *change
	// beneath is the revision that it is stacked on, if any.
	beneath *revision
	// breaks is the check that fails on any tree which has it, if there is one.
	breaks          string
	landed, ejected bool
}

// commit is a candidate's step, or a push by another hand.
type commit struct {
	id     repo.CommitID
	parent *commit
	// brings are the revisions that its parent lacks.
	brings []*revision
	// breakage numbers the fault with which another hand has broken this tree. It is 0 for a sound one.
	breakage int
}

type step struct {
	onto, revision repo.CommitID
	strategy       repo.Strategy
	at             int64
}

// git is the remote. As with real git, the same step on the same commit makes the same commit.
type git struct {
	head      *commit
	commits   map[repo.CommitID]*commit
	revisions map[repo.CommitID]*revision
	made      map[step]*commit
	count     uint64
}

func newGit() *git {
	g := &git{commits: map[repo.CommitID]*commit{}, revisions: map[repo.CommitID]*revision{}, made: map[step]*commit{}}
	g.head = g.commitOn(nil)
	return g
}

func (g *git) newID() repo.CommitID {
	g.count++
	return repo.CommitID(fmt.Sprintf("%016x%024x", g.count*0x9e3779b97f4a7c15, g.count))
}

func (g *git) commitOn(parent *commit) *commit {
	c := &commit{id: g.newID(), parent: parent}
	if parent != nil {
		c.breakage = parent.breakage
	}
	g.commits[c.id] = c
	return c
}

// above lists, oldest first, the revisions that a commit has and an ancestor lacks. With nil it lists them all.
func (c *commit) above(ancestor *commit) (revisions []*revision) {
	for ; c != ancestor && c != nil; c = c.parent {
		revisions = append(revisions, c.brings...)
	}
	slices.Reverse(revisions)
	return revisions
}

func (c *commit) descendsFrom(ancestor *commit) bool {
	for ; c != nil; c = c.parent {
		if c == ancestor {
			return true
		}
	}
	return false
}

// has reports whether the tree has any revision of a change.
func (c *commit) has(wanted *change) bool {
	for ; c != nil && wanted != nil; c = c.parent {
		if slices.ContainsFunc(c.brings, func(r *revision) bool { return r.change == wanted }) {
			return true
		}
	}
	return false
}

func (g *git) build(recipe repo.Recipe) (build repo.Build, _ error) {
	onto := g.commits[recipe.Onto]
	for _, next := range recipe.Steps {
		key := step{onto.id, next.Revision, next.Strategy, next.At.Unix()}
		if g.made[key] == nil {
			if g.made[key], build.Obstacle = g.apply(g.revisions[next.Revision], onto); build.Obstacle != nil {
				return build, nil
			}
		}
		onto = g.made[key]
		build.Steps = append(build.Steps, repo.Step{Commit: onto.id, Tree: repo.TreeID(onto.id)})
	}
	for _, r := range onto.above(g.commits[recipe.Base]) {
		build.Paths = append(build.Paths, r.change.path)
	}
	slices.Sort(build.Paths)
	return build, nil
}

func (g *git) apply(r *revision, onto *commit) (*commit, *repo.Obstacle) {
	present := onto.above(nil)
	var brings []*revision
	for ; r != nil && !slices.Contains(present, r); r = r.beneath {
		if onto.has(r.change.conflictsWith) {
			return nil, &repo.Obstacle{Kind: repo.Conflict, Paths: []string{r.change.path}}
		}
		brings = append(brings, r)
	}
	if len(brings) == 0 {
		return nil, &repo.Obstacle{Kind: repo.NothingToLand}
	}
	made := g.commitOn(onto)
	if made.brings = brings; slices.ContainsFunc(brings, func(r *revision) bool { return r.change.mends == made.breakage }) {
		made.breakage = 0
	}
	return made, nil
}

// describe is the change as a request would find it now.
func (r *revision) describe() repo.Change {
	described := repo.Change{Name: r.change.name, Ref: repo.BranchRef(r.change.name), Revision: r.id, Title: r.change.name}
	for ; r != nil && !r.landed; r = r.beneath {
		described.Commits = append(described.Commits, r.id)
	}
	return described
}
