package queue

// StopIsPending reports whether the queue has been told not to move the target, and a push decided earlier still may.
func (s State) StopIsPending() bool {
	return s.Submission != nil && !s.movesTarget() && (!s.Operation.AllowHotfixes || s.Submission.PreparedAt.Before(s.Operation.At))
}

// IsPending reports whether a removal or a hold of the item waits for its submission to resolve.
func (s State) IsPending(id ItemID) bool {
	return s.isSubmitting(id) && (s.Item(id).Cancellation != nil || s.Item(id).Hold != nil)
}
