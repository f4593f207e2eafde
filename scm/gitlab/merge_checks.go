package gitlab

import (
	"context"
	"fmt"
	"time"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/interlock-mq/interlock/domain/forge"
)

// syncingApprovals is the merge status while the approval rules catch up with a push.
const syncingApprovals = "approvals_syncing"

// quorums leaves it to GitLab to work out which approval rules and sections of CODEOWNERS apply, and whose approval
// each takes. Its word on whether they are met is no use, since it counts approvals of earlier revisions.
func (f *Forge) quorums(ctx context.Context, number int64) ([]forge.Quorum, error) {
	state, err := ask(ctx, f, fmt.Sprintf("read the approval rules of !%d", number), func(r request) (*sdk.MergeRequestApprovalState, *sdk.Response, error) {
		return r.MergeRequestApprovals.GetApprovalState(r.project, number, r.option)
	})
	if err != nil {
		return nil, forge.UnlessMissing(err)
	}
	var quorums []forge.Quorum
	for _, rule := range state.Rules {
		quorum := forge.Quorum{Name: rule.Name, Approvals: int(rule.ApprovalsRequired)}
		for _, approver := range rule.ApprovedBy {
			quorum.Approvers = append(quorum.Approvers, login(approver))
		}
		if quorum.Approvals > 0 {
			quorums = append(quorums, quorum)
		}
	}
	return quorums, nil
}

// holds are the merge checks that belong to one merge request: its date, and its dependencies.
func (f *Forge) holds(ctx context.Context, number int64) ([]string, error) {
	mr, err := f.mergeRequest(ctx, number)
	if err != nil {
		return nil, err
	}
	var holds []string
	if mr.DetailedMergeStatus == syncingApprovals {
		holds = append(holds, "GitLab is still working out which approvals it needs")
	}
	if after := timeOf(mr.MergeAfter); after.After(time.Now()) {
		holds = append(holds, "it is set to merge after "+after.UTC().Format(time.RFC3339))
	}
	type block struct {
		By *sdk.BasicMergeRequest `json:"blocking_merge_request"`
	}
	blocks, err := list(ctx, f, fmt.Sprintf("list the dependencies of !%d", number), func(r request) ([]block, *sdk.Response, error) {
		return get[[]block](r, r.path("/merge_requests/%d/blocks", number), nil)
	})
	for _, block := range blocks {
		if block.By == nil {
			holds = append(holds, "it depends on a merge request that the queue's token cannot see")
		} else if block.By.State != "merged" {
			holds = append(holds, "it depends on "+block.By.WebURL+", which has not been merged")
		}
	}
	return holds, forge.UnlessMissing(err)
}
