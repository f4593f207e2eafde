package reservation_test

import (
	"testing"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/repo"
	"github.com/interlock-mq/interlock/domain/reservation"
)

func definition(id, tenant, repository, target string) queue.Created {
	return queue.Created{ID: id, Name: "q", Repository: repository, Remote: repo.Remote{Tenant: tenant, Target: target}}
}

func TestTheRivalIsTheLatestClaimOnTheSameTarget(t *testing.T) {
	var claims reservation.State
	for _, id := range []string{"first", "second"} {
		claims = reservation.Fold(claims, event.Event{Payload: reservation.TargetReserved{Queue: definition(id, "t", "host/app", "main")}})
	}
	rival, found := claims.Rival(definition("new", "other", "host/app", "main"))
	if !found || rival.Queue.ID != "second" || rival.Key() != (queue.Key{Tenant: "t", Name: "q"}) {
		t.Errorf("another tenant's rival is %+v, %t", rival, found)
	}
	for _, free := range [][2]string{{"host/app", "Main"}, {"host/app2", "main"}, {"ost/app", "mainh"}} {
		if _, found := claims.Rival(definition("new", "t", free[0], free[1])); found {
			t.Errorf("%v is taken", free)
		}
	}
}

func TestAClaimStandsWhileItsQueueLives(t *testing.T) {
	claim := reservation.Claim{Queue: definition("ours", "t", "host/app", "main")}
	for _, test := range []struct {
		named queue.Settings
		want  bool
	}{
		{queue.Settings{ID: "ours"}, true},
		{queue.Settings{ID: "ours", Archived: true}, false},
		{queue.Settings{ID: "theirs"}, false},
		{queue.Settings{}, false},
	} {
		if got := claim.HeldBy(queue.State{Settings: test.named}); got != test.want {
			t.Errorf("held by %q, archived %t: got %t", test.named.ID, test.named.Archived, got)
		}
	}
}
