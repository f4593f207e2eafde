package github

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"

	gh "github.com/google/go-github/v93/github"

	"github.com/interlock-mq/interlock/domain/forge"
	"github.com/interlock-mq/interlock/domain/repo"
)

var statusStates = map[string]forge.RunState{"pending": forge.Running, "success": forge.Passed, "failure": forge.Failed}

// SetStatus implements scm.Forge.
func (f *Forge) SetStatus(ctx context.Context, pull forge.PullRequest, status forge.Status) error {
	// GitHub refuses a description with a character of four bytes, such as an emoji.
	description := strings.Map(func(r rune) rune {
		if r > 0xFFFF {
			return unicode.ReplacementChar
		}
		return r
	}, status.Description)
	sent := gh.RepoStatus{Context: new(cmp.Or(status.Name, forge.StatusName)), Description: &description, State: new("error")}
	for word, state := range statusStates {
		if state == status.State {
			sent.State = &word
		}
	}
	if status.URL != "" {
		sent.TargetURL = &status.URL
	}
	_, _, err := f.api.Repositories.CreateStatus(ctx, f.owner, f.name, string(pull.Head), sent)
	return failure("set a status on "+pull.Head.Short(), err)
}

// statuses reads the history, since the combined status lets any writer's status replace another's.
func (f *Forge) statuses(ctx context.Context, commit repo.CommitID) ([]forge.Run, error) {
	listed, err := whole("read the statuses", f.api.Repositories.ListStatusesIter(ctx, f.owner, f.name, string(commit), new(fullPages)))
	if err != nil {
		return nil, err
	}
	slices.SortFunc(listed, func(a, b *gh.RepoStatus) int { return cmp.Compare(a.GetID(), b.GetID()) })
	var history []forge.Run
	for _, status := range listed {
		history = append(history, forge.Run{
			Name: status.GetContext(), Producer: status.GetCreator().GetLogin(), State: cmp.Or(statusStates[status.GetState()], forge.Errored),
			StartedAt: status.GetCreatedAt().Time, URL: status.GetTargetURL(), Detail: status.GetDescription(),
		})
	}
	latest := forge.LatestStatuses(history)
	for i, run := range latest {
		if slug, isApp := strings.CutSuffix(run.Producer, appLogin("")); isApp && run.Name != forge.StatusName {
			if latest[i].App, err = f.appBySlug(ctx, slug); err != nil {
				return nil, err
			}
		}
	}
	return latest, nil
}

// appByID names an app as protection does. Zero, and the -1 of classic protection, stand for anyone.
func appByID(id int64) string {
	if id <= 0 {
		return ""
	}
	return fmt.Sprint("app:", id)
}

// appBySlug is empty for a private app that the credential may not see.
func (f *Forge) appBySlug(ctx context.Context, slug string) (string, error) {
	if id, known := f.appIDs.Load(slug); known {
		return appByID(id.(int64)), nil
	}
	app, _, err := f.api.Apps.Get(ctx, url.PathEscape(slug))
	if err = failure("look up the app "+slug, err); err != nil && !forge.IsMissing(err) && !says(err, "not accessible") {
		return "", err
	}
	f.appIDs.Store(slug, app.GetID())
	return appByID(app.GetID()), nil
}
