package queue

import (
	"slices"

	"github.com/interlock-mq/interlock/domain/event"
)

// StopIsPending reports whether the queue has been told not to move the target, and a push decided earlier still may.
func (s State) StopIsPending() bool {
	return s.Submission != nil && !s.movesTarget() && (!s.Operation.AllowHotfixes || s.Submission.PreparedAt.Before(s.Operation.At))
}

// IsPending reports whether a removal or a hold of the item, which gave these events, waits for a submission to resolve.
// That may be of an earlier revision of its change.
func (s State) IsPending(events []event.Payload, id ItemID) bool {
	if item := s.Item(id); item != nil {
		return (item.Cancellation != nil || item.Hold != nil) && (s.isSubmitting(id) || s.submittedBefore(id, item.Change.Name) != nil)
	}
	return slices.ContainsFunc(events, func(payload event.Payload) bool {
		cancelled, is := payload.(ItemWasCancelled)
		return is && cancelled.Item == id && s.submittedBefore(id, cancelled.Change) != nil
	})
}

// submittedBefore returns the item of an earlier revision of an item's change, if that is being submitted.
func (s State) submittedBefore(later ItemID, change string) *Item {
	if s.Submission == nil {
		return nil
	}
	for _, id := range s.Submission.Items {
		if other := s.Item(id); other != nil && id != later && other.Change.Name == change {
			return other
		}
	}
	return nil
}
