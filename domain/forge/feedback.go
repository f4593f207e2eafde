package forge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/interlock-mq/interlock/domain/text"
)

// Feedback is what a pull request should show. Headline and Advice are Markdown, and must hold no outside text.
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
	// Transient is true of a stage that the queue will leave by itself, which is not worth a scarce write.
	Transient bool
}

// Status is the feedback as a commit status.
func (f Feedback) Status(link string) Status {
	description := f.Headline
	if f.Reason != "" {
		description += ": " + f.Reason
	}
	plain := strings.Join(strings.Fields(description), " ")
	return Status{State: f.State, Description: text.Clip(plain, MaxStatusBytes), URL: link}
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
