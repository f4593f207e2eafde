package git

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/interlock-mq/interlock/domain/repo"
)

// description is what a commit says, converted from its own encoding to UTF-8.
type description struct {
	author repo.Person
	// authorDate is in git's raw form, or empty if the commit's is malformed.
	authorDate       string
	subject, message string
}

func (m *mirror) describe(ctx context.Context, ids []repo.CommitID) (map[repo.CommitID]description, error) {
	const fieldsPerCommit = 6
	out, err := m.git(ctx, perLine("", ids), "rev-list", "--no-walk=unsorted", "--no-commit-header", "--date=raw", "--encoding=UTF-8",
		"--format=%H%x00%an%x00%ae%x00%ad%x00%s%x00%B%x00", "--stdin")
	if err != nil {
		return nil, err
	}
	described := map[repo.CommitID]description{}
	for fields := strings.Split(out, "\x00"); len(fields) >= fieldsPerCommit; fields = fields[fieldsPerCommit:] {
		author := cleanPerson(repo.Person{Name: fields[1], Email: fields[2]}, repo.Person{})
		// Remotes that check objects refuse an empty name, and borrowing ours would mix two identities.
		author.Name = cmp.Or(author.Name, author.Email, "Unknown")
		described[repo.CommitID(strings.TrimSpace(fields[0]))] = description{
			author: author, authorDate: fields[3], subject: fields[4], message: strings.ToValidUTF8(fields[5], "\uFFFD"),
		}
	}
	return described, nil
}

// draft is a commit's content, byte for byte, without its committer.
type draft struct {
	tree    repo.TreeID
	parents []repo.CommitID
	// author is the whole line: name, email and date.
	author   string
	encoding string
	message  string
	// signer, unless nil, signs it.
	signer ssh.Signer
}

// readDrafts reads commits without converting anything. Signatures and other headers are left behind.
func (m *mirror) readDrafts(ctx context.Context, ids []repo.CommitID) (map[repo.CommitID]draft, error) {
	objects, err := m.readObjects(ctx, perLine("", ids))
	if err != nil {
		return nil, err
	}
	drafts := make(map[repo.CommitID]draft, len(ids))
	for i, object := range objects {
		header, message, _ := strings.Cut(object, "\n\n")
		d := draft{message: message}
		for line := range strings.SplitSeq(header, "\n") {
			switch key, value, _ := strings.Cut(line, " "); key {
			case "tree":
				d.tree = cmp.Or(d.tree, repo.TreeID(value))
			case "author":
				d.author = cmp.Or(d.author, value)
			case "encoding":
				d.encoding = cmp.Or(d.encoding, value)
			}
		}
		drafts[ids[i]] = d
	}
	return drafts, nil
}

// readObjects returns the content of the object named on each line of the input.
func (m *mirror) readObjects(ctx context.Context, input string) ([]string, error) {
	out, err := m.git(ctx, input, "cat-file", "--batch=%(objectsize) bytes", "--buffer")
	if err != nil {
		return nil, err
	}
	var objects []string
	for out != "" {
		header, rest, _ := strings.Cut(out, "\n")
		var size int
		if _, err := fmt.Sscanf(header, "%d bytes", &size); err != nil || size >= len(rest) {
			return nil, fmt.Errorf("git cat-file: unexpected answer %q", header)
		}
		objects, out = append(objects, rest[:size]), rest[size+1:]
	}
	return objects, nil
}

// writeCommit stores the commit verbatim. git commit-tree would trim the author's name and repair the message.
func (m *mirror) writeCommit(ctx context.Context, d draft, committer string) (repo.CommitID, error) {
	object := "tree " + string(d.tree) + "\n" + perLine("parent ", d.parents) + "author " + d.author + "\ncommitter " + committer + "\n"
	if d.encoding != "" {
		object += "encoding " + d.encoding + "\n"
	}
	if d.signer != nil {
		header, err := signatureHeader(d.signer, object+"\n"+d.message)
		if err != nil {
			return "", err
		}
		object += header
	}
	out, err := m.git(ctx, object+"\n"+d.message, "hash-object", "-t", "commit", "-w", "--literally", "--stdin")
	return repo.CommitID(strings.TrimSpace(out)), err
}

// signature is the value of a commit's author or committer line.
func signature(person repo.Person, date string) string {
	return fmt.Sprintf("%s <%s> %s", person.Name, person.Email, date)
}

// rawDate ignores the time zone, so that a recipe gives the same ids wherever it was decoded.
func rawDate(at time.Time) string { return fmt.Sprintf("%d +0000", at.Unix()) }
