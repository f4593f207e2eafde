package git

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	// skipMarker would keep CI from ever testing the candidate.
	skipMarker = regexp.MustCompile(`(?im)` +
		`^(?:\[(?:skip ci|ci skip|no ci|skip actions|actions skip)\][ \t]*)` +
		`|[ \t]*\[(?:skip ci|ci skip|no ci|skip actions|actions skip)\]` +
		`|^skip-checks:[ \t]*true[ \t\r]*$\n?`)
	trailerLine    = regexp.MustCompile(`^([A-Za-z0-9][A-Za-z0-9-]*|BREAKING CHANGE): +\S|^\(cherry picked from commit \w+\)$`)
	coAuthorLine   = regexp.MustCompile(`(?i)^co-authored-by:.*<(.+)>`)
	paragraphBreak = regexp.MustCompile(`\n(?:[ \t]*\n)+`)
)

// finishMessage makes a message fit for a commit of ours.
func finishMessage(message, fallback string) string {
	return cmp.Or(withoutSkipMarkers(message), withoutSkipMarkers(fallback)) + "\n"
}

func withoutSkipMarkers(message string) string {
	message = strings.ReplaceAll(message, "\x00", "")
	// Taking one marker out can join the halves of another. Each round shortens the message, so this ends.
	for skipMarker.MatchString(message) {
		message = skipMarker.ReplaceAllString(message, "")
	}
	return strings.TrimRight(strings.TrimLeft(message, "\r\n"), " \t\r\n")
}

// squashMessage leads with the first commit's message, lists the others, and gathers all trailers at the end,
// which is the only place where git and forges read them.
func squashMessage(commits []description) string {
	if len(commits) == 1 {
		return commits[0].message
	}
	var paragraphs, trailers, coAuthors []string
	for _, commit := range commits {
		text, own := splitTrailers(withoutSkipMarkers(commit.message))
		if text != "" && len(paragraphs) > 0 {
			text = "* " + text
		}
		if text != "" {
			paragraphs = append(paragraphs, text)
		}
		trailers = append(trailers, own...)
		if commit.author.Email != "" {
			coAuthors = append(coAuthors, fmt.Sprintf("Co-authored-by: %s <%s>", commit.author.Name, commit.author.Email))
		}
	}
	if kept := distinctTrailers(append(trailers, coAuthors...), commits[0].author.Email); len(kept) > 0 {
		paragraphs = append(paragraphs, strings.Join(kept, "\n"))
	}
	return strings.Join(paragraphs, "\n\n")
}

// splitTrailers takes the trailers, with their continuation lines, out of a message's last paragraph. As in git,
// that paragraph must hold nothing else, unless it has a sign-off.
func splitTrailers(message string) (text string, trailers []string) {
	message = strings.ReplaceAll(message, "\r\n", "\n")
	breaks := paragraphBreak.FindAllStringIndex(message, -1)
	if len(breaks) == 0 {
		return message, nil
	}
	last := breaks[len(breaks)-1]
	var prose []string
	inTrailer := false
	for line := range strings.SplitSeq(message[last[1]:], "\n") {
		switch {
		case trailerLine.MatchString(line):
			trailers, inTrailer = append(trailers, strings.TrimSpace(line)), true
		case inTrailer && strings.IndexAny(line, " \t") == 0:
			trailers[len(trailers)-1] += "\n" + line
		default:
			prose, inTrailer = append(prose, line), false
		}
	}
	switch {
	case len(prose) == 0:
		return message[:last[0]], trailers
	case slices.ContainsFunc(trailers, func(line string) bool { return strings.HasPrefix(line, "Signed-off-by: ") }):
		return message[:last[1]] + strings.Join(prose, "\n"), trailers
	}
	return message, nil
}

// distinctTrailers drops repeats. Co-authors are told apart by email, and the author is not one of them.
func distinctTrailers(trailers []string, authorEmail string) []string {
	seen := map[string]bool{strings.ToLower(authorEmail): true}
	return slices.DeleteFunc(trailers, func(trailer string) bool {
		key := strings.Join(strings.Fields(trailer), " ")
		if match := coAuthorLine.FindStringSubmatch(trailer); match != nil {
			key = match[1]
		}
		key = strings.ToLower(key)
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}
