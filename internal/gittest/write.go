package gittest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/interlock-mq/interlock/domain/repo"
)

// Files maps each path that a commit touches to its content, or to Deleted, Executable(…) or Submodule(…).
type Files map[string]string

// Deleted removes a file.
const Deleted = "\x00deleted"

const (
	executableMark = "\x00executable "
	submoduleMark  = "\x00submodule "
)

// Executable is a file that can be run.
func Executable(content string) string { return executableMark + content }

// Submodule pins a submodule at a commit.
func Submodule(commit repo.CommitID) string { return submoduleMark + string(commit) }

// DefaultAuthor writes every commit that names no other author.
var DefaultAuthor = repo.Person{Name: "Default Author", Email: "author@example.com"}

// firstDate keeps commit ids the same from run to run. Each commit is a minute later than the last.
var firstDate = time.Date(2024, time.January, 1, 0, 0, 0, 0, time.UTC)

type draft struct {
	message string
	author  repo.Person
	at      time.Time
	parents []string
}

// Option adjusts a commit.
type Option func(*draft)

// Message replaces the default message, "Change <branch>".
func Message(text string) Option {
	return func(d *draft) { d.message = strings.TrimSuffix(text, "\n") + "\n" }
}

// Author replaces DefaultAuthor.
func Author(name, email string) Option {
	return func(d *draft) { d.author = repo.Person{Name: name, Email: email} }
}

// At sets the commit's dates.
func At(when time.Time) Option { return func(d *draft) { d.at = when } }

// Merging adds a second parent. Its content is not merged in: the commit's Files say what the merge brings.
func Merging(revision string) Option {
	return func(d *draft) { d.parents = append(d.parents, revision) }
}

// Branch points a branch at one new commit on top of base, wherever the branch was before.
func (r *Remote) Branch(name, base string, files Files, options ...Option) repo.CommitID {
	r.t.Helper()
	return r.write(name, []string{base}, files, options, "--force")
}

// Commit adds a commit to a branch. On the target it is a direct push; on a new name it starts an unrelated history.
func (r *Remote) Commit(branch string, files Files, options ...Option) repo.CommitID {
	r.t.Helper()
	var parents []string
	if tip := r.Ref(repo.BranchRef(branch)); tip != "" {
		parents = []string{string(tip)}
	}
	return r.write(branch, parents, files, options)
}

// Amend replaces a branch's last commit with one that also has files, as a force push would.
func (r *Remote) Amend(branch string, files Files, options ...Option) repo.CommitID {
	r.t.Helper()
	ref := repo.BranchRef(branch)
	parents, message, _ := strings.Cut(r.Show(ref, "%P%n%B"), "\n")
	tree := r.Tree(ref)
	options = append([]Option{Message(message)}, options...)
	stream := r.header(branch, strings.Fields(parents), options) + fmt.Sprintf("M 040000 %s \"\"\n", tree) + edits(files)
	return r.store(stream, "--force")
}

// SetRef points a full ref name at a revision, creating or forcing it.
func (r *Remote) SetRef(ref, revision string) {
	r.t.Helper()
	r.Git("update-ref", ref, revision)
}

// DeleteBranch removes a branch.
func (r *Remote) DeleteBranch(name string) {
	r.t.Helper()
	r.Git("update-ref", "-d", repo.BranchRef(name))
}

func (r *Remote) write(branch string, parents []string, files Files, options []Option, flags ...string) repo.CommitID {
	r.t.Helper()
	return r.store(r.header(branch, parents, options)+edits(files), flags...)
}

func (r *Remote) store(stream string, flags ...string) repo.CommitID {
	r.t.Helper()
	args := append([]string{"fast-import", "--quiet"}, flags...)
	return repo.CommitID(r.GitWithInput(stream+"\nget-mark :1\n", args...))
}

// header opens a commit in the language of git fast-import.
func (r *Remote) header(branch string, parents []string, options []Option) string {
	d := draft{
		message: "Change " + branch + "\n",
		author:  DefaultAuthor,
		at:      firstDate.Add(time.Duration(r.commits.Add(1)) * time.Minute),
		parents: parents,
	}
	for _, option := range options {
		option(&d)
	}
	var stream strings.Builder
	fmt.Fprintf(&stream, "commit %s\nmark :1\n", repo.BranchRef(branch))
	fmt.Fprintf(&stream, "committer %s <%s> %d %s\n", d.author.Name, d.author.Email, d.at.Unix(), d.at.Format("-0700"))
	fmt.Fprintf(&stream, "data %d\n%s\n", len(d.message), d.message)
	keyword := "from"
	for _, parent := range d.parents {
		fmt.Fprintf(&stream, "%s %s^0\n", keyword, parent)
		keyword = "merge"
	}
	return stream.String()
}

// edits lists deletions first, so that a file can take the place of a folder and the other way round.
func edits(files Files) string {
	var deletions, writes strings.Builder
	for _, path := range slices.Sorted(maps.Keys(files)) {
		quoted := `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(path) + `"`
		content, mode := files[path], "100644"
		if content == Deleted {
			fmt.Fprintf(&deletions, "D %s\n", quoted)
			continue
		}
		if commit, ok := strings.CutPrefix(content, submoduleMark); ok {
			fmt.Fprintf(&writes, "M 160000 %s %s\n", commit, quoted)
			continue
		}
		if script, ok := strings.CutPrefix(content, executableMark); ok {
			content, mode = script, "100755"
		}
		fmt.Fprintf(&writes, "M %s inline %s\ndata %d\n%s\n", mode, quoted, len(content), content)
	}
	return deletions.String() + writes.String()
}
