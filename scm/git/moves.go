package git

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/interlock-mq/interlock/domain/repo"
)

// Explain fetches what refs have moved to, and fills in git's account of each move. Known are the tips of all branches
// before the moves. It leaves out a move to something that is no commit, or that the remote has dropped since.
func (c *Client) Explain(ctx context.Context, remote repo.Remote, moves []repo.RefMove, known []repo.CommitID) ([]repo.RefMove, error) {
	var ends []repo.CommitID
	for _, move := range moves {
		if move.To != "" {
			ends = append(ends, move.To)
		}
		if move.To != "" && move.Target {
			known = append(slices.Clip(known), move.To)
		}
	}
	if len(ends) == 0 {
		return moves, nil
	}
	if err := checkIDs(slices.Concat(ends, known)...); err != nil {
		return nil, err
	}
	m, err := c.open(ctx, remote)
	if err != nil {
		return nil, err
	}
	kinds, err := m.obtain(ctx, ends)
	if err != nil {
		return nil, err
	}
	moves = slices.DeleteFunc(slices.Clone(moves), func(move repo.RefMove) bool { return move.To != "" && kinds[move.To] != "commit" })
	for i, move := range moves {
		if move.To == "" || !strings.HasPrefix(move.Ref, branchPrefix) {
			continue
		}
		if moves[i], err = m.explain(ctx, move, known); err != nil {
			return nil, err
		}
	}
	return moves, nil
}

func (m *mirror) explain(ctx context.Context, move repo.RefMove, known []repo.CommitID) (repo.RefMove, error) {
	if move.From != "" {
		kinds, err := m.kindsOf(ctx, []repo.CommitID{move.From})
		ancestry := repo.Absent
		if err == nil && kinds[move.From] == "commit" {
			ancestry, err = m.ancestry(ctx, move.From, move.To)
		}
		if move.Forced = ancestry == repo.Absent; err != nil {
			return move, err
		}
		if move.Target {
			known = []repo.CommitID{move.From}
		}
	}
	nodes, err := m.walk(ctx, string(move.To)+"\n"+perLine("^", known), "--first-parent", "--ignore-missing", "--max-count="+strconv.Itoa(repo.MaxArrivals+1))
	if err != nil || len(nodes) == 0 {
		return move, err
	}
	// Dates that are out of order can lead git past what it was told to leave out.
	if old := slices.IndexFunc(nodes, func(n node) bool { return slices.Contains(known, n.id) }); old >= 0 {
		nodes = nodes[:old]
	}
	move.Partial, nodes = len(nodes) > repo.MaxArrivals, nodes[:min(len(nodes), repo.MaxArrivals)]
	described, err := m.describe(ctx, idsOf(nodes))
	for _, n := range slices.Backward(nodes) {
		said := described[n.id]
		move.Arrivals = append(move.Arrivals, repo.Arrival{
			Link: repo.Link{Commit: n.id, Parents: n.parents}, Title: printable(said.subject, repo.MaxTitleBytes), Author: said.author,
			SkipsCI: skipMarker.MatchString(said.message),
		})
	}
	return move, err
}
