package eventstore

import (
	"cmp"
	"encoding/json"
	"math"
	"strings"
	"testing"
)

var risingPositions = []Position{Start, {0, 1}, {9, 9}, {10, 2}, {10, 10}, {255, 0}, {256, 0}, {math.MaxUint64, math.MaxUint64}}

func TestPositionsSortAlikeAsValuesAndText(t *testing.T) {
	for i, a := range risingPositions {
		for j, b := range risingPositions {
			if want := cmp.Compare(i, j); a.Compare(b) != want || strings.Compare(a.String(), b.String()) != want {
				t.Errorf("%s and %s do not compare as %d", a, b, want)
			}
		}
	}
}

func TestPositionSurvivesJSON(t *testing.T) {
	if got, want := (Position{Commit: 0x1a, Prepare: 2}).String(), "000000000000001a0000000000000002"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for _, want := range risingPositions {
		text, err := json.Marshal(want)
		if err != nil {
			t.Fatal(err)
		}
		var got Position
		if err := json.Unmarshal(text, &got); err != nil || got != want {
			t.Errorf("%s came back as %s, %v", text, got, err)
		}
	}
}

func TestParsePositionRefusesOtherTextBriefly(t *testing.T) {
	for _, text := range []string{"", "12", strings.Repeat("0", 31), strings.Repeat("g", 32), strings.Repeat("0", 1000)} {
		if _, err := ParsePosition(text); err == nil || len(err.Error()) > 120 {
			t.Errorf("%.40q gave %v, want a short error", text, err)
		}
	}
}
