package webhook

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/planner"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repository"
	"github.com/interlock-mq/interlock/domain/text"
)

const maxSlackLineBytes = 1000

// notice is an event in words. All of it is plain text.
type notice struct {
	headline, detail string
	// page is the dashboard's, below the queue's.
	page string
}

func itemPage(id queue.ItemID) string { return "/items/" + url.PathEscape(string(id)) }

// noticeOf words the events that need a person's attention, and those that say the need is over.
func noticeOf(e Envelope) (notice, bool) {
	switch p := decode(e).(type) {
	case queue.ItemWasBlocked:
		return notice{p.Change + " is blocked", p.Detail, itemPage(p.Item)}, true
	case queue.ItemWasFailed:
		return notice{p.Change + " failed, and left the line", p.Detail, itemPage(p.Item)}, true
	case queue.CandidateBuilt:
		var changes []string
		for _, step := range p.Steps[min(p.Inherited, len(p.Steps)):] {
			changes = append(changes, step.Change)
		}
		if p.Purpose == planner.Probe {
			return notice{"a run that failed is being split, to test " + text.List(changes, 5), p.Rationale, "/candidates/" + string(p.ID)}, true
		}
	case queue.TargetBypassed:
		went := fmt.Sprintf("It went from %s to %s.", p.From.Short(), p.To.Short())
		if p.Unrecorded && !p.Rewritten {
			return notice{"the target has moved since the backup that was restored", went + " That may be the queue's own landings.", "/submissions"}, true
		}
		how := "moved"
		if p.Rewritten {
			how = "was rewritten"
		}
		return notice{"the target " + how + " outside the queue", went, "/submissions"}, true
	case queue.BreakGlassInvoked:
		headline := fmt.Sprintf("%s broke the glass to land %s (%s) on %s", e.Actor, p.Change, p.Revision.Short(), p.Target)
		return notice{headline, p.Reason + " (" + queue.DescribeMissing(p.Missing) + ")", itemPage(p.Item)}, true
	case queue.BreakGlassLapsed:
		return notice{p.Change + " will not land by break-glass", p.Detail, itemPage(p.Item)}, true
	case queue.Frozen:
		return notice{e.Actor + " froze the queue", p.Reason, ""}, true
	case queue.Paused:
		return notice{e.Actor + " paused the queue", p.Reason, ""}, true
	case queue.Resumed:
		return notice{e.Actor + " resumed the queue", p.Reason, ""}, true
	case queue.FreezeWindowOpened:
		if p.Until.IsZero() {
			return notice{"the freeze " + p.Name + " has begun", "", ""}, true
		}
		return notice{"the freeze " + p.Name + " has begun", "It lasts until " + p.Until.UTC().Format(time.DateTime) + " UTC.", ""}, true
	case queue.FreezeWindowClosed:
		return notice{"the freeze " + p.Name + " is over", "", ""}, true
	case queue.SubmissionInterrupted:
		return notice{"it is unknown whether a push landed, so the target is being inspected", p.Detail, "/submissions"}, true
	case queue.TargetWasFailed:
		return notice{fmt.Sprintf("the target is red: %s fails at %s", p.Check, p.Commit.Short()), p.Detail, ""}, true
	case queue.BreakageOpened:
		return notice{"the target is red after merging, at " + p.Commit.Short(), "", "/coverage"}, true
	case queue.BreakageClosed:
		return notice{"the target is green again, at " + p.FixedBy.Short(), "", "/coverage"}, true
	case queue.IncidentOpened:
		return notice{"an incident was opened", p.Detail, "/submissions"}, true
	case queue.IncidentClosed:
		return notice{e.Actor + " closed an incident", p.Resolution, "/submissions"}, true
	}
	return notice{}, false
}

