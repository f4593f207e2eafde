package eventstore

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"
)

// CheckStream returns an error wrapping ErrInvalid for a name that no stream can have.
func CheckStream(stream string) error {
	switch {
	case !strings.HasPrefix(stream, StreamPrefix) || stream == StreamPrefix:
		return fmt.Errorf("%w: the stream name %.80q must be %q and more", ErrInvalid, stream, StreamPrefix)
	case len(stream) > MaxStreamBytes:
		return fmt.Errorf("%w: the stream name %.80q is over %d bytes", ErrInvalid, stream, MaxStreamBytes)
	case !isPlainText(stream):
		return fmt.Errorf("%w: the stream name %.80q must be UTF-8 without control characters", ErrInvalid, stream)
	}
	return nil
}

// CheckAppend refuses what any one log could not store faithfully, so that a history fits them all.
// Its error wraps ErrInvalid or ErrTooLarge.
func CheckAppend(stream string, expected Revision, events []Event) error {
	if err := CheckStream(stream); err != nil {
		return err
	}
	if expected < NoStream {
		return fmt.Errorf("%w: %s cannot be at revision %d", ErrInvalid, stream, expected)
	}
	if len(events) == 0 {
		return fmt.Errorf("%w: there are no events to append to %s", ErrInvalid, stream)
	}
	for _, event := range events {
		// EventStoreDB keeps "$" types for itself, and its client replaces a zero id on every resend.
		if event.Type == "" || event.Type[0] == '$' || !isPlainText(event.Type) {
			return fmt.Errorf("%w: %.80q cannot be the type of an event", ErrInvalid, event.Type)
		}
		if event.ID == uuid.Nil {
			return fmt.Errorf("%w: a %.80q event has no id", ErrInvalid, event.Type)
		}
	}
	if size := TotalSize(events); size > MaxAppendBytes {
		return fmt.Errorf("%w: %d bytes for %s, where the limit is %d", ErrTooLarge, size, stream, MaxAppendBytes)
	}
	return nil
}

// TotalSize is what events count towards MaxAppendBytes.
func TotalSize(events []Event) (size int) {
	for _, event := range events {
		size += event.Size()
	}
	return size
}

func isPlainText(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}
