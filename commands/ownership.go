package commands

import (
	"context"
	"strings"

	"github.com/interlock-mq/interlock/domain/access"
	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/domain/replica"
	"github.com/interlock-mq/interlock/domain/work"
)

// Roster is this server among the replicas that share its log.
type Roster interface {
	Self() replica.Identity
	// Live returns the latest view, and a channel that is closed when a replica has come or gone.
	Live() (replica.Members, <-chan struct{})
	// Confirm returns a view that was read after the call.
	Confirm(ctx context.Context) (replica.Members, error)
}

type tenureKey struct{ queue.Key }

// AsOwner returns a context under which every decision about a queue is refused once its epoch has passed.
func AsOwner(ctx context.Context, key queue.Key, epoch int) context.Context {
	return context.WithValue(ctx, tenureKey{key}, epoch)
}

func fenced(ctx context.Context, key queue.Key, command queue.Command) queue.Command {
	if epoch, owning := ctx.Value(tenureKey{key}).(int); owning {
		return queue.AsOwner{Epoch: epoch, Command: command}
	}
	return command
}

// TakeOver makes this replica the owner of a queue, if that is still due when the leases are read again.
func (s *Service) TakeOver(ctx context.Context, state queue.State) (QueueOutcome, error) {
	live, err := s.ports.Roster.Confirm(ctx)
	if err != nil {
		return QueueOutcome{}, err
	}
	return s.Record(ctx, state.Key, "take_over", queue.TakeOver{Replica: s.ports.Roster.Self(), Live: live, Epoch: state.Owner.Epoch})
}

// ChangeAuthority gives the right to move a queue's target to another site.
func (s *Service) ChangeAuthority(ctx context.Context, request Request, name string, command queue.ChangeAuthority) (outcome QueueOutcome, err error) {
	if err := authorize(request, access.Administer, name); err != nil {
		return outcome, err
	}
	if command.Live, err = s.ports.Roster.Confirm(ctx); err != nil {
		return outcome, err
	}
	return s.decide(ctx, request, name, "set_authority", command)
}

// Replica is a live one, with the number of queues that it owns.
type Replica struct {
	replica.Member
	Queues int
}

// Replicas lists those that are live.
func (s *Service) Replicas(ctx context.Context, caller access.Caller) ([]Replica, error) {
	if err := caller.Require(access.AdministerSite); err != nil {
		return nil, err
	}
	live, err := s.ports.Roster.Confirm(ctx)
	owned := map[string]int{}
	for state := range s.knownQueues() {
		if !state.Archived {
			owned[state.Owner.Replica]++
		}
	}
	replicas := make([]Replica, len(live))
	for i, member := range live {
		replicas[i] = Replica{member, owned[member.ID]}
	}
	return replicas, err
}

// IsLive reports whether a replica's lease was in force when this one last looked.
func (s *Service) IsLive(id string) bool {
	live, _ := s.ports.Roster.Live()
	return live.Has(id)
}

func (s *Service) firstOwner() queue.Owner {
	if s.ports.Roster == nil {
		return queue.Owner{}
	}
	self := s.ports.Roster.Self()
	return queue.Owner{Replica: self.ID, Site: self.Site, Epoch: 1}
}

// Owned lists the queues that this replica works for, archived ones aside.
func (s *Service) Owned() (owned []queue.State) {
	for state := range s.knownQueues() {
		if state.Owner.Replica == s.ports.Roster.Self().ID && !state.Archived {
			owned = append(owned, *state)
		}
	}
	return owned
}

// isGone reports whether a claim is held by the own runners of a replica whose lease has lapsed.
func (s *Service) isGone(ctx context.Context, hold work.Hold) bool {
	id, ofReplica := strings.CutPrefix(hold.Holder, LocalRunnerPrefix)
	if !ofReplica || s.IsLive(id) {
		return false
	}
	// It may have joined since this one last looked.
	live, err := s.ports.Roster.Confirm(ctx)
	return err == nil && !live.Has(id)
}

func (s *Service) hasCompany() bool {
	if s.ports.Roster == nil {
		return false
	}
	live, _ := s.ports.Roster.Live()
	return len(live) > 1
}
