package gitlab

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/interlock-mq/interlock/domain/forge"
)

// GitLab's notes of a new target: how a user's begins, and what is in the one for a parent that was merged.
const (
	retargetedNote = "changed target branch from "
	unstackedNote  = "This merge request now targets the "
)

// savingTime allows for GitLab touching a note again while it first saves it.
const savingTime = time.Second

// Conversation takes replies in threads for comments too, but not those on the diff.
func (f *Forge) Conversation(ctx context.Context, pull forge.PullRequest) (forge.Conversation, error) {
	number := int64(pull.Number)
	notes, err := list(ctx, f, fmt.Sprintf("list the comments on !%d", number), func(r request) ([]*sdk.Note, *sdk.Response, error) {
		return r.Notes.ListMergeRequestNotes(r.project, number, &sdk.ListMergeRequestNotesOptions{Sort: new("asc")}, r.option)
	})
	if err != nil {
		return forge.Conversation{}, err
	}
	events, err := list(ctx, f, fmt.Sprintf("list the label events of !%d", number), func(r request) ([]*sdk.LabelEvent, *sdk.Response, error) {
		return r.ResourceLabelEvents.ListMergeRequestsLabelEvents(r.project, number, nil, r.option)
	})
	if err != nil {
		return forge.Conversation{}, err
	}
	history, err := f.revisions(ctx, pull.Number)
	if err != nil {
		return forge.Conversation{}, err
	}

	act := func(id int64, actor string, at time.Time) forge.Act {
		return forge.Act{ID: id, Actor: actor, At: at, Outdated: history.pushedSince(pull.Head, at)}
	}
	var heard forge.Conversation
	for _, note := range notes {
		switch at := timeOf(note.CreatedAt); {
		case note.System && strings.HasPrefix(note.Body, retargetedNote):
			heard.Retargetings = append(heard.Retargetings, act(note.ID, note.Author.Username, at))
		case note.System && strings.Contains(note.Body, unstackedNote):
			heard.UnstackedAt = at
		case !note.System && note.Position == nil:
			edited := timeOf(note.UpdatedAt).Sub(at) > savingTime
			heard.Comments = append(heard.Comments, forge.Comment{Act: act(note.ID, note.Author.Username, at), Body: note.Body, Edited: edited})
		}
	}
	for _, event := range events {
		heard.Labelings = append(heard.Labelings, forge.Labeling{
			Act: act(event.ID, event.User.Username, timeOf(event.CreatedAt)), Label: event.Label.Name, Removed: event.Action != "add",
		})
	}
	slices.SortFunc(heard.Comments, func(a, b forge.Comment) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortFunc(heard.Labelings, func(a, b forge.Labeling) int { return cmp.Compare(a.ID, b.ID) })
	return heard, nil
}

// quickAction finds the lines that GitLab would carry out in our name, such as /merge in a title that we quote.
var quickAction = regexp.MustCompile(`(?m)^\r*/`)

// WriteComment escapes a slash at the start of a line.
func (f *Forge) WriteComment(ctx context.Context, number int, id int64, body string) (int64, error) {
	body = quickAction.ReplaceAllLiteralString(body, `\/`)
	note, err := ask(ctx, f, fmt.Sprintf("comment on !%d", number), func(r request) (*sdk.Note, *sdk.Response, error) {
		if id == 0 {
			return r.Notes.CreateMergeRequestNote(r.project, int64(number), &sdk.CreateMergeRequestNoteOptions{Body: &body}, r.option)
		}
		return r.Notes.UpdateMergeRequestNote(r.project, int64(number), id, &sdk.UpdateMergeRequestNoteOptions{Body: &body}, r.option)
	})
	if err != nil {
		return 0, err
	}
	return note.ID, nil
}
