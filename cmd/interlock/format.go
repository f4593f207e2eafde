package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/interlock-mq/interlock/client"
	"github.com/interlock-mq/interlock/cmd/interlock/internal/console"
	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/text"
)

// shortID abbreviates the id of an item, a submission or an incident, as the server's messages do.
func shortID(id string) string { return fmt.Sprintf("%.8s", id) }

func shortCommit(id string) string { return repo.CommitID(id).Short() }

func shortCandidate(id string) string { return queue.CandidateID(id).Short() }

func localTime(at time.Time) string { return at.Local().Format(time.DateTime) }

// valueOf reads a field that may be null.
func valueOf[T any](field *T) T {
	if field == nil {
		var zero T
		return zero
	}
	return *field
}

func mapped[From, To any](values []From, convert func(From) To) []To {
	converted := make([]To, len(values))
	for i, value := range values {
		converted[i] = convert(value)
	}
	return converted
}

// joined joins the parts that are not empty.
func joined(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// onlyIf is for the parts of joined.
func onlyIf(holds bool, part string) string {
	if !holds {
		return ""
	}
	return part
}

// landingEstimate is empty when there is none, and has a date only when that is not today's.
func landingEstimate(item client.Item) string {
	if item.EstimatedLandingAt == nil {
		return ""
	}
	at := item.EstimatedLandingAt.Local()
	if at.Format(time.DateOnly) == time.Now().Format(time.DateOnly) {
		return "~" + at.Format(time.TimeOnly)
	}
	return "~" + at.Format("2006-01-02 15:04")
}

// why is a reason for programs, followed by its sentence for people.
func why(reason *client.Reason, detail *string) string {
	return joined(": ", string(valueOf(reason)), valueOf(detail))
}

func describeNote(note client.Note) string {
	return joined(": ", fmt.Sprintf("by %s at %s", note.Actor, localTime(note.At)), note.Reason)
}

// itemNote is what there is to say of an item beyond its state.
func itemNote(item client.Item) string {
	switch {
	case item.LandedCommit != nil:
		return "landed as " + shortCommit(*item.LandedCommit)
	case !item.State.InLine() && item.Hold != nil && !item.Closed && valueOf(item.Reason) != client.ReasonManualHold:
		return why(item.Reason, item.Detail) + "; also held by " + item.Hold.Actor
	case !item.State.InLine():
		return why(item.Reason, item.Detail)
	case item.CancellationRequest != nil:
		return "its removal is pending"
	case item.Hold != nil:
		return "its hold is pending"
	case item.Candidate != nil && item.State != client.ItemStateWaiting:
		return "candidate " + shortCandidate(item.Candidate.ID)
	case item.SeparatedBehind != nil:
		return "kept apart until " + item.SeparatedBehind.Change + " lands or leaves"
	case len(item.Dependencies) > 0:
		return "after " + text.List(mapped(item.Dependencies, func(d client.Dependency) string { return d.Change }), 3)
	}
	return ""
}

// itemStatus says in one line where an item stands.
func itemStatus(item client.Item) string {
	status := item.Change + " is " + string(item.State)
	if item.State == client.ItemStateWaiting && item.Position != nil {
		status += fmt.Sprintf(" at position %d", *item.Position)
	}
	if note := itemNote(item); note != "" {
		status += " (" + note + ")"
	}
	return status
}

// withEstimate is itemStatus for someone who is waiting.
func withEstimate(item client.Item) string {
	estimate := landingEstimate(item)
	return itemStatus(item) + onlyIf(estimate != "", ", and should land at "+estimate)
}

func itemTable(page *console.Page, items []client.Item) {
	console.Table(page, console.Row{"#", "item", "change", "revision", "state", "priority", "risk", "lands", "note"}, items, func(item client.Item) console.Row {
		position, priority := "", ""
		if item.Position != nil {
			position = strconv.Itoa(*item.Position)
		}
		if item.Priority != client.PriorityNormal {
			priority = policy.Spell(item.Priority)
		}
		return console.Row{
			position, shortID(item.ID), item.Change, shortCommit(item.Revision), string(item.State), priority,
			onlyIf(item.Risk != client.RiskNormal, policy.Spell(item.Risk)), landingEstimate(item),
			joined("; ", itemNote(item), onlyIf(item.Suspicion != nil, "suspected")),
		}
	})
}

// printList prints entries as a JSON array or a table. For people it says so when there are none.
func printList[T any](a *app, entries []T, none string, table func(*console.Page, []T)) error {
	if len(entries) == 0 && !a.out.JSON {
		a.out.Say("%s", none)
	}
	return console.Print(a.out, entries, func(page *console.Page) { table(page, entries) })
}

// printLine prints a result that people are told in one line.
func printLine[T any](a *app, result T, format string, args ...any) error {
	return console.Print(a.out, result, func(page *console.Page) { page.Line(format, args...) })
}

// sayNotices passes on what keeps a queue from working normally. The queue is nil when the read models lag.
func (a *app) sayNotices(of *client.Queue) {
	for _, notice := range valueOf(of).Notices {
		a.out.Say("%s", notice)
	}
}
