package gitea

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/repo"
)

// ActionsProducer is the producer of the statuses of Gitea Actions, which come from no user.
const ActionsProducer = "gitea-actions"

var runStates = map[sdk.StatusState]forge.RunState{
	"pending": forge.Running, "success": forge.Passed, "failure": forge.Failed, "warning": forge.Neutral, "skipped": forge.Skipped,
}

func commitID(sha string) repo.CommitID { return repo.CommitID(strings.ToLower(sha)) }

// Runs implements scm.Forge. It reads the history, because the combined status lets any writer replace the producer's.
func (f *Forge) Runs(ctx context.Context, commit repo.CommitID) ([]forge.Run, error) {
	statuses, err := everyPage(func(page sdk.ListOptions) (some []*sdk.Status, err error) {
		// This order is oldest first, so that a status posted meanwhile moves none from page to page.
		path := fmt.Sprintf("/commits/%s/statuses?sort=highestindex&page=%d&limit=%d", commit, page.Page, page.PageSize)
		err = f.call(ctx, "read the statuses of "+commit.Short(), http.MethodGet, path, nil, &some)
		return some, err
	})
	slices.SortFunc(statuses, func(a, b *sdk.Status) int { return cmp.Compare(a.ID, b.ID) })
	history := make([]forge.Run, len(statuses))
	for i, status := range statuses {
		history[i] = f.run(*status)
	}
	return forge.LatestStatuses(history), err
}

func (f *Forge) run(status sdk.Status) forge.Run {
	run := forge.Run{
		Name: status.Context, Producer: cmp.Or(login(status.Creator), ActionsProducer), State: cmp.Or(runStates[status.State], forge.Errored),
		StartedAt: status.Created, URL: status.TargetURL, Detail: status.Description,
	}
	if run.Producer != ActionsProducer {
		return run
	}
	if strings.HasPrefix(run.URL, "/") {
		run.URL = strings.Join(strings.SplitN(f.site, "/", 4)[:3], "/") + run.URL
	}
	// Actions say in words what their states do not, and older releases call a skipped job a success.
	switch run.Detail {
	case "Waiting to run", "Blocked by required conditions":
		run.State = forge.Queued
	case "Has been skipped":
		run.State = forge.Skipped
	case "Has been cancelled":
		run.State = forge.Cancelled
	}
	return run
}

// CancelRun implements scm.Forge. A status is only a note, with nothing behind it to steer.
func (f *Forge) CancelRun(context.Context, forge.Run) error { return forge.ErrUnsupported }

// Rerun implements scm.Forge.
func (f *Forge) Rerun(context.Context, forge.Run) error { return forge.ErrUnsupported }

// SetStatus implements scm.Forge.
func (f *Forge) SetStatus(ctx context.Context, pull forge.PullRequest, status forge.Status) error {
	state := map[forge.RunState]sdk.StatusState{forge.Passed: sdk.StatusSuccess, forge.Failed: sdk.StatusFailure}[status.State]
	_, response, err := f.api(ctx).CreateStatus(f.owner, f.name, string(pull.Head), sdk.CreateStatusOption{
		Context: cmp.Or(status.Name, forge.StatusName), State: cmp.Or(state, sdk.StatusPending), Description: status.Description, TargetURL: status.URL,
	})
	return f.failure("set a status on "+pull.Head.Short(), response, err)
}
