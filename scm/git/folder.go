package git

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/interlock-mq/interlock/domain/repo"
)

// Files reads some files of a commit. A symbolic link is not followed: its content is where it points.
func (c *Client) Files(ctx context.Context, remote repo.Remote, commit repo.CommitID, query repo.FileQuery) (files []repo.File, err error) {
	m, err := c.open(ctx, remote, commit)
	if err != nil {
		return nil, err
	}
	out, err := m.git(ctx, "", "ls-tree", "-r", "-z", "--long", "--end-of-options", string(commit), query.Folder+"/")
	if err != nil {
		return nil, err
	}
	var small []treeEntry
	for _, record := range records(out, "\x00") {
		head, name, _ := strings.Cut(record, "\t")
		facts := strings.Fields(head)
		if len(facts) != 4 || facts[1] != "blob" || !slices.Contains(query.Extensions, strings.ToLower(path.Ext(name))) || len(files) == query.MaxFiles {
			continue
		}
		size, _ := strconv.Atoi(facts[3]) // A blob always has one.
		if files = append(files, repo.File{Path: name, ID: facts[2], Size: size}); size <= query.MaxBytes {
			small = append(small, treeEntry{id: facts[2]})
		}
	}
	if len(small) == 0 {
		return files, nil
	}
	contents, err := m.contents(ctx, small)
	for i := 0; err == nil && i < len(files); i++ {
		if files[i].Size <= query.MaxBytes {
			files[i].Content, contents = []byte(contents[0]), contents[1:]
		}
	}
	return files, err
}

// LastChange is the latest of head's first parents to change a file, or else head.
func (c *Client) LastChange(ctx context.Context, remote repo.Remote, head repo.CommitID, file string) (repo.CommitID, error) {
	m, err := c.open(ctx, remote, head)
	if err != nil {
		return "", err
	}
	out, err := m.git(ctx, "", "rev-list", "--first-parent", "--max-count=1", "--end-of-options", string(head), "--", ":(literal)"+file)
	return cmp.Or(repo.CommitID(strings.TrimSpace(out)), head), err
}
