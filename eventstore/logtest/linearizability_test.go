package logtest

import (
	"testing"

	"github.com/anishathalye/porcupine"
	"github.com/google/uuid"

	"github.com/interlock-mq/interlock/eventstore"
)

func TestHistoryCheckTellsRightFromWrong(t *testing.T) {
	a, b := []uuid.UUID{{1}}, []uuid.UUID{{2}}
	first := call{ids: a, expected: eventstore.NoStream, began: 2, end: 3}
	for name, test := range map[string]struct {
		second call
		want   porcupine.CheckResult
	}{
		"an overlapping read misses the append": {call{isRead: true, began: 1, end: 4}, porcupine.Ok},
		"a later read misses the append":        {call{isRead: true, began: 4, end: 5}, porcupine.Illegal},
		"a resend succeeds":                     {call{ids: a, expected: -1, began: 4, end: 5}, porcupine.Ok},
		"a resend conflicts":                    {call{ids: a, expected: -1, conflicted: true, began: 4, end: 5}, porcupine.Illegal},
		"a rival conflicts":                     {call{ids: b, expected: -1, conflicted: true, began: 1, end: 4}, porcupine.Ok},
		"a rival wins too":                      {call{ids: b, expected: -1, began: 1, end: 4}, porcupine.Illegal},
		"the right revision conflicts":          {call{ids: b, expected: 0, conflicted: true, began: 4, end: 5}, porcupine.Illegal},
	} {
		if got := checkHistory([]call{first, test.second}); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}
