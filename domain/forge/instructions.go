package forge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/text"
)

// Verb is what a label or a comment asks for.
type Verb string

// The verbs.
const (
	Enqueue Verb = "ENQUEUE"
	Cancel  Verb = "CANCEL"
	Retry   Verb = "RETRY"
	Explain Verb = "EXPLAIN"
)

// Cursor is the last comment and the last labeling of a pull request that have been acted on.
type Cursor struct {
	Comment  int64 `json:"comment,omitempty"`
	Labeling int64 `json:"labeling,omitempty"`
}

// Instruction is a label or a comment that is meant for the queue.
type Instruction struct {
	// Cursor has the id of the one or the other.
	Cursor
	Actor string
	At    time.Time
	Verb  Verb
	// Outdated is true when the pull request has been pushed to since.
	Outdated bool
	// Priority is as it was typed, and may be empty.
	Priority string
	// Flaw says why it cannot be followed, whoever gave it.
	Flaw string
}

// Queues reports whether it asks for the pull request to land.
func (i Instruction) Queues() bool { return i.Verb == Enqueue || i.Verb == Retry }

const usage = "the commands are /queue, /queue priority=high, /queue cancel, /queue retry and /queue explain"

// parseCommand reads a comment's first line, so that quoting or discussing a command gives none.
func parseCommand(body string) (instruction Instruction, found bool) {
	line, _, _ := strings.Cut(strings.TrimSpace(body), "\n")
	words := strings.Fields(strings.ToLower(line))
	if len(words) == 0 || words[0] != "/queue" {
		return instruction, false
	}
	instruction.Verb = Enqueue
	rest := strings.Join(words[1:], " ")
	if verb := Verb(strings.ToUpper(rest)); verb == Cancel || verb == Retry || verb == Explain {
		instruction.Verb = verb
	} else if priority, given := strings.CutPrefix(rest, "priority="); given && priority != "" {
		instruction.Priority = priority
	} else if rest != "" {
		instruction.Flaw = fmt.Sprintf("%q is not understood; %s", text.Clip(rest, 40), usage)
	}
	return instruction, true
}

// Instructions lists what has been asked since a cursor, in order. Comments from before the queue was created were not
// meant for it. Of a label, only the last word counts.
func (d Dossier) Instructions(label string, heard Cursor, created time.Time) (instructions []Instruction) {
	retargeted := d.Conversation.RetargetedAt(d.Self)
	add := func(instruction Instruction, act Act) {
		instruction.Actor, instruction.At, instruction.Outdated = act.Actor, act.At, act.Outdated
		if instruction.Queues() && (act.Outdated || !act.At.After(retargeted)) {
			instruction.Flaw = cmp.Or(instruction.Flaw, "the pull request was pushed to or retargeted after that was asked; ask again")
		}
		instructions = append(instructions, instruction)
	}
	for _, comment := range d.Conversation.Comments {
		instruction, found := parseCommand(comment.Body)
		if !found || comment.ID <= heard.Comment || comment.At.Before(created.Truncate(time.Second)) {
			continue
		}
		if instruction.Comment = comment.ID; comment.Edited {
			instruction.Flaw = "that comment has been edited, perhaps by someone else; write a new one"
		}
		add(instruction, comment.Act)
	}
	for _, labeling := range slices.Backward(d.Conversation.Labelings) {
		if !strings.EqualFold(labeling.Label, label) || labeling.Removed && SameUser(labeling.Actor, d.Self) {
			continue
		}
		// With no cursor, a label that the queue has since taken off is history.
		if labeling.ID > heard.Labeling && (heard.Labeling > 0 || !labeling.Removed && d.Pull.HasLabel(label)) {
			verb := Enqueue
			if labeling.Removed {
				verb = Cancel
			}
			add(Instruction{Cursor: Cursor{Labeling: labeling.ID}, Verb: verb}, labeling.Act)
		}
		break
	}
	slices.SortStableFunc(instructions, func(a, b Instruction) int { return a.At.Compare(b.At) })
	return instructions
}

// Actor is a forge's user as the log names them. No token can have a colon in its name.
func Actor(kind Kind, login string) string {
	return strings.ToLower(string(kind)) + ":" + text.Clip(login, 100)
}

// Standing is what a role on the forge may do in the queue.
func (r Role) Standing() access.Role {
	switch {
	case r.AtLeast(Maintainer):
		return access.Operator
	case r.AtLeast(Writer):
		return access.Developer
	}
	return access.Viewer
}

// Refusal says why an instruction is not followed, or nothing. An author may always ask about their pull request or
// take it out, and so may whoever the forge lets take the label off.
func (i Instruction) Refusal(pull PullRequest, role Role) string {
	caller := access.Caller{Role: role.Standing()}
	switch {
	case !caller.Can(access.Enqueue) && (i.Queues() || !SameUser(i.Actor, pull.Author) && i.Labeling == 0):
		return "that takes write access to the repository"
	case i.Flaw != "":
		return i.Flaw
	case i.Priority != "" && !caller.Can(access.ManagePriority):
		return "only the repository's maintainers and administrators may set a priority"
	}
	return ""
}
