package graph

import (
	"time"

	"github.com/interlock-mq/interlock/domain/queue"
	"github.com/interlock-mq/interlock/graph/model"
)

// optional turns the domain's zero values into the API's nulls.
func optional[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

func optionalText[T ~string](value T) *string { return optional(string(value)) }

func optionalTime(at time.Time) *time.Time {
	if at.IsZero() {
		return nil
	}
	return &at
}

func valueOf[T any](given *T) (value T) {
	if given != nil {
		value = *given
	}
	return value
}

func mapped[From, To any](values []From, convert func(From) To) []To {
	converted := make([]To, len(values))
	for i, value := range values {
		converted[i] = convert(value)
	}
	return converted
}

func noteModel(note *queue.Note) *model.Note {
	if note == nil {
		return nil
	}
	return &model.Note{Actor: note.Actor, Reason: note.Text, At: note.At}
}
