package server_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/fault"
)

func TestSubscribersWhoAskTheSameGetWhatEachMaySee(t *testing.T) {
	t.Parallel()
	const query = `subscription { train(queue: "app") { queue { tenant operationalState forgeSetup { __typename } } } }`
	s := newSite(t)
	twin := s.newTwin("twin")
	s.createQueue("app", externalCheck)
	twin.createQueue("app", externalCheck)
	subscribe := func(c caller) stream {
		trains := c.subscribeOverSSE(query, nil)
		trains.next()
		return trains
	}
	admin, foreign := subscribe(s.caller), subscribe(twin.caller)
	viewers := map[string]stream{"ann": subscribe(s.newToken("ann", access.Viewer)), "bob": subscribe(s.newToken("bob", access.Viewer))}

	s.operate("app", "FROZEN").ok()
	twin.operate("app", "PAUSED").ok()
	type shown struct{ Tenant, OperationalState string }
	equal(t, "the admin's picture", pick[shown](admin.next(), "train.queue"), shown{access.DefaultTenant, "FROZEN"})
	equal(t, "the other tenant's picture", pick[shown](foreign.next(), "train.queue"), shown{"twin", "PAUSED"})
	for name, trains := range viewers {
		trains.next().refused("a viewer's look at the forge", fault.PermissionDenied, name+" has the role")
	}
}

func TestStatementsDoNotGrowWithSubscribers(t *testing.T) {
	t.Parallel()
	const subscribers = 40
	config := newConfig(t)
	counter := newStatementCounter(t, config.DatabaseURL)
	config.DatabaseURL = counter.url
	s := startSite(t, config)
	s.createQueue("app", externalCheck)
	var streams []stream
	for i := range subscribers {
		viewer := s.newToken(fmt.Sprint("viewer-", i), access.Viewer)
		streams = append(streams, viewer.subscribeOverSSE(`subscription { train(queue: "app") { queue { operationalState items { nodes { id } } } } }`, nil))
		streams[i].next()
	}
	// Background work can only add statements, so the fewest seen is the truest count.
	fewest := math.MaxInt
	for try := 0; try < 20 && fewest >= subscribers; try++ {
		state := []string{"PAUSED", "ACTIVE"}[try%2]
		fewest = min(fewest, counter.during(func() {
			s.operate("app", state).ok()
			for _, trains := range streams {
				equal(t, "the state", pick[string](trains.next(), "train.queue.operationalState"), state)
			}
		}))
	}
	if fewest >= subscribers {
		t.Errorf("one decision takes %d statements with %d subscribers", fewest, subscribers)
	}
}

// A shared answer is quick to send only while gqlgen's messages start as the socket expects. Otherwise a ticket would arrive.
func TestEverySubscriptionOfASocketGetsTheSharedAnswer(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.createQueue("app", externalCheck)
	socket := s.openSocket()
	streams := []stream{socket.subscribe(trainQuery, nil), socket.subscribe(trainQuery, nil)}
	for _, trains := range streams {
		trains.next()
	}
	for _, state := range []string{"FROZEN", "ACTIVE"} {
		s.operate("app", state).ok()
		for _, trains := range streams {
			equal(t, "the state", pick[train](trains.next(), "train").Queue.OperationalState, state)
		}
	}
}
