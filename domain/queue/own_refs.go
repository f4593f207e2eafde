package queue

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/interlock-mq/interlock/domain/repo"
)

// ownRef is what the name of a candidate's branch, a permit or a validation's branch says.
type ownRef struct {
	// candidate is a short id, or empty for a validation.
	candidate string
	attempt   int
	permit    bool
}

var (
	ownBranch = regexp.MustCompile(`^refs/heads/` + BranchPrefix + `([^/]+)/(?:([0-9a-f]{12})|post-merge-[0-9a-f]{8})-([0-9]{1,15})$`)
	ownPermit = regexp.MustCompile(`^refs/interlock/permits/([^/]+)/([0-9a-f]{12})-([0-9]{1,15})(?:-[0-9]+)+$`)
)

// parseOwnRef reports false for a name that no queue of this name would have made.
func (s Settings) parseOwnRef(ref string) (own ownRef, is bool) {
	parts := ownBranch.FindStringSubmatch(ref)
	if parts == nil {
		parts, own.permit = ownPermit.FindStringSubmatch(ref), true
	}
	if parts == nil || parts[1] != s.Name {
		return own, false
	}
	own.candidate = parts[2]
	own.attempt, _ = strconv.Atoi(parts[3])
	return own, true
}

// Strays picks the refs that are named as the queue's, and that it will neither use nor remove. Every ref is recorded
// before it is pushed, so the state must be read after the refs were listed.
func (s State) Strays(refs []string) (strays []string) {
	known := map[string]bool{}
	for _, leftover := range s.Leftovers.All() {
		for _, ref := range leftover.Refs {
			known[ref] = true
		}
	}
	for _, validation := range s.PostMerge.Open {
		known[repo.BranchRef(validation.Branch)] = true
	}
	for _, ref := range refs {
		own, is := s.parseOwnRef(ref)
		if is && !known[ref] && !slices.ContainsFunc(s.Candidates, func(c *Candidate) bool { return c.ID.Short() == own.candidate }) {
			strays = append(strays, ref)
		}
	}
	return strays
}

// PermitsAmong picks the refs that are named as the queue's permits.
func (s Settings) PermitsAmong(refs []string) []string {
	return slices.DeleteFunc(slices.Clone(refs), func(ref string) bool {
		own, is := s.parseOwnRef(ref)
		return !is || !own.permit
	})
}

// CommitsInUse lists the commits that the queue may still need from its mirror.
func (s State) CommitsInUse() []repo.CommitID {
	commits := []repo.CommitID{s.Head, s.FirstHead, s.PostMerge.LastGreen, s.Restoration.Unsearched}
	for _, item := range s.Items.All() {
		commits = append(commits, item.Change.Revision)
	}
	for _, candidate := range s.Candidates {
		commits = append(commits, candidate.Commit)
	}
	for _, validation := range s.PostMerge.Open {
		commits = append(commits, validation.Commit)
	}
	for _, proposal := range s.Proposals.Open.All() {
		if commits = append(commits, proposal.Head); proposal.isAsking() {
			commits = append(commits, proposal.Request.Commit)
		}
	}
	return slices.DeleteFunc(commits, func(id repo.CommitID) bool { return id == "" })
}
