package projections

import (
	"context"
	"slices"
	"time"

	"github.com/interlock-mq/interlock/eventstore"
)

// Lag is the age of the oldest event that a projection lacks.
func (p *Projector) Lag(ctx context.Context) (time.Duration, error) {
	statuses, _ := p.Status()
	last := slices.MinFunc(statuses, func(a, b Status) int { return a.Position.Compare(b.Position) })
	for stored, err := range p.ports.Log.ReadAll(ctx, last.Position) {
		if err != nil {
			return 0, err
		}
		header, err := eventstore.Open(stored)
		return max(time.Since(header.At), 0), err
	}
	return 0, nil
}
