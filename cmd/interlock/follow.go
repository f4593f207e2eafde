package main

import (
	"context"
	"iter"

	"github.com/interlock-mq/interlock/client"
)

// follow passes on what a subscription yields until a signal, which is its ordinary end. It rides out a restart of
// the server, which may then listen somewhere else and says where in its data folder.
func follow[T any](ctx context.Context, a *app, subscribe func(context.Context, client.Reconnection) iter.Seq2[T, error], emit func(T) error) error {
	ctx, stop := interruptible(ctx)
	defer stop()
	for value, err := range subscribe(ctx, client.Reconnection{Lost: a.sayLost, Restored: a.sayRestored, Locate: connect}) {
		if err == nil {
			err = emit(value)
		}
		if err != nil && ctx.Err() == nil {
			return err
		}
	}
	return nil
}
