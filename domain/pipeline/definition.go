// Package pipeline reads the files that name commands to run, and says what each asks for. Its runs are decided in
// domain/repository.
package pipeline

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/text"
)

// DefaultEvent starts a pipeline whose file names no source.
const DefaultEvent = "commit.created"

// Definition is what a pipeline's file says, with its defaults filled in.
type Definition struct {
	// On holds the nouns and whole names of the events that start it.
	On []string `json:"on,omitempty"`
	// Branches are patterns for the branch of a commit's or a branch's event.
	Branches []string `json:"branches,omitempty"`
	// Tags are patterns for the tag of a tag's event.
	Tags []string `json:"tags,omitempty"`
	// Schedule is when it runs by itself, once an admin has enabled that.
	Schedule *Schedule `json:"schedule,omitempty"`
	// Dispatch is true when an admin may start it.
	Dispatch bool `json:"dispatch,omitempty"`
	// Inputs are the values that a dispatch may give.
	Inputs []Input `json:"inputs,omitempty"`
	// Commands run in order, until one fails.
	Commands []string `json:"commands"`
	// Labels are those that its runner must have.
	Labels []string `json:"labels,omitempty"`
	// Timeout bounds all of its commands together.
	Timeout policy.Duration `json:"timeout"`
}

// Digest changes with all that the file says, and not with how it says it.
func (d Definition) Digest() string {
	encoded, _ := json.Marshal(d) // It has only strings, and lists of them.
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:16])
}

// Listens reports whether an event of this name can start it.
func (d Definition) Listens(name string) bool { return len(d.On) > 0 && event.Matches(name, d.On) }

// Admits reports whether an event about a ref passes its patterns. Without any, only the target's commits do, but all
// branches and tags.
func (d Definition) Admits(name, ref, target string) bool {
	if tag, isTag := strings.CutPrefix(ref, repo.TagPrefix); isTag {
		return len(d.Tags) == 0 || matchesAny(d.Tags, tag)
	}
	branch := strings.TrimPrefix(ref, repo.BranchPrefix)
	if len(d.Branches) == 0 {
		return name != DefaultEvent || branch == target
	}
	return matchesAny(d.Branches, branch)
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, name) })
}

// Script is its commands as one. Each has a shell of its own, so that none can change how the next is read.
func (d Definition) Script() string {
	if len(d.Commands) == 1 {
		return d.Commands[0]
	}
	steps := make([]string, len(d.Commands))
	for i, command := range d.Commands {
		steps[i] = "/bin/sh -c -- " + text.ShellWord(command)
	}
	return strings.Join(steps, " && ")
}
