package demo

import (
	"context"
	"slices"
	"time"

	"github.com/interlock-mq/interlock/client"
)

// Outcome is an item that has landed or been set aside, as the server reported it.
type Outcome struct {
	Change       string           `json:"change"`
	State        client.ItemState `json:"state"`
	Detail       *string          `json:"detail"`
	LandedCommit *string          `json:"landedCommit"`
	// WaitSeconds is the time from its admission to this.
	WaitSeconds float64 `json:"waitSeconds"`
}

// Wait is WaitSeconds as a duration.
func (o Outcome) Wait() time.Duration { return time.Duration(o.WaitSeconds * float64(time.Second)) }

// Summary says what became of the changes.
type Summary struct {
	// Landed is in the order of landing.
	Landed    []Outcome `json:"landed"`
	NotLanded []Outcome `json:"notLanded"`
	InLine    int       `json:"inLine"`
}

// MedianWait is that of the changes that landed, or 0 with none.
func (s Summary) MedianWait() time.Duration {
	if len(s.Landed) == 0 {
		return 0
	}
	waits := make([]time.Duration, len(s.Landed))
	for i, outcome := range s.Landed {
		waits[i] = outcome.Wait()
	}
	slices.Sort(waits)
	return (waits[(len(waits)-1)/2] + waits[len(waits)/2]) / 2
}

// tally holds the latest outcome of each change that is out of the line.
type tally struct {
	outcomes []Outcome
	inLine   int
}

// note returns an item's outcome, if that is news.
func (t *tally) note(item client.Item) (Outcome, bool) {
	known := slices.IndexFunc(t.outcomes, func(o Outcome) bool { return o.Change == item.Change })
	if known >= 0 {
		if t.outcomes[known].State == item.State {
			return Outcome{}, false
		}
		t.outcomes = slices.Delete(t.outcomes, known, known+1)
	}
	if item.State.InLine() {
		return Outcome{}, false
	}
	outcome := Outcome{item.Change, item.State, item.Detail, item.LandedCommit, item.UpdatedAt.Sub(item.AdmittedAt).Seconds()}
	t.outcomes = append(t.outcomes, outcome)
	return outcome, true
}

func (t *tally) summary() Summary {
	summary := Summary{Landed: []Outcome{}, NotLanded: []Outcome{}, InLine: t.inLine}
	for _, outcome := range t.outcomes {
		if outcome.State == client.ItemStateCompleted {
			summary.Landed = append(summary.Landed, outcome)
		} else {
			summary.NotLanded = append(summary.NotLanded, outcome)
		}
	}
	return summary
}

// watch narrates the queue, and returns nil when the demo is over. It starts the feed once it can miss nothing.
func (d *demo) watch(ctx context.Context, startFeed func()) error {
	for train, err := range d.api.Trains(ctx, queueName, client.Reconnection{}) {
		if err != nil {
			return err
		}
		startFeed()
		d.tally.inLine = train.Queue.Depth
		for _, item := range train.ChangedItems {
			if outcome, isNews := d.tally.note(item); isNews {
				d.Narrate(outcome)
			}
		}
		if d.Exit && train.Queue.Depth == 0 && len(d.tally.outcomes) >= d.Changes {
			break
		}
	}
	return nil
}
