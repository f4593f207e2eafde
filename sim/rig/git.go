package rig

import (
	"fmt"
	"slices"

	"github.com/interlock-mq/interlock/domain/repo"
)

// Git is a remote on which every change applies. As with real git, the same steps on the same commit make the same commits.
type Git struct {
	// Head is where the target is.
	Head repo.CommitID
	// Landed names the changes that it has, in order.
	Landed  []string
	made    map[merge]repo.CommitID
	parents map[repo.CommitID]merge
	count   uint64
}

type merge struct {
	onto, revision repo.CommitID
	change         string
}

// NewGit has one commit.
func NewGit() *Git {
	git := &Git{made: map[merge]repo.CommitID{}, parents: map[repo.CommitID]merge{}}
	git.Head = git.NewCommit()
	return git
}

// NewCommit makes up an id that differs from every other, in its short form too.
func (g *Git) NewCommit() repo.CommitID {
	g.count++
	return repo.CommitID(fmt.Sprintf("%016x%024x", g.count*0x9e3779b97f4a7c15, g.count))
}

// Build follows a recipe.
func (g *Git) Build(recipe repo.Recipe) (repo.Build, error) {
	build, onto := repo.Build{Paths: []string{"main.go"}}, recipe.Onto
	for _, step := range recipe.Steps {
		merged := merge{onto, step.Revision, step.Change}
		if onto = g.made[merged]; onto == "" {
			onto = g.NewCommit()
			g.made[merged], g.parents[onto] = onto, merged
		}
		build.Steps = append(build.Steps, repo.Step{Commit: onto, Tree: repo.TreeID(onto)})
	}
	return build, nil
}

// Above names the changes that a commit has above the target's head, in order, if it descends from that.
func (g *Git) Above(commit repo.CommitID) (changes []string, descends bool) {
	for commit != g.Head {
		merged, known := g.parents[commit]
		if !known {
			return nil, false
		}
		changes, commit = append(changes, merged.change), merged.onto
	}
	slices.Reverse(changes)
	return changes, true
}
