package runner

import (
	"bytes"
	"context"
	"fmt"
	"sync"

	"github.com/interlock-mq/interlock/domain/work"
)

const (
	// tailBytes is kept from the end, where a failure usually is. It is sent only when the check is over.
	tailBytes   = work.MaxOutputBytes / 4
	markerBytes = 128
	headBytes   = work.MaxOutputBytes - tailBytes - markerBytes
	chunkBytes  = 256 << 10
)

// output collects what a check prints, within work.MaxOutputBytes, and sends it to the Source.
// Writing never waits for sending, so a slow server does not slow a check.
type output struct {
	source Source
	claim  work.Claim

	mu sync.Mutex
	// head only grows, so a chunk that is being sent stays valid.
	head    []byte
	tail    []byte
	omitted int64

	sending sync.Mutex
	sent    int
	// unconfirmed is resent unchanged until the Source accepts it.
	unconfirmed []byte
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	fits := min(len(data), headBytes-len(o.head))
	o.head = append(o.head, data[:fits]...)
	o.tail = append(o.tail, data[fits:]...)
	if excess := len(o.tail) - tailBytes; excess > 0 {
		o.omitted += int64(excess)
		o.tail = o.tail[excess:]
	}
	return len(data), nil
}

// note adds a line in the runner's own voice.
func (o *output) note(text string) {
	if o.midLine() {
		_, _ = fmt.Fprintln(o)
	}
	_, _ = fmt.Fprintf(o, "interlock: %s\n", text)
}

func (o *output) midLine() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	last := o.head
	if len(o.tail) > 0 {
		last = o.tail
	}
	return len(last) > 0 && !bytes.HasSuffix(last, []byte("\n"))
}

// finish makes the tail ready to send. Nothing may be written afterwards.
func (o *output) finish() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.omitted > 0 {
		o.head = fmt.Appendf(o.head, "\n[interlock: %d bytes of output were left out here]\n", o.omitted)
	}
	o.head = append(o.head, o.tail...)
}

// send returns once the Source has all that is ready.
func (o *output) send(ctx context.Context) error {
	o.sending.Lock()
	defer o.sending.Unlock()
	for {
		if len(o.unconfirmed) == 0 {
			o.unconfirmed = o.chunkAt(o.sent)
		}
		if len(o.unconfirmed) == 0 {
			return nil
		}
		if err := o.source.Write(ctx, o.claim, int64(o.sent), o.unconfirmed); err != nil {
			return err
		}
		o.sent += len(o.unconfirmed)
		o.unconfirmed = nil
	}
}

func (o *output) chunkAt(offset int) []byte {
	o.mu.Lock()
	defer o.mu.Unlock()
	end := min(len(o.head), offset+chunkBytes)
	return o.head[offset:end:end]
}