// repositoryNotice words those of a repository's events whose names say too little.
func repositoryNotice(e Envelope) (notice, bool) {
	payload, _ := repository.Events.Decode(e.Event, event.SchemaVersion, e.Payload)
	switch p := payload.(type) {
	case repository.CommitCreated:
		return notice{headline: fmt.Sprintf("%s has the new commit %s", p.Branch, p.Commit.Short()), detail: p.Title}, true
	case repository.BranchCreated:
		return notice{headline: "the branch " + p.Branch + " was created"}, true
	case repository.BranchMoved:
		return notice{headline: fmt.Sprintf("%s moved from %s to %s", p.Branch, p.From.Short(), p.To.Short())}, true
	case repository.BranchDeleted:
		return notice{headline: "the branch " + p.Branch + " was deleted"}, true
	case repository.TagCreated:
		return notice{headline: fmt.Sprintf("the tag %s was created, at %s", p.Tag, p.Commit.Short())}, true
	case repository.TagRemoved:
		return notice{headline: "the tag " + p.Tag + " was removed"}, true
	case repository.RunFinished:
		return notice{headline: fmt.Sprintf("run %d of %s/%s is %s, on %s", p.Run, p.Queue, p.Pipeline, p.State, p.Commit.Short()), detail: p.Detail}, true
	}
	return notice{}, false
}

// plainNotice words any other event from the fields that many share.
func plainNotice(e Envelope) notice {
	if e.Event == PingEvent {
		return notice{headline: "this is a test, sent by " + e.Actor}
	}
	if n, worded := repositoryNotice(e); worded {
		return n
	}
	switch p := decode(e).(type) {
	case queue.CheckFinished:
		return notice{headline: fmt.Sprintf("the check %s is %s", p.Check, p.Status), detail: p.Detail}
	case queue.ProposalJudged:
		return notice{fmt.Sprintf("the proposal %s is %s, on %s", p.Change, p.State, p.Head.Short()), p.Detail, "/proposals/" + url.PathEscape(p.Change)}
	}
	var common struct {
		queue.Subject
		Name     string `json:"name"`
		Check    string `json:"check"`
		Pipeline string `json:"pipeline"`
		Detail   string `json:"detail"`
		Reason   string `json:"reason"`
	}
	_ = json.Unmarshal(e.Payload, &common) // A field of another type is only left out.
	n := notice{headline: strings.NewReplacer(".", " ", "_", " ").Replace(e.Event), detail: cmp.Or(common.Detail, common.Reason)}
	if subject := cmp.Or(common.Change, common.Check, common.Pipeline, common.Name); subject != "" {
		n.headline += ": " + subject
	}
	if common.Item != "" {
		n.page = itemPage(common.Item)
	}
	return n
}

// slackEscapes keep text from making a link or a mention. The word joiner is for Slack's imitators, which find
// mentions and Markdown's links in bare text.
var slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@\u2060", "](", "]\u2060(")

func slackLine(plain string) string {
	return slackEscapes.Replace(text.Clip(strings.Join(strings.Fields(plain), " "), maxSlackLineBytes))
}

// slackMessage is the part of Slack's format that its imitators share.
type slackMessage struct {
	Text string `json:"text"`
	// Markup is off, so that a branch's underscores stay underscores.
	Markup      bool `json:"mrkdwn"`
	UnfurlLinks bool `json:"unfurl_links"`
}

// Body is what is sent for an event. The public URL may be empty.
func (f Format) Body(e Envelope, publicURL string) ([]byte, error) {
	if f != Slack {
		return json.Marshal(e)
	}
	n, notable := noticeOf(e)
	if !notable {
		n = plainNotice(e)
	}
	lines := []string{slackLine(fmt.Sprintf("[%s] %s", cmp.Or(e.QueueName(), "Interlock"), n.headline))}
	if n.detail != "" {
		lines = append(lines, slackLine(n.detail))
	}
	if publicURL != "" && e.Queue != nil {
		lines = append(lines, publicURL+"/queues/"+*e.Queue+n.page)
	}
	return json.Marshal(slackMessage{Text: strings.Join(lines, "\n")})
}
