package keyed

import (
	"encoding/json"
	"iter"
	"strconv"
	"strings"
)

// Ordinal is a key that sorts as its number does.
func Ordinal(n int64) string {
	const width = 16
	digits := strconv.FormatInt(n, 16)
	return strings.Repeat("0", width-len(digits)) + digits
}

// Recent remembers the entries that were written last, and forgets the rest.
type Recent[K ~string, V any] struct {
	entries Map[K, aged[V]]
	byAge   Map[string, K]
	writes  int64
}

type aged[V any] struct {
	age   string
	value V
}

// Get returns the value at key, unless it was forgotten.
func (r Recent[K, V]) Get(key K) (V, bool) {
	entry, found := r.entries.Get(key)
	return entry.value, found
}

// All yields the entries, oldest first.
func (r Recent[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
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
	}
	r.writes++
	age := Ordinal(r.writes)
	r.entries, r.byAge = r.entries.With(key, aged[V]{age, value}), r.byAge.With(age, key)
	for r.entries.Len() > limit {
		age, oldest, _ := r.byAge.First()
		r.entries, r.byAge = r.entries.Without(oldest), r.byAge.Without(age)
	}
	return r
}

// MarshalJSON writes the entries, oldest first.
func (r Recent[K, V]) MarshalJSON() ([]byte, error) {
	pairs := make([]pair[K, V], 0, r.entries.Len())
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
	entries, byAge := make([]pair[K, aged[V]], len(pairs)), make([]pair[string, K], len(pairs))
	for i, entry := range pairs {
		age := Ordinal(int64(i + 1))
		entries[i], byAge[i] = pair[K, aged[V]]{entry.Key, aged[V]{age, entry.Value}}, pair[string, K]{age, entry.Key}
	}
	*r = Recent[K, V]{entries: mapOf(entries), byAge: mapOf(byAge), writes: int64(len(pairs))}
	return nil
}
