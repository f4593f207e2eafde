package queue

import "github.com/interlock-mq/interlock/domain/event"

// StopIsPending reports whether the queue has been told not to move the target, and a push decided earlier still may.
func (s State) StopIsPending() bool {
	return s.Submission != nil && !s.movesTarget() && (!s.Operation.AllowHotfixes || s.Submission.PreparedAt.Before(s.Operation.At))
}

// IsPending reports whether a removal or a hold of the item, which gave these events, waits for a submission to resolve.
// That may be of an earlier revision of its change.
func (s State) IsPending(events []event.Payload, id ItemID) bool {
	for _, payload := range events {
		if requested, is := payload.(CancellationRequested); is && s.isSubmitting(requested.Item) {
			return true
		}
	}
	item := s.Item(id)
	return item != nil && (item.Cancellation != nil || item.Hold != nil) && (s.isSubmitting(id) || s.submittedBefore(item) != nil)
}

// submittedBefore returns the item of an earlier revision of the same change, if that is being submitted.
func (s State) submittedBefore(item *Item) *Item {
	if s.Submission == nil {
		return nil
	}
	for _, id := range s.Submission.Items {
		if other := s.Item(id); other != nil && id != item.ID && other.Change.Name == item.Change.Name {
			return other
		}
	}
	return nil
}
