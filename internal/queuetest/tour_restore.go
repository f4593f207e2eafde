package queuetest

import (
	"time"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/repository"
)

// TourRestore raises every event of a restore.
func (h *History) TourRestore(tenant string) {
	r := h.Repository(tenant)
	r.Look()
	r.Do(access.SystemActor, "restore_backup", repository.Restore{ID: h.newID().String(), TakenAt: h.Now, Queues: []repository.QueueEnd{{Queue: "main"}}})

	q := h.Queue(tenant, "main")
	landed, alike := q.Add("feature/landed").Change, q.Add("feature/alike").Change
	q.Build()
	q.Restore()
	first, head := q.NewCommit(), q.NewCommit()
	q.Reconcile(head, repo.Trace{Revision: landed.Revision, As: first, Rewritten: landed.Commits}, repo.Trace{Revision: alike.Revision, As: head, Doubtful: true})
	q.Operate(queue.Active, "")
	q.Add("feature/next")
	q.Land()
}

// Restore takes the history so far for a backup, and restores it an hour later.
func (q *Queue) Restore() {
	takenAt := q.Now
	q.Now = q.Now.Add(time.Hour)
	q.react("restore_backup", queue.Restore{ID: q.newID().String(), TakenAt: takenAt})
}

// Reconcile reports the target's head after a restore, and what has reached it.
func (q *Queue) Reconcile(head repo.CommitID, traces ...repo.Trace) {
	q.react("reconcile_restore", queue.Reconcile{
		Observation: queue.Observation{Known: q.State.Head, Head: head}, Search: q.State.Search(head, nil), Traces: traces, ItemCount: q.State.ItemCount,
	})
}
