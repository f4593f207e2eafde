package git

import (
	"context"
	"slices"
	"strings"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/repo"
)

// maxRefsPerPush keeps a push's arguments well within what the system allows.
const maxRefsPerPush = 1000

// Revoke deletes a permit, so that no landing push that names it can succeed from now on. It returns true only when
// the permit is known to be gone, and false when the remote refuses to delete it.
func (c *Client) Revoke(ctx context.Context, remote repo.Remote, permit string) (revoked bool, err error) {
	if err := checkPermit(permit); err != nil {
		return false, err
	}
	m, err := c.openForLanding(ctx, remote)
	if err != nil {
		return false, err
	}
	kept, r, err := m.deleteRefs(ctx, []string{permit})
	if err != nil {
		return false, err
	}
	if len(kept) > 0 && strings.Contains(r.stderr, "File exists") {
		// The landing push may hold the permit's lock at this very moment.
		return false, fault.New(fault.Unavailable, "%s has the permit locked: %s", m.where, r.detail()).
			Try("if this lasts, remove the stale lock file from the repository")
	}
	return len(kept) == 0, nil
}

// DeleteRefs deletes refs of Interlock's own, by full name, and returns those that the remote refused to delete.
func (c *Client) DeleteRefs(ctx context.Context, remote repo.Remote, refs []string) (kept []string, err error) {
	for _, ref := range refs {
		if !wellFormed(ref) || !isOwnRef(ref) {
			return nil, fault.New(fault.InvalidArgument, "%.200q may not be deleted: it is not a ref under %s or %s", ref, ownBranchPrefix, ownRefPrefix)
		}
	}
	m, err := c.open(ctx, remote)
	if err != nil {
		return nil, err
	}
	for batch := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(refs))), maxRefsPerPush) {
		refused, _, err := m.deleteRefs(ctx, batch)
		if err != nil {
			return nil, err
		}
		kept = append(kept, refused...)
	}
	return kept, nil
}

// deleteRefs returns the refs that are still there, and the remote's answer to their deletion.
func (m *mirror) deleteRefs(ctx context.Context, refs []string) ([]string, pushReply, error) {
	refused, r, err := m.pushDeletions(ctx, refs, false)
	if err != nil || len(refused) == 0 {
		return nil, r, err
	}
	// A remote may refuse to delete what is not there. A rehearsal that expects the refs to be absent fails for
	// those that exist, including any that the remote hides from ls-remote.
	kept, _, err := m.pushDeletions(ctx, refused, true, "--dry-run")
	return kept, r, err
}

func (m *mirror) pushDeletions(ctx context.Context, refs []string, expectAbsent bool, options ...string) (refused []string, r pushReply, err error) {
	updates := make([]update, len(refs))
	for i, ref := range refs {
		updates[i] = update{ref: ref, leased: expectAbsent}
	}
	if r, err = m.push(ctx, updates, options...); err != nil {
		return nil, r, err
	}
	for _, ref := range refs {
		switch status := r.refs[ref]; {
		case status.refused():
			refused = append(refused, ref)
		case !status.accepted():
			return nil, r, m.diagnose(r.reply)
		}
	}
	return refused, r, nil
}
