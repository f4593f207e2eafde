package gitea

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/interlock-mq/interlock/domain/forge"
)

// timelineEntry stands in for the SDK's, which cannot decode a label.
type timelineEntry struct {
	ID      int64      `json:"id"`
	Type    string     `json:"type"`
	User    *sdk.User  `json:"user"`
	Body    string     `json:"body"`
	Label   *sdk.Label `json:"label"`
	Created time.Time  `json:"created_at"`
	Updated time.Time  `json:"updated_at"`
}

func (f *Forge) timeline(ctx context.Context, pull forge.PullRequest) ([]timelineEntry, error) {
	// Gitea drops some entries from a page after it has cut it, so an empty page would not be the end. Unpaged, it sends all.
	var timeline []timelineEntry
	err := f.call(ctx, fmt.Sprintf("read the comments of #%d", pull.Number), http.MethodGet, fmt.Sprintf("/issues/%d/timeline", pull.Number), nil, &timeline)
	slices.SortFunc(timeline, func(a, b timelineEntry) int { return cmp.Compare(a.ID, b.ID) })
	return timeline, err
}

// PushedAt implements scm.Forge.
func (f *Forge) PushedAt(ctx context.Context, pull forge.PullRequest) (time.Time, error) {
	timeline, err := f.timeline(ctx, pull)
	pushes := slices.DeleteFunc(timeline, func(entry timelineEntry) bool { return entry.Type != "pull_push" })
	if err != nil || len(pushes) == 0 || pushes[len(pushes)-1].isOfAnotherHead(pull) {
		return time.Time{}, err
	}
	return pushes[len(pushes)-1].Created, nil
}

// isOfAnotherHead reads the note of a push. That of a forced one lists the old head, and then the new.
func (e timelineEntry) isOfAnotherHead(pull forge.PullRequest) bool {
	var push struct {
		Forced  bool     `json:"is_force_push"`
		Commits []string `json:"commit_ids"`
	}
	if json.Unmarshal([]byte(e.Body), &push) != nil || len(push.Commits) == 0 {
		return false
	}
	if push.Forced {
		push.Commits = push.Commits[len(push.Commits)-1:]
	}
	return !slices.Contains(push.Commits, string(pull.Head))
}

// Conversation implements scm.Forge.
func (f *Forge) Conversation(ctx context.Context, pull forge.PullRequest) (forge.Conversation, error) {
	timeline, err := f.timeline(ctx, pull)
	outdatedUpTo := lastPush(timeline, pull)
	var heard forge.Conversation
	for i, entry := range timeline {
		act := forge.Act{ID: entry.ID, Actor: login(entry.User), At: entry.Created, Outdated: i < outdatedUpTo}
		switch {
		case entry.Type == "comment":
			heard.Comments = append(heard.Comments, forge.Comment{Act: act, Body: entry.Body, Edited: entry.Updated.After(entry.Created)})
		case entry.Type == "change_target_branch":
			heard.Retargetings = append(heard.Retargetings, act)
		case entry.Type == "label" && entry.Label != nil:
			heard.Labelings = append(heard.Labelings, forge.Labeling{Act: act, Label: entry.Label.Name, Removed: entry.Body != "1"})
		}
	}
	return heard, err
}

// lastPush is the index before which entries are older than the head. Gitea notes a push a little after it has happened,
// and until it has, they all are.
func lastPush(timeline []timelineEntry, pull forge.PullRequest) int {
	var pushes []int
	for i, entry := range timeline {
		if entry.Type == "pull_push" {
			pushes = append(pushes, i)
		}
	}
	if len(pushes) == 0 {
		return 0
	}
	last := pushes[len(pushes)-1]
	if timeline[last].isOfAnotherHead(pull) {
		return len(timeline)
	}
	if len(pushes) == 1 && !timeline[last].Created.After(timeline[0].Created.Add(openingTime)) && slices.IndexFunc(timeline[:last], isComment) < 0 {
		// The pull request was opened with it, and perhaps with labels, which are noted first.
		return 0
	}
	return last
}

// openingTime is how long Gitea may take to note all that a pull request was opened with.
const openingTime = 2 * time.Second

func isComment(entry timelineEntry) bool { return entry.Type == "comment" }
