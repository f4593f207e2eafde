package repo_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
)

const (
	sha     = "0123456789abcdef0123456789abcdef01234567"
	mainRef = "refs%2Fheads%2Fmain"
)

var app = repo.Place{Repository: "example.com:2222/team/App", Ref: "refs/heads/main"}

func TestAURIReadsBack(t *testing.T) {
	for place, want := range map[repo.Place]string{
		app: "example.com:2222/team/App/" + mainRef,
		{"localhost/srv/it's 100% #1?", "refs/heads/main"}:  "localhost/srv/it%27s%20100%25%20%231%3F/" + mainRef,
		{"[::1]:8080/app", "refs/heads/release/1.x"}:        "[::1]:8080/app/refs%2Fheads%2Frelease%2F1.x",
		{"example.com/refs/heads/café", "refs/heads/a%2Fb"}: "example.com/refs/heads/caf%C3%A9/refs%2Fheads%2Fa%252Fb",
		{"example.com/app.git", "refs/heads/main"}:          "example.com/app.git/" + mainRef,
		{"example.com", "refs/heads/main"}:                  "example.com/" + mainRef,
	} {
		uri := place.URI(sha)
		if got, err := place.Select(uri); uri != "git://"+want+"/"+sha || got != sha || err != nil {
			t.Errorf("%v is written %s, and reads back as %q, %v", place, uri, got, err)
		}
	}
}

var (
	accepted = map[string]string{
		sha: sha, strings.ToUpper(sha): sha, " " + sha + "\n": sha, "0123ABC": "0123abc",
		"GIT://EXAMPLE.com:2222/team/App/refs%2fheads%2fmain/" + strings.ToUpper(sha): sha,
		"git://example.com:2222/team/App.git/" + mainRef + "/" + sha:                  sha,
	}
	malformed = []string{
		"", "012345", sha + "0", "main", "0123 4567", "0123g4567", "git://", "git://" + sha, app.URI("0123456"), app.URI(sha) + "/", app.URI(sha) + "?a", app.URI(sha) + "#a",
		"https" + app.URI(sha)[3:], "git://example.com:2222/team/App/refs/heads/main/" + sha, "git://example.com:2222/team/App/main/" + sha,
		"git://example.com:2222//App/" + mainRef + "/" + sha, "git://example.com:2222/%zz/" + mainRef + "/" + sha,
	}
	elsewhere = []repo.Place{
		{"example.com/team/App", app.Ref}, {"example.com:2222/team/app", app.Ref}, {"example.org:2222/team/App", app.Ref},
		{app.Repository, "refs/heads/Main"}, {app.Repository, "refs/tags/main"},
	}
)

func TestSelectors(t *testing.T) {
	for selector, want := range accepted {
		if got, err := app.Select(selector); got != want || err != nil {
			t.Errorf("%q: got %q, %v", selector, got, err)
		}
	}
	refused := func(selector string, want fault.Code) {
		if got, err := app.Select(selector); got != "" || fault.CodeOf(err) != want {
			t.Errorf("%q: got %q, %v; want %s", selector, got, err, want)
		}
	}
	for _, selector := range malformed {
		refused(selector, fault.InvalidArgument)
	}
	for _, place := range elsewhere {
		refused(place.URI(sha), fault.FailedPrecondition)
	}
}

// FuzzSelect takes its input both as a selector, and as the path and branch of a place.
func FuzzSelect(f *testing.F) {
	for selector := range accepted {
		f.Add(selector)
	}
	for _, input := range append(slices.Clip(malformed), "a.git", "\xff%", "a/../b") {
		f.Add(input)
	}
	f.Fuzz(func(t *testing.T, input string) {
		prefix, err := app.Select(input)
		if code := fault.CodeOf(err); err != nil && code != fault.InvalidArgument && code != fault.FailedPrecondition {
			t.Fatalf("got %s: %v", code, err)
		}
		if err == nil && (len(prefix) < 7 || len(prefix) > 40 || strings.Trim(prefix, "0123456789abcdef") != "") {
			t.Fatalf("got the prefix %q", prefix)
		}
		segments := append([]string{"localhost"}, strings.FieldsFunc(input, func(c rune) bool { return c == '/' })...)
		place := repo.Place{Repository: strings.Join(segments, "/"), Ref: repo.BranchRef(input)}
		if got, err := place.Select(place.URI(sha)); got != sha || err != nil {
			t.Fatalf("%s reads back as %q, %v", place.URI(sha), got, err)
		}
	})
}
