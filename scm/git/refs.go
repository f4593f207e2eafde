package git

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/interlock-mq/interlock/domain/repo"
)

// listing is a remote's refs at one moment.
type listing struct {
	// tips are what each ref points at, and peeled the same with tags followed to their ends.
	tips, peeled map[string]repo.CommitID
	// defaultBranch is known only from a listing of everything.
	defaultBranch string
}

// ReadRefs reads full ref names from the remote now, with tags peeled. Absent refs are left out.
func (c *Client) ReadRefs(ctx context.Context, remote repo.Remote, refs []string) (map[string]repo.CommitID, error) {
	e, err := c.endpoint(remote)
	if err != nil {
		return nil, err
	}
	if len(refs) == 0 {
		return map[string]repo.CommitID{}, nil
	}
	listed, err := e.list(ctx, refs...)
	if err != nil {
		return nil, err
	}
	return listed.only(refs), nil
}

// List is ReadRefs that also returns all branches and tags, from the same answer of the remote.
func (c *Client) List(ctx context.Context, remote repo.Remote, refs []string) (map[string]repo.CommitID, repo.Listing, error) {
	all := repo.Listing{Tips: map[string]repo.CommitID{}, At: time.Now()}
	e, err := c.endpoint(remote)
	if err != nil {
		return nil, all, err
	}
	listed, err := e.list(ctx, append([]string{branchPrefix, tagPrefix}, refs...)...)
	for ref, id := range listed.peeled {
		if isBranchOrTag(ref) && !isOwnRef(ref) && utf8.ValidString(ref) {
			all.Tips[ref] = id
		}
	}
	return listed.only(refs), all, err
}

func (l listing) only(refs []string) map[string]repo.CommitID {
	found := map[string]repo.CommitID{}
	for _, ref := range refs {
		if id, ok := l.peeled[ref]; ok {
			found[ref] = id
		}
	}
	return found
}

// Branches reads the tips of all branches but Interlock's own from the remote now, by name.
func (c *Client) Branches(ctx context.Context, remote repo.Remote) (map[string]repo.CommitID, error) {
	e, err := c.endpoint(remote)
	if err != nil {
		return nil, err
	}
	listed, err := e.list(ctx, branchPrefix)
	tips := map[string]repo.CommitID{}
	for _, name := range listed.branches() {
		if utf8.ValidString(name) {
			tips[name] = listed.tips[repo.BranchRef(name)]
		}
	}
	return tips, err
}

// list reads at least the wanted refs or folders of refs, or everything when given none. Patterns would save nothing,
// since ls-remote applies them only after the remote has answered.
func (e endpoint) list(ctx context.Context, wanted ...string) (listing, error) {
	args := slices.Concat([]string{"ls-remote"}, narrowestScope(wanted), []string{"--", e.where.String()})
	r, err := e.talk(ctx, command{args: args, limit: e.client.limits.answer})
	if err != nil {
		return listing{}, err
	}
	if !r.succeeded() {
		return listing{}, e.diagnose(r)
	}
	listed, understood := readListing(r.stdout)
	if !understood {
		return listing{}, e.unsupportedHash()
	}
	return listed, nil
}

// readListing reads what ls-remote printed. It understands only ids of SHA-1.
func readListing(printed string) (listed listing, understood bool) {
	listed = listing{tips: map[string]repo.CommitID{}, peeled: map[string]repo.CommitID{}}
	for _, line := range records(printed, "\n") {
		value, ref, _ := strings.Cut(line, "\t")
		switch {
		case strings.HasPrefix(value, "ref: "):
			if ref == "HEAD" {
				listed.defaultBranch = strings.TrimPrefix(value, "ref: "+branchPrefix)
			}
		case ref == "" || checkIDs(repo.CommitID(value)) != nil:
			return listing{}, false
		case strings.HasSuffix(ref, "^{}"):
			listed.peeled[strings.TrimSuffix(ref, "^{}")] = repo.CommitID(value)
		case ref != "HEAD":
			listed.tips[ref], listed.peeled[ref] = repo.CommitID(value), repo.CommitID(value)
		}
	}
	return listed, true
}

// narrowestScope spares a forge from listing a ref for every pull request there ever was.
func narrowestScope(wanted []string) []string {
	outside := func(prefixes ...string) bool {
		return slices.ContainsFunc(wanted, func(ref string) bool {
			return !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(ref, prefix) })
		})
	}
	switch {
	case len(wanted) == 0 || outside(branchPrefix, tagPrefix):
		return []string{"--symref"}
	case outside(branchPrefix):
		return []string{"--heads", "--tags"}
	}
	return []string{"--heads"}
}

// branches are the names of all branches but Interlock's own, sorted.
func (l listing) branches() []string {
	var names []string
	for ref := range l.tips {
		if name, ok := strings.CutPrefix(ref, branchPrefix); ok && !isOwnRef(ref) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// tipsWhere are the distinct tips of the refs that pass the test.
func (l listing) tipsWhere(keep func(ref string) bool) []repo.CommitID {
	var ids []repo.CommitID
	for ref, id := range l.tips {
		if keep(ref) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func isBranchOrTag(ref string) bool {
	return strings.HasPrefix(ref, branchPrefix) || strings.HasPrefix(ref, tagPrefix)
}
