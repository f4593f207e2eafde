package planner

import "math/bits"

// worlds is a set of sampled worlds, one bit each. A world is one guess at which changes are bad and which runs will
// flake, so the share of worlds in a set is its chance.
type worlds struct{ a, b, c, d uint64 }

const worldCount = 256

var everyWorld = worlds{}.complement()

func (w worlds) complement() worlds   { return worlds{^w.a, ^w.b, ^w.c, ^w.d} }
func (w worlds) and(v worlds) worlds  { return worlds{w.a & v.a, w.b & v.b, w.c & v.c, w.d & v.d} }
func (w worlds) or(v worlds) worlds   { return worlds{w.a | v.a, w.b | v.b, w.c | v.c, w.d | v.d} }
func (w worlds) less(v worlds) worlds { return worlds{w.a &^ v.a, w.b &^ v.b, w.c &^ v.c, w.d &^ v.d} }
func (w worlds) isEmpty() bool        { return w.a|w.b|w.c|w.d == 0 }
func (w worlds) chance() float64      { return float64(w.count()) / worldCount }

func (w worlds) count() int {
	return bits.OnesCount64(w.a) + bits.OnesCount64(w.b) + bits.OnesCount64(w.c) + bits.OnesCount64(w.d)
}

// dice is a SplitMix64 generator. Each change and run seeds its own, so that one question's worlds are the next one's.
type dice uint64

func (d *dice) roll() uint64 {
	*d += 0x9e3779b97f4a7c15
	z := uint64(*d)
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// pick chooses a share of the worlds, exact but for rounding, which is far less noisy than a toss for each.
func (d *dice) pick(from worlds, share float64) worlds {
	if share > 0.5 {
		return from.less(d.pick(from, 1-share))
	}
	wanted := int(share*float64(from.count()) + float64(d.roll()>>11)/(1<<53))
	left := [4]uint64{from.a, from.b, from.c, from.d}
	for wanted > 0 {
		for roll, i := d.roll(), 0; i < 8 && wanted > 0; roll, i = roll>>8, i+1 {
			word, bit := &left[roll>>6&3], roll&63
			wanted -= int(*word >> bit & 1)
			*word &^= 1 << bit
		}
	}
	return from.less(worlds{left[0], left[1], left[2], left[3]})
}
