package queue_test

import (
	"strings"

	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/replica"
)

// identityOf reads a replica written as NAME or NAME@SITE.
func identityOf(written string) replica.Identity {
	name, site, placed := strings.Cut(written, "@")
	if !placed {
		site = replica.DefaultSite
	}
	return replica.Identity{ID: name, Instance: name, Site: site}
}

// performReplica is what replicas and their operators do. The words are the replicas that are live.
func (w *world) performReplica(l line) bool {
	var live replica.Members
	for _, written := range l.words {
		live = append(live, replica.Member{Identity: identityOf(written)})
	}
	switch l.verb {
	case "live":
		owner := w.state.Owner
		for _, member := range live {
			w.react(queue.TakeOver{Replica: member.Identity, Live: live, Epoch: w.state.Owner.Epoch})
		}
		if w.state.Owner != owner {
			w.do("crash")
		}
	case "authority":
		w.decide("ops", queue.ChangeAuthority{Site: l.options["site"], Reason: l.options["reason"], Live: live})
	case "as-owner":
		w.react(queue.AsOwner{Epoch: *l.number("epoch"), Command: queue.Observe{Observation: w.look()}})
	default:
		return false
	}
	return true
}
