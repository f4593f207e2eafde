package esdbtest

import (
	"errors"
	"slices"
	"strings"

	"github.com/EventStore/EventStore-Client-Go/v4/protos/streams"
	"github.com/google/uuid"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const searchWindowDefault = 32

var errEndQuietly = errors.New("end the subscription without an error")

// subscription is one client's subscription to $all.
type subscription struct {
	call   streams.Streams_ReadServer
	faults *faults
	// prefixes is empty without a filter, and there are then no checkpoints.
	prefixes           []string
	checkpointInterval int
	// next is the lowest offset still to examine. One beyond the end of the log skips everything up to it.
	next     uint64
	examined int
	live     bool
}

func (n *node) subscribe(options *streams.ReadReq_Options, call streams.Streams_ReadServer) error {
	filter := options.GetFilter()
	prefixes := filter.GetStreamIdentifier().GetPrefix()
	if options.GetAll() == nil || (filter != nil && len(prefixes) == 0) {
		return status.Error(codes.Unimplemented, "this test server subscribes only to $all, and filters only by stream prefix")
	}
	next, exact, err := startOffset(options.GetAll(), n.view().records)
	if err != nil {
		return err
	}
	if exact {
		next++
	}
	s := &subscription{call: call, faults: &n.server.faults, prefixes: prefixes, next: next}
	s.checkpointInterval = int(max(filter.GetMax(), searchWindowDefault) * max(filter.GetCheckpointIntervalMultiplier(), 1))
	err = call.Send(&streams.ReadResp{Content: &streams.ReadResp_Confirmation{
		Confirmation: &streams.ReadResp_SubscriptionConfirmation{SubscriptionId: uuid.NewString()},
	}})
	for err == nil {
		view := n.view()
		if err = s.catchUp(view.records); err != nil {
			break
		}
		select {
		case <-view.grown:
		case <-call.Context().Done():
			err = staySilent(call)
		}
	}
	if errors.Is(err, errEndQuietly) {
		return nil
	}
	return err
}

func (s *subscription) catchUp(records []*record) error {
	for _, stored := range records[countBefore(records, s.next):] {
		if err := s.examine(stored); err != nil {
			return err
		}
	}
	if s.live {
		return nil
	}
	if last := lastOf(records); last != nil {
		if err := s.checkpoint(last.offset); err != nil {
			return err
		}
	}
	s.live = true
	return s.call.Send(&streams.ReadResp{Content: &streams.ReadResp_CaughtUp_{CaughtUp: &streams.ReadResp_CaughtUp{}}})
}

func (s *subscription) examine(stored *record) error {
	s.next = stored.nextOffset()
	if len(s.prefixes) == 0 || slices.ContainsFunc(s.prefixes, func(prefix string) bool { return strings.HasPrefix(stored.stream, prefix) }) {
		if err := sendEvent(s.call, wireEvent(stored)); err != nil {
			return err
		}
		switch {
		case stored.middle && s.faults.strikes(CutSubscription):
			return status.Error(codes.Aborted, "consumer too slow")
		case stored.middle && s.faults.strikes(EndSubscription):
			return errEndQuietly
		}
	}
	if s.examined++; s.examined%s.checkpointInterval != 0 {
		return nil
	}
	return s.checkpoint(stored.offset)
}

func (s *subscription) checkpoint(offset uint64) error {
	if len(s.prefixes) == 0 {
		return nil
	}
	checkpoint := &streams.ReadResp_Checkpoint{CommitPosition: offset}
	if s.live {
		checkpoint.PreparePosition = offset
	}
	return s.call.Send(&streams.ReadResp{Content: &streams.ReadResp_Checkpoint_{Checkpoint: checkpoint}})
}
