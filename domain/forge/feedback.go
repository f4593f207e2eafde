package forge

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/interlock-mq/interlock/domain/text"
)

// Feedback is what a pull request should show.
type Feedback struct {
	// State is empty when there is only a Reply or a Verdict, which need no status.
	State RunState
	// Headline is a few words, and Reason the sentence behind them.
	Headline, Reason string
	// Details are listed, and Advice says what a person can do.
	Details []string
	Advice  string
	// Reply answers the latest comment or label, where that did not simply take effect.
	Reply string
	// Verdict is a sentence on the proposal checks.
	Verdict string
	// Passing is true of a stage that the queue will leave by itself, which is not worth a scarce write.
	Passing bool
}

// Status is the feedback as a commit status.
func (f Feedback) Status(link string) Status {
	description := f.Headline
	if f.Reason != "" {
		description += ": " + f.Reason
	}
	plain := strings.Map(inBasicPlane, strings.Join(strings.Fields(description), " "))
	return Status{State: f.State, Description: text.Clip(plain, MaxStatusBytes), URL: link}
}

// inBasicPlane replaces the characters that GitHub refuses in a status.
func inBasicPlane(r rune) rune {
	if r > 0xFFFF {
		return '?'
	}
	return r
}

func marker(queue string) string { return "<!-- interlock:" + queue + " -->" }

// Comment is the feedback as Markdown.
func (f Feedback) Comment(queue, link string) string {
	parts := []string{marker(queue)}
	if f.Headline != "" {
		parts = append(parts, strings.TrimSpace("**"+f.Headline+".** "+inert(f.Reason)))
	}
	var list []string
	for _, detail := range f.Details {
		list = append(list, "- "+inert(detail))
	}
	parts = append(parts, strings.Join(list, "\n"), f.Advice, inert(f.Verdict))
	if f.Reply != "" {
		parts = append(parts, "> "+inert(f.Reply))
	}
	if link != "" {
		parts = append(parts, fmt.Sprintf("[The queue %s](%s)", inert(queue), link))
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

var markup = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "~", `\~`, "|", `\|`, "$", `\$`, "<", "&lt;", ">", "&gt;", "&", "&amp;", "@", "@\u200b",
)

// inert keeps outside text from becoming markup or a mention, and on one line, where it cannot be a GitLab quick action.
func inert(outside string) string { return markup.Replace(strings.Join(strings.Fields(outside), " ")) }

// OwnComment finds a queue's comment. Anyone can copy the marker, so the author counts too.
func (d Dossier) OwnComment(queue string) (Comment, bool) {
	for _, comment := range d.Conversation.Comments {
		if SameUser(comment.Actor, d.Self) && strings.Contains(comment.Body, marker(queue)) {
			return comment, true
		}
	}
	return Comment{}, false
}

// Writes are the times of the last hour's writes to a forge, oldest first.
type Writes []time.Time

// Of GitHub's 500 writes an hour, half are kept for outcomes, and the last for what is more than words, such as
// cancelling a run. To go over would have it refuse reads too, and nothing would land.
const (
	dispensableWritesPerHour = 250
	feedbackWritesPerHour    = 450
)

// With notes a write.
func (w Writes) With(now time.Time) Writes { return append(w.within(now), now) }

func (w Writes) within(now time.Time) Writes {
	for len(w) > 0 && now.Sub(w[0]) > time.Hour {
		w = w[1:]
	}
	return w
}

// Afford reports whether there are writes to spare for feedback.
func (w Writes) Afford(kind Kind, dispensable bool, now time.Time) bool {
	spent := len(w.within(now))
	return kind != GitHub || spent < dispensableWritesPerHour || !dispensable && spent < feedbackWritesPerHour
}
