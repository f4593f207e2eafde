// Package keyed has the persistent collections that states are made of. A change returns a new value and shares
// the rest, so a fold stays pure without copying a long queue. Zero values are empty and ready to use.
package keyed

import (
	"iter"
	"strings"

	"github.com/benbjohnson/immutable"
	"github.com/goccy/go-json"
)

// Map is ordered by key.
type Map[K ~string, V any] struct {
	tree *immutable.SortedMap[K, V]
}

type byText[K ~string] struct{}

func (byText[K]) Compare(a, b K) int { return strings.Compare(string(a), string(b)) }

// Len counts the entries.
func (m Map[K, V]) Len() int {
	if m.tree == nil {
		return 0
	}
	return m.tree.Len()
}

// Get returns the value at key, or the zero value and false.
func (m Map[K, V]) Get(key K) (value V, found bool) {
	if m.tree == nil {
		return value, false
	}
	return m.tree.Get(key)
}

// With returns the map with key set.
func (m Map[K, V]) With(key K, value V) Map[K, V] {
	if m.tree == nil {
		m.tree = immutable.NewSortedMap[K, V](byText[K]{})
	}
	return Map[K, V]{m.tree.Set(key, value)}
}

// Without returns the map with key absent.
func (m Map[K, V]) Without(key K) Map[K, V] {
	if _, found := m.Get(key); !found {
		return m
	}
	if m.tree.Len() == 1 {
		return Map[K, V]{}
	}
	return Map[K, V]{m.tree.Delete(key)}
}

// All yields the entries in key order.
func (m Map[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		if m.tree == nil {
			return
		}
		for entries := m.tree.Iterator(); !entries.Done(); {
			if key, value, _ := entries.Next(); !yield(key, value) {
				return
			}
		}
	}
}

// First returns the entry with the least key.
func (m Map[K, V]) First() (key K, value V, found bool) {
	if m.tree == nil {
		return key, value, false
	}
	return m.tree.Iterator().Next()
}

type pair[K ~string, V any] struct {
	Key   K `json:"k"`
	Value V `json:"v"`
}

// MarshalJSON writes the entries in order.
func (m Map[K, V]) MarshalJSON() ([]byte, error) {
	pairs := make([]pair[K, V], 0, m.Len())
	for key, value := range m.All() {
		pairs = append(pairs, pair[K, V]{key, value})
	}
	return json.Marshal(pairs)
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (m *Map[K, V]) UnmarshalJSON(data []byte) error {
	var pairs []pair[K, V]
	if err := json.Unmarshal(data, &pairs); err != nil {
		return err
	}
	if *m = (Map[K, V]{}); len(pairs) == 0 {
		return nil
	}
	builder := immutable.NewSortedMapBuilder[K, V](byText[K]{})
	for _, entry := range pairs {
		builder.Set(entry.Key, entry.Value)
	}
	m.tree = builder.Map()
	return nil
}
