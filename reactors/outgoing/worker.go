package outgoing

import (
	"context"
	"errors"
	"time"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/webhook"
)

const (
	// maxUnsaved is how many unwanted events may pass before the cursor is stored, so that a restart reads few again.
	maxUnsaved = 1000
	// routingTimeout bounds the finding of an event's paths.
	routingTimeout = time.Minute
)

var errDeleted = errors.New("the webhook was deleted")

// worker sends one subscription its events, one at a time.
type worker struct {
	*Courier
	dismiss context.CancelCauseFunc
	// mended has the time when the receiver last accepted something sent by hand. Senders hold Courier.mu.
	mended chan time.Time

	subscription webhook.Subscription
	progress     webhook.Progress
	unsaved      int
}

func (w *worker) run(ctx context.Context) {
	for ctx.Err() == nil {
		var err error
		if w.progress, err = w.Store.Progress(ctx, w.subscription.ID); err == nil {
			err = w.Source.Follow(ctx, w.subscription, w.progress.Cursor, func(e webhook.Envelope) error { return w.handle(ctx, e) })
		}
		// One that has fallen behind what is in memory only has to read the log.
		if ctx.Err() == nil && fault.CodeOf(err) != fault.ResourceExhausted {
			w.Logger.Warn("a webhook's events could not be read, and will be tried again", "webhook", w.subscription.Name, "error", err)
			select {
			case <-time.After(retryInterval):
			case <-ctx.Done():
			}
		}
	}
	if errors.Is(context.Cause(ctx), errDeleted) {
		if err := w.Store.Forget(context.WithoutCancel(ctx), w.subscription.ID); err != nil {
			w.Logger.Warn("a deleted webhook's deliveries were not removed", "webhook", w.subscription.Name, "error", err)
		}
	}
}

// handle returns nil once the event has been accepted, or is not wanted. Each attempt uses the latest settings.
func (w *worker) handle(ctx context.Context, e webhook.Envelope) error {
	for ctx.Err() == nil {
		all, changed, err := w.Commands.WatchOutgoingWebhooks(ctx)
		if err != nil {
			return err
		}
		s, exists := all.ByID.Get(w.subscription.ID)
		if !exists {
			w.dismiss(errDeleted)
			return errDeleted
		}
		if !s.Wants(e) || !w.isRoutedHere(ctx, s, e) {
			return w.pass(ctx, s, e)
		}
		if !w.awaitTurn(ctx, s, changed) {
			continue
		}
		delivery, asked := w.send(ctx, s, e)
		delivery.Attempt = w.progress.Failures + 1
		if w.progress = w.progress.Failed(time.Now(), asked); delivery.Failure == "" {
			w.progress = webhook.Progress{Cursor: e.Cursor()}
		} else if delivery.Attempt == 1 && ctx.Err() == nil {
			w.Logger.Warn("a webhook is failing, and will be tried again", "webhook", s.Name, "failure", delivery.Failure)
		}
		// A change made during the attempt has not been tried yet.
		w.progress.FailedAt, w.unsaved = delivery.At, 0
		if err := w.Store.Record(ctx, s.ID, &w.progress, &delivery); err != nil || delivery.Failure == "" {
			return err
		}
	}
	return ctx.Err()
}

// isRoutedHere errs towards sending: a message too many does less harm than one that is lost.
func (w *worker) isRoutedHere(ctx context.Context, s webhook.Subscription, e webhook.Envelope) bool {
	if !s.IsRouted() {
		return true
	}
	concern, found := webhook.ConcernOf(e)
	if !found {
		return true
	}
	bounded, cancel := context.WithTimeout(ctx, routingTimeout)
	defer cancel()
	touches, err := w.Source.Touches(bounded, s, e, concern)
	if err != nil && ctx.Err() == nil {
		w.Logger.Warn("an event's paths are not known, so it is sent regardless", "webhook", s.Name, "event", e.ID, "error", err)
	}
	return touches || err != nil
}

// pass stores the cursor at a change of settings too, so that a restart does not judge earlier events by the new ones.
func (w *worker) pass(ctx context.Context, s webhook.Subscription, e webhook.Envelope) error {
	mustSave := w.progress.Failures > 0 || e.At.Equal(s.ChangedAt)
	w.progress = webhook.Progress{Cursor: e.Cursor()}
	if w.unsaved++; w.unsaved < maxUnsaved && !mustSave {
		return nil
	}
	w.unsaved = 0
	return w.Store.Record(ctx, w.subscription.ID, &w.progress, nil)
}

// awaitTurn reports false when the settings must be read again first.
func (w *worker) awaitTurn(ctx context.Context, s webhook.Subscription, changed <-chan struct{}) bool {
	var due <-chan time.Time
	if !s.Paused {
		due = time.After(time.Until(w.progress.DueAt(s)))
	}
	select {
	case <-due:
		return true
	case at := <-w.mended:
		return !s.Paused && at.After(w.progress.FailedAt)
	case <-changed:
	case <-ctx.Done():
	}
	return false
}
