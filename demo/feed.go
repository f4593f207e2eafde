package demo

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/interlock-mq/interlock/client"
)

const (
	// openingRush is how many changes are queued at once, so that there is a train to look at from the start.
	openingRush = 6
	// longestLine stops the stream while the queue is paused or behind.
	longestLine = 14
)

// feed pushes and queues the stream of changes.
func (d *demo) feed(ctx context.Context) error {
	for number := 0; d.Changes == 0 || number < d.Changes; number++ {
		if number >= openingRush {
			if err := d.awaitTurn(ctx); err != nil {
				return err
			}
		}
		next := changeNumber(number)
		if err := d.repository.push(ctx, next); err != nil {
			return err
		}
		if err := d.enqueue(ctx, next.branch); err != nil {
			return err
		}
	}
	return nil
}

// enqueue keeps asking while a visitor has the queue drained.
func (d *demo) enqueue(ctx context.Context, branch string) error {
	for {
		answer, err := d.api.Enqueue(ctx, client.EnqueueInput{Queue: queueName, Changes: []string{branch}})
		if err != nil || answer.Admissions[0].Outcome != client.AdmissionOutcomeRejected {
			return err
		}
		if err := d.awaitTurn(ctx); err != nil {
			return err
		}
	}
}

// awaitTurn waits a little, and then until the queue has room.
func (d *demo) awaitTurn(ctx context.Context) error {
	for {
		select {
		case <-time.After(d.CheckTime/20 + rand.N(d.CheckTime/3)):
		case <-ctx.Done():
			return ctx.Err()
		}
		queue, err := d.api.Queue(ctx, queueName)
		if err != nil || queue.Depth < longestLine && queue.OperationalState != client.OperationalStateDrainOnly {
			return err
		}
	}
}
