package commands

import (
	"errors"
	"testing"

	"github.com/interlock-mq/interlock/domain/policy"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/work"
	"github.com/interlock-mq/interlock/storage"
)

// requestCheck makes a queue with one check that waits for a runner.
func (s site) requestCheck(service *Service, name string) {
	ctx, request := s.t.Context(), Request{Caller: admin}
	rules := policy.Amendment{Checks: []policy.Check{{Name: "unit", Command: "make test"}}}
	_, err := service.Create(ctx, request, NewQueue{Name: name, URL: "/app", Target: name, Policy: rules})
	must(s.t, err)
	outcome, _, err := service.Enqueue(ctx, request, name, Wanted{Changes: []string{"feature"}})
	must(s.t, err)
	plan, _ := outcome.State.NextBuild()
	outcome, err = service.Record(ctx, outcome.State.Key, "test", queue.RecordBuild{Plan: plan, Build: repo.Build{Steps: []repo.Step{{Commit: newCommit()}}}})
	must(s.t, err)
	built, _ := outcome.State.NextPublication()
	_, err = service.Record(ctx, outcome.State.Key, "test", queue.RecordPublication{Candidate: built.ID, Publication: built.Publication()})
	must(s.t, err)
}

func TestAQueueWhoseStreamIsDamagedStarvesNoOther(t *testing.T) {
	damaged := ""
	s := onPostgres(t).meddling(func(stream string, store func() error) error {
		if stream == damaged {
			return errors.New("the stream is damaged")
		}
		return store()
	})
	service := s.start()
	service.ports.Leases = storage.NewLeases(s.pool)
	s.requestCheck(service, mainKey.Name)
	s.requestCheck(service, "sound")
	damaged = mainKey.Stream()

	runner, err := service.RemoteRunner(admin, work.Profile{Name: "runner", Slots: 2})
	must(t, err)
	if job, claimed, err := runner.Claim(t.Context(), "first", 0); !claimed || job.Queue != "sound" {
		t.Fatalf("got a job of %q: %t, %v", job.Queue, claimed, err)
	}
	if _, claimed, err := runner.Claim(t.Context(), "second", 0); claimed || err == nil {
		t.Errorf("with only the damaged one left: %t, %v", claimed, err)
	}
}
