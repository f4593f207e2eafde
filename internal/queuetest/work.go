package queuetest

import (
	"fmt"

	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
)

// What becomes of an item's turn, and of an item that was set aside, in percent.
const (
	conflicts, failures, bypasses = 4, 8, 1
	fixed, retried, removed       = 60, 15, 10

	depth = 5
)

// Work does a busy queue's ordinary work until the history has gained at least so many events. Most changes land.
// Of those that conflict or fail, most are fixed, and some are abandoned and stay in the state.
func (q *Queue) Work(events int) {
	for end := q.Events + events; q.Events < end; {
		for q.State.Line.Len() < depth {
			q.changes++
			q.Add(fmt.Sprint("feature/change-", q.changes))
		}
		switch chance := q.random.IntN(100); {
		case chance < conflicts:
			q.followUp(q.Conflict())
		case chance < conflicts+failures:
			q.followUp(q.Fail())
		case chance < conflicts+failures+bypasses:
			q.Build()
			q.Bypass()
		default:
			q.Land()
		}
		if expired := q.State.ExpiredLeftovers(q.Now); len(expired) > 0 {
			q.react("remove_branches", queue.RecordRemoval{Leftovers: expired})
		}
	}
}

func (q *Queue) followUp(item *queue.Item) {
	switch chance := q.random.IntN(100); {
	case chance < fixed:
		q.Add(item.Change.Name)
	case chance < fixed+retried:
		q.Decide(Developer, "retry_item", queue.Retry{Item: item.ID, Change: item.Change})
	case chance < fixed+retried+removed:
		q.Decide(Developer, "remove_item", queue.Cancel{Item: item.ID, Reason: "no longer needed"})
	}
}

// WindUp ends what is made up: it empties the line, forgets the candidates' branches, and moves the target to a real head.
func (q *Queue) WindUp(head repo.CommitID) {
	for _, item := range q.State.Watched() {
		q.Decide(Developer, "remove_item", queue.Cancel{Item: item.ID})
	}
	for q.State.Leftovers.Len() > 0 {
		q.react("remove_branches", queue.RecordRemoval{Leftovers: q.State.ExpiredLeftovers(q.Now.Add(q.State.Policy.BranchGrace.Std()))})
	}
	q.react("observe_remote", queue.Observe{Observation: queue.Observation{Known: q.State.Head, Head: head}})
}
