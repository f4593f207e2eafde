package archive

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"

	"github.com/interlock-mq/interlock/eventstore"
)

// history checks events in log order and sums up a file's lines. It changes only when an append is whole,
// so that an export can continue from any file's last whole append.
type history struct {
	tips   map[string]eventstore.Tip
	events int64
	last   eventstore.Recorded
	digest hash.Hash
}

func newHistory(openingLine []byte) *history {
	h := &history{tips: map[string]eventstore.Tip{}, digest: sha256.New()}
	h.digest.Write(openingLine)
	return h
}

func (h *history) summary() Summary {
	return Summary{Events: h.events, Streams: int64(len(h.tips)), SHA256: hex.EncodeToString(h.digest.Sum(nil))}
}

func (h *history) tipOf(stream string) eventstore.Tip {
	if tip, known := h.tips[stream]; known {
		return tip
	}
	return eventstore.EmptyTip
}

// unfinished is an append that is still being gathered.
type unfinished struct {
	events []eventstore.Recorded
	tip    eventstore.Tip
	size   int
}

// extend checks an event and adds it to open, and reports whether that is now whole.
func (h *history) extend(open *unfinished, event eventstore.Recorded) (whole bool, err error) {
	previous := h.last
	if len(open.events) > 0 {
		if previous = open.events[len(open.events)-1]; previous.Stream != event.Stream {
			return false, fmt.Errorf("%w: the append at event %d of %s has no end", eventstore.ErrBrokenChain, previous.Revision, previous.Stream)
		}
	} else {
		open.tip = h.tipOf(event.Stream)
	}
	header, err := eventstore.Open(event)
	if err != nil {
		return false, err
	}
	if open.tip, err = open.tip.Extend(event, header); err != nil {
		return false, err
	}
	if event.Position.Compare(previous.Position) <= 0 {
		return false, fmt.Errorf("event %d of %s is out of order", event.Revision, event.Stream)
	}
	if err := eventstore.CheckAppend(event.Stream, event.Revision-1, []eventstore.Event{event.Event}); err != nil {
		return false, err
	}
	if open.size += event.Size(); open.size > eventstore.MaxAppendBytes {
		return false, fmt.Errorf("%w at event %d of %s", eventstore.ErrTooLarge, event.Revision, event.Stream)
	}
	open.events = append(open.events, event)
	return header.EndsAppend, nil
}

// accept takes in a whole append and the lines that hold it.
func (h *history) accept(whole unfinished, lines []byte) {
	h.last = whole.events[len(whole.events)-1]
	h.tips[h.last.Stream] = whole.tip
	h.events += int64(len(whole.events))
	h.digest.Write(lines)
}
