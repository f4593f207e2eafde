package storage_test

import (
	"testing"

	"github.com/interlock-mq/interlock/domain/webhook"
	"github.com/interlock-mq/interlock/internal/pgtest"
	"github.com/interlock-mq/interlock/storage"
)

func TestEachWebhookKeepsOnlyItsLatestAttempts(t *testing.T) {
	t.Parallel()
	deliveries := storage.NewDeliveries(pgtest.Pool(t))
	const extra = 3
	for id, attempts := range map[string]int{"quiet": 1, "busy": webhook.DeliveriesKept + extra} {
		for attempt := range attempts {
			if err := deliveries.Record(t.Context(), id, nil, &webhook.Delivery{Attempt: attempt}); err != nil {
				t.Fatal(err)
			}
		}
	}
	for id, want := range map[string][2]int{"quiet": {1, 0}, "busy": {webhook.DeliveriesKept, extra}} {
		kept, err := deliveries.List(t.Context(), id)
		if err != nil || len(kept) != want[0] || kept[len(kept)-1].Attempt != want[1] {
			t.Errorf("%s: got %d attempts and %v, want %d, from number %d on", id, len(kept), err, want[0], want[1])
		}
	}
}
