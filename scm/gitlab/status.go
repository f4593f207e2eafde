package gitlab

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/interlock-mq/interlock/domain/forge"
)

// StatusRef is the ref under which the queue posts its status. No branch need have this name.
//
// GitLab adds a status to the commit's pipeline for the ref. Under the source branch, ours would keep that pipeline
// from succeeding, or, where there is none, hide a merge request's failed pipeline behind a green one.
const StatusRef = "interlock/status"

// SetStatus posts into a pipeline that holds nothing else.
func (f *Forge) SetStatus(ctx context.Context, pull forge.PullRequest, status forge.Status) error {
	options := sdk.SetCommitStatusOptions{Ref: new(StatusRef), Name: new(cmp.Or(status.Name, forge.StatusName)), Description: &status.Description}
	if status.URL != "" {
		options.TargetURL = &status.URL
	}
	post := func(state sdk.BuildStateValue) error {
		options.State = state
		_, err := ask(ctx, f, "set the queue's status", func(r request) (*sdk.CommitStatus, *sdk.Response, error) {
			posted, response, err := r.Commits.SetCommitStatus(r.project, string(pull.Head), &options, r.option)
			// Another status is being posted to the commit, which is no refusal.
			if response != nil && response.StatusCode == http.StatusConflict {
				response = nil
			}
			return posted, response, err
		})
		return err
	}
	switch status.State {
	case forge.Passed:
		return post(sdk.Success)
	case forge.Failed:
		return post(sdk.Failed)
	}
	err := post(sdk.Running)
	if err == nil || !strings.Contains(err.Error(), "Cannot transition status") {
		return err
	}
	// A running status cannot be reworded, only ended and begun again.
	if err := post(sdk.Canceled); err != nil {
		return err
	}
	return post(sdk.Running)
}
