package queuetest

import (
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/replica"
)

// TourReplicas has another site take the queue over, get the authority, and land a change.
func (q *Queue) TourReplicas() {
	west := replica.Member{Identity: replica.Identity{ID: "4f2a9c1e-k3m7qd", Instance: "4f2a9c1e", Site: "west"}}
	live := replica.Members{west}
	q.react("take_over", queue.TakeOver{Replica: west.Identity, Live: live})
	q.Decide(Operator, "set_authority", queue.ChangeAuthority{Site: west.Site, Reason: "the other site is down", Live: live})
	q.landChange("elsewhere")
}
