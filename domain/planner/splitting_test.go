package planner

import (
	"slices"
	"testing"
)

// FuzzBatchSplitting has a bit of bad for each change. However a failed batch is taken apart, exactly the bad ones go.
func FuzzBatchSplitting(f *testing.F) {
	for recovery := range uint8(3) {
		f.Add(uint8(16), uint64(0b0100_0000_0010_0000), uint8(8), uint8(2), uint8(8), recovery)
		f.Add(uint8(9), uint64(1<<9-1), uint8(9), uint8(1), uint8(1), recovery)
		f.Add(uint8(63), uint64(1<<62|1), uint8(40), uint8(4), uint8(0), recovery)
	}
	f.Fuzz(func(t *testing.T, count uint8, bad uint64, size, slots, splitRuns, recovery uint8) {
		rules := Rules{
			Mode: Batched, Slots: 1 + int(slots%8), Depth: 1 + int(slots%8), BatchSize: 1 + int(size%64), SplitRuns: int(splitRuns % 32),
			Recovery: []Recovery{Split, OneByOne, RemoveKnownBad}[recovery%3],
		}
		r := rehearse(t, rules, bad).queueUp(1 + int(count%64))
		var good, broken []ID
		for i, change := range r.Line {
			if r.bad[change.ID] = bad>>i&1 == 1; r.bad[change.ID] {
				broken = append(broken, change.ID)
			} else {
				good = append(good, change.ID)
			}
		}
		r.play()
		if !slices.Equal(r.landed, good) || !slices.Equal(slices.Sorted(slices.Values(r.ejected)), broken) {
			t.Fatalf("under %+v, landed %v and ejected %v; want %v and %v", rules, r.landed, r.ejected, good, broken)
		}
	})
}
