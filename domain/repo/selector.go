package repo

import (
	"net/url"
	"strings"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/text"
)

// The lengths of a commit's id, and of its shortest abbreviation.
const (
	idDigits     = 40
	prefixDigits = 7
)

// Place is a branch of a repository, which is what a commit URI names besides the commit.
type Place struct {
	// Repository is a Probe's Identity.
	Repository string
	Ref        string
}

// URI writes git://{host[:port]}/{repo}/{ref}/{sha}, with the ref as one segment.
func (p Place) URI(commit CommitID) string {
	segments := append(strings.Split(p.Repository, "/"), p.Ref)
	for i, segment := range segments[1:] {
		segments[i+1] = url.PathEscape(segment)
	}
	return "git://" + strings.Join(segments, "/") + "/" + string(commit)
}

// Select reads a commit URI of this place, a commit's id, or a prefix of one, and returns the digits in lower case.
func (p Place) Select(selector string) (prefix string, err error) {
	selector = strings.TrimSpace(selector)
	digits, named := selector, p
	isURI := len(selector) > 6 && strings.EqualFold(selector[:6], "git://")
	if isURI {
		if named, digits = parseURI(selector[6:]); len(digits) != idDigits {
			digits = ""
		}
	}
	if len(digits) < prefixDigits || len(digits) > idDigits || strings.Trim(digits, "0123456789abcdefABCDEF") != "" {
		return "", fault.New(fault.InvalidArgument, "%q is not a commit URI, a commit's id, or %d or more of its first digits", text.Clip(selector, 300), prefixDigits).
			Try("a URI looks like %s", p.URI("COMMIT"))
	}
	if named != p && named != (Place{p.Repository + ".git", p.Ref}) {
		return "", fault.New(fault.FailedPrecondition, "%q is a commit of another repository or branch than the queue's", text.Clip(selector, 300)).
			Try("the queue's URIs look like %s", p.URI("COMMIT"))
	}
	return strings.ToLower(digits), nil
}

// parseURI reads what follows the scheme. It returns no digits when that is malformed.
func parseURI(rest string) (place Place, digits string) {
	segments := strings.Split(rest, "/")
	if len(segments) < 3 || strings.ContainsAny(rest, "?#") {
		return Place{}, ""
	}
	for i, segment := range segments {
		var err error
		if segments[i], err = url.PathUnescape(segment); err != nil || segment == "" {
			return Place{}, ""
		}
	}
	last := len(segments) - 1
	if !strings.HasPrefix(segments[last-1], "refs/") {
		return Place{}, ""
	}
	segments[0] = strings.ToLower(segments[0])
	return Place{Repository: strings.Join(segments[:last-1], "/"), Ref: segments[last-1]}, segments[last]
}
