package repository_test

import (
	"testing"
	"time"

	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repository"
)

func TestNothingThatMayHaveRunSinceTheBackupRunsAgain(t *testing.T) {
	r := withPipelines(t, files{"deploy": everyCommit, "release": "on: tag\n" + everyCommit, "hourly": hourly, "notify": "on: [queue.paused, run.finished]\n" + everyCommit})
	r.Do(admin, "set_schedule", repository.SetSchedule{Queue: "main", Pipeline: "hourly", Enabled: true})
	push(r, trunk)
	restore := repository.Restore{ID: "r1", TakenAt: r.Now, Queues: []repository.QueueEnd{{Queue: "main", Event: 7}}}
	r.Push(trunk)
	r.Push("refs/tags/v1")
	r.Now = r.Now.Add(3 * time.Hour)

	equal(t, "the restore", started(r.Do(admin, "restore_backup", restore)), "")
	equal(t, "the events of a repeat", len(r.Do(admin, "restore_backup", restore)), 0)
	equal(t, "the runs and verdicts left", r.State.Runs.Len()+r.State.Verdicts.Len(), 0)
	equal(t, "what was pushed meanwhile", started(r.Look()), "")
	equal(t, "the schedule's missed times", started(r.Do(admin, "tick", repository.Tick{})), "")
	equal(t, "an event of the backup", started(r.Hear(7, queue.Paused{})), "")

	equal(t, "a later event", started(r.Hear(8, queue.Paused{})), "main/notify:queue.paused")
	equal(t, "a later push", started(push(r, trunk)), "main/deploy:commit.created")
	equal(t, "whether numbers were skipped", r.State.RunCount > 100_000, true)
}
