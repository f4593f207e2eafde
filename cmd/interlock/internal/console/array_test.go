package console

import (
	"slices"
	"strings"
	"testing"
)

func TestArrayDoesNotDependOnHowLinesArrive(t *testing.T) {
	const lines = "{\"a\":1}\n{\"b\":2}\n3\n"
	for size := 1; size <= len(lines); size++ {
		var out strings.Builder
		array := &Array{Out: &out}
		for piece := range slices.Chunk([]byte(lines), size) {
			if n, err := array.Write(piece); n != len(piece) || err != nil {
				t.Fatalf("wrote %d of %d bytes: %v", n, len(piece), err)
			}
		}
		if err := array.Close(); err != nil || out.String() != "[\n{\"a\":1},\n{\"b\":2},\n3\n]\n" {
			t.Errorf("in pieces of %d: %q, %v", size, out.String(), err)
		}
	}
}
