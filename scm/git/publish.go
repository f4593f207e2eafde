package git

import (
	"context"
	"slices"
	"strings"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
)

// Publish creates a candidate's branch and its permit in one atomic push, or the branch alone if the remote will not
// take both. It moves no ref, and is harmless to repeat until the permit has been revoked: it would make it again.
func (c *Client) Publish(ctx context.Context, remote repo.Remote, publication repo.Publication) (repo.Published, error) {
	branch, permit, err := updatesOf(publication)
	if err != nil {
		return repo.Published{}, err
	}
	m, err := c.open(ctx, remote, publication.Commit)
	if err != nil {
		return repo.Published{}, err
	}
	if permit.ref == "" {
		return m.publishAlone(ctx, branch, "")
	}
	r, err := m.push(ctx, []update{branch, permit}, "--atomic")
	switch {
	case err != nil:
		return repo.Published{}, err
	case r.refs[branch.ref].accepted() && r.refs[permit.ref].accepted():
		return repo.Published{Permitted: true}, nil
	case r.lacksAtomic():
		return m.publishAlone(ctx, branch, "")
	case r.refs[branch.ref].refused() || r.refs[permit.ref].refused():
		return m.publishAlone(ctx, branch, permit.ref)
	}
	return repo.Published{}, m.diagnose(r.reply)
}

func updatesOf(publication repo.Publication) (branch, permit update, err error) {
	branch = update{ref: repo.BranchRef(publication.Branch), to: publication.Commit, leased: true}
	permit = update{ref: publication.Permit, to: publication.Commit, leased: true}
	if !wellFormed(branch.ref) || !strings.HasPrefix(branch.ref, ownBranchPrefix) {
		err = fault.New(fault.InvalidArgument, "the candidate branch %.200q is not a branch under interlock/", publication.Branch)
	} else if permit.ref != "" {
		err = checkPermit(permit.ref)
	}
	return branch, permit, err
}

// PublishTogether creates the branches and permits of several candidates in one atomic push. When the remote will not
// take them all it reports false, and Publish can then find out what it says to each.
func (c *Client) PublishTogether(ctx context.Context, remote repo.Remote, publications []repo.Publication) (published bool, err error) {
	var updates []update
	var commits []repo.CommitID
	for _, publication := range publications {
		branch, permit, err := updatesOf(publication)
		if err != nil {
			return false, err
		}
		if updates, commits = append(updates, branch), append(commits, publication.Commit); permit.ref != "" {
			updates = append(updates, permit)
		}
	}
	m, err := c.open(ctx, remote, commits...)
	if err != nil {
		return false, err
	}
	r, err := m.push(ctx, updates, "--atomic")
	switch {
	case err != nil:
		return false, err
	case !slices.ContainsFunc(updates, func(u update) bool { return !r.refs[u.ref].accepted() }):
		return true, nil
	case r.lacksAtomic() || slices.ContainsFunc(updates, func(u update) bool { return r.refs[u.ref].refused() }):
		return false, nil
	}
	return false, m.diagnose(r.reply)
}

// publishAlone pushes the branch without a permit. Unless that creates the branch, it looks at what is there:
// another process may have published the same candidate, and its permit, at the same moment.
func (m *mirror) publishAlone(ctx context.Context, branch update, permit string) (repo.Published, error) {
	r, err := m.push(ctx, []update{branch})
	if err != nil {
		return repo.Published{}, err
	}
	status := r.refs[branch.ref]
	switch {
	case status.flag == "*" || status.accepted() && permit == "":
		return repo.Published{}, nil
	case !status.accepted() && !status.refused():
		return repo.Published{}, m.diagnose(r.reply)
	}
	listed, err := m.list(ctx, branch.ref, permit)
	if err != nil {
		return repo.Published{}, err
	}
	switch found := listed.tips[branch.ref]; {
	case found == branch.to:
		return repo.Published{Permitted: listed.tips[permit] == branch.to}, nil
	case found != "":
		return repo.Published{Refusal: branch.ref + " already exists, at commit " + found.Short()}, nil
	case status.accepted():
		return repo.Published{}, m.movedMeanwhile()
	}
	return repo.Published{Refusal: r.detail()}, nil
}
