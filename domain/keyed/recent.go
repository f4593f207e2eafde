package keyed

import (
	"iter"
	"strconv"
	"strings"

	"github.com/goccy/go-json"
)

// Ordinal is a key that sorts as its number does.
func Ordinal(n int64) string {
	const width = 16
	digits := strconv.FormatInt(n, 16)
	return strings.Repeat("0", width-len(digits)) + digits
}

// Recent remembers the entries that were written last, and forgets the rest.
type Recent[K ~string, V any] struct {
	// restored were read from JSON, oldest first, and are older than all in entries. They stay as they came, since
	// building trees of them would be most of the cost of loading a snapshot. Those before forgotten are gone, and
	// one whose key is in entries is out of date.
	restored  []pair[K, V]
	places    map[K]int
	forgotten int

	entries Map[K, aged[V]]
	byAge   Map[string, K]
	writes  int64
	length  int
}

type aged[V any] struct {
	age   string
	value V
}

// Get returns the value at key, unless it was forgotten.
func (r Recent[K, V]) Get(key K) (value V, found bool) {
	if entry, found := r.entries.Get(key); found {
		return entry.value, true
	}
	if place, found := r.places[key]; found && place >= r.forgotten {
		return r.restored[place].Value, true
	}
	return value, false
}

// All yields the entries, oldest first.
func (r Recent[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		for _, entry := range r.restored[r.forgotten:] {
			if _, rewritten := r.entries.Get(entry.Key); !rewritten && !yield(entry.Key, entry.Value) {
				return
			}
		}
		for _, key := range r.byAge.All() {
			if value, _ := r.Get(key); !yield(key, value) {
				return
			}
		}
	}
}

// With returns the memory with key as its newest entry, and at most limit entries.
func (r Recent[K, V]) With(key K, value V, limit int) Recent[K, V] {
	if old, found := r.entries.Get(key); found {
		r.byAge = r.byAge.Without(old.age)
	} else if place, found := r.places[key]; !found || place < r.forgotten {
		r.length++
	}
	r.writes++
	age := Ordinal(r.writes)
	r.entries, r.byAge = r.entries.With(key, aged[V]{age, value}), r.byAge.With(age, key)
	for ; r.length > limit && r.forgotten < len(r.restored); r.forgotten++ {
		if _, rewritten := r.entries.Get(r.restored[r.forgotten].Key); !rewritten {
			r.length--
		}
	}
	for ; r.length > limit; r.length-- {
		age, oldest, _ := r.byAge.First()
		r.entries, r.byAge = r.entries.Without(oldest), r.byAge.Without(age)
	}
	return r
}

// MarshalJSON writes the entries, oldest first.
func (r Recent[K, V]) MarshalJSON() ([]byte, error) {
	pairs := make([]pair[K, V], 0, r.length)
	for key, value := range r.All() {
		pairs = append(pairs, pair[K, V]{key, value})
	}
	return json.Marshal(pairs)
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (r *Recent[K, V]) UnmarshalJSON(data []byte) error {
	var pairs []pair[K, V]
	if err := json.Unmarshal(data, &pairs); err != nil {
		return err
	}
	if *r = (Recent[K, V]{}); len(pairs) == 0 {
		return nil
	}
	r.restored, r.places, r.length = pairs, make(map[K]int, len(pairs)), len(pairs)
	for place, entry := range pairs {
		r.places[entry.Key] = place
	}
	return nil
}
