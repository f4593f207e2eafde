package git

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
)

const (
	branchPrefix = repo.BranchPrefix
	tagPrefix    = repo.TagPrefix
	// ownBranchPrefix holds candidate branches, and ownRefPrefix permits.
	ownBranchPrefix = "refs/heads/interlock/"
	ownRefPrefix    = "refs/interlock/"

	maxNameBytes = 1000
	idLength     = 40
)

var (
	fullID   = regexp.MustCompile(`^[0-9a-f]{40}$`)
	idPrefix = regexp.MustCompile(`^[0-9a-fA-F]{7,40}$`)
)

// wellFormed follows git check-ref-format, and also refuses what could pass for an option or cannot be stored as text.
func wellFormed(name string) bool {
	if len(name) > maxNameBytes || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) ||
		strings.ContainsAny(name, ` ~^:?*[\`) || containsAny(name, "..", "@{") ||
		strings.HasPrefix(name, "-") || strings.HasSuffix(name, ".") || name == "@" || name == "HEAD" {
		return false
	}
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || strings.HasPrefix(part, ".") || strings.HasSuffix(part, ".lock") {
			return false
		}
	}
	return true
}

// isOwnRef reports whether a full ref name is one that Interlock makes, and so may delete.
func isOwnRef(ref string) bool {
	return strings.HasPrefix(ref, ownBranchPrefix) || strings.HasPrefix(ref, ownRefPrefix)
}

func checkTarget(remote repo.Remote) error {
	switch {
	case !wellFormed(remote.Target):
		return fault.New(fault.InvalidArgument, "the target %.200q is not a branch name", remote.Target).
			Try("name the branch that changes land on")
	case strings.HasPrefix(remote.Target, "refs/"):
		return fault.New(fault.InvalidArgument, "the target %q is a full ref name", remote.Target).
			Try("give the branch's name alone, without refs/heads/")
	case isOwnRef(remote.TargetRef() + "/"):
		return fault.New(fault.InvalidArgument, "the target %q is among the names kept for candidate branches", remote.Target).
			Try("land on a branch outside interlock/")
	}
	return nil
}

func checkPermit(permit string) error {
	if !wellFormed(permit) || !strings.HasPrefix(permit, ownRefPrefix) {
		return fault.New(fault.InvalidArgument, "the permit %.200q is not a ref under %s", permit, ownRefPrefix)
	}
	return nil
}

// checkIDs keeps anything but a full id, which git might read as an option or an expression, away from git.
func checkIDs(ids ...repo.CommitID) error {
	for _, id := range ids {
		if !fullID.MatchString(string(id)) {
			return fault.New(fault.InvalidArgument, "%.200q is not a full commit id in lower case", id)
		}
	}
	return nil
}
