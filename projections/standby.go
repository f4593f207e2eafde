package projections

import (
	"context"
	"maps"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/interlock-mq/interlock/eventstore"
)

// How long another replica's projector may leave work undone before this one takes it up. A rebuild moves no
// checkpoint while it makes its indexes.
const (
	livePatience    = time.Second
	rebuildPatience = 30 * time.Second

	minStandbyPause, maxStandbyPause = 2 * time.Millisecond, 250 * time.Millisecond
	idleStandbyPause                 = time.Second
)

// standBy follows the checkpoints that another replica's projector moves, and returns once they have stopped moving
// with work to do. Nobody is elected: moving a checkpoint is a compare-and-swap, and whoever loses one stands by.
func (p *Projector) standBy(parent context.Context) error {
	head, err := p.ports.Log.Head(parent)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(parent)
	var heard atomic.Pointer[eventstore.Position]
	heard.Store(&head)
	appended := make(chan struct{}, 1)
	var listener conc.WaitGroup
	defer listener.Wait()
	defer stop()
	listener.Go(func() {
		defer stop()
		_ = p.ports.Log.Follow(ctx, head, func(events []eventstore.Recorded) error {
			heard.Store(&events[len(events)-1].Position)
			signal(appended)
			return nil
		})
	})

	// Standbys that all lose patience at once would all fold the same events.
	progress := standbyProgress{slack: rand.N(livePatience / 2)}
	for pause := minStandbyPause; ; pause = min(2*pause, maxStandbyPause) {
		wanted := *heard.Load()
		checkpoints, err := readCheckpoints(ctx, p.ports.Pool)
		if err != nil {
			return err
		}
		p.board.surveyed(p.projections, checkpoints)
		behind, stalled := progress.note(p.projections, checkpoints, wanted)
		if stalled {
			return nil
		}
		wait := idleStandbyPause
		if behind {
			wait = pause
		}
		select {
		case <-time.After(wait):
		case <-appended:
			pause = minStandbyPause / 2
		case <-p.surveys:
		case request := <-p.replays:
			p.beginReplay(ctx, request)
		case <-ctx.Done():
			return nil
		}
	}
}

// standbyProgress remembers since when each table has stood where it is, with work to do.
type standbyProgress struct {
	slack  time.Duration
	stands map[tableKey]standstill
}

type standstill struct {
	at    mark
	since time.Time
}

func (s *standbyProgress) note(projections []projection, checkpoints map[tableKey]checkpoint, head eventstore.Position) (behind, stalled bool) {
	earlier := maps.Clone(s.stands)
	s.stands = map[tableKey]standstill{}
	await := func(key tableKey, patience time.Duration) {
		stand, known := earlier[key]
		if !known || stand.at != checkpoints[key].mark {
			stand = standstill{checkpoints[key].mark, time.Now()}
		}
		s.stands[key], stalled = stand, stalled || time.Since(stand.since) > patience+s.slack
	}
	for _, p := range projections {
		l := p.frame()
		current, next := tableKey{l.name, live}, tableKey{l.name, staging}
		_, rebuilding := checkpoints[next]
		if rebuilding {
			await(next, rebuildPatience)
		}
		if table := checkpoints[current]; table.fits(l) && table.position.Compare(head) < 0 || !table.present && !rebuilding {
			await(current, livePatience)
		}
	}
	return len(s.stands) > 0, stalled
}

func signal(to chan<- struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}
