package keyed_test

import (
	"encoding/json"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/interlock-mq/interlock/domain/keyed"
)

func throughJSON[T any](t *testing.T, value T) (restored T) {
	t.Helper()
	encoded, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(encoded, &restored); err != nil {
		t.Fatal(err)
	}
	return restored
}

func checkMap(t *testing.T, got keyed.Map[string, int], want map[string]int) {
	t.Helper()
	var keys []string
	for key, value := range got.All() {
		if found, _ := got.Get(key); value != want[key] || found != value {
			t.Fatalf("%s is %d, and Get says %d; want %d", key, value, found, want[key])
		}
		keys = append(keys, key)
	}
	if !slices.Equal(keys, slices.Sorted(maps.Keys(want))) || got.Len() != len(want) {
		t.Fatalf("got %d keys with a length of %d, want %d in order", len(keys), got.Len(), len(want))
	}
	if first, _, found := got.First(); found != (len(keys) > 0) || found && first != keys[0] {
		t.Fatalf("First is %q, %t", first, found)
	}
}

func TestMapAgreesWithAPlainMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var got keyed.Map[string, int]
	want := map[string]int{}
	// Three levels of tree are built, thinned and emptied; the second time, from the front, as a queue is.
	for _, fromTheFront := range []bool{false, true} {
		for step := range 8000 {
			if key := strconv.Itoa(random.IntN(4000)); random.IntN(4) > 0 {
				got, want[key] = got.With(key, step), step
			} else {
				got = got.Without(key)
				delete(want, key)
			}
		}
		full, fullWant, keys := got, maps.Clone(want), slices.Sorted(maps.Keys(want))
		if got = throughJSON(t, got); !fromTheFront {
			random.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
		}
		for i, key := range keys {
			if i%7 == 0 {
				got = got.Without(key).With(key, -1)
			}
			got = got.Without(key)
			delete(want, key)
			if _, found := got.Get(key); found {
				t.Fatalf("%s is still there", key)
			}
			if i%100 == 0 || len(want) < 70 {
				checkMap(t, got, want)
			}
		}
		checkMap(t, throughJSON(t, got), want)
		checkMap(t, full, fullWant)
	}
}

func TestRecentForgetsWhatWasWrittenLongestAgo(t *testing.T) {
	const limit = 50
	random := rand.New(rand.NewPCG(3, 4))
	var got keyed.Recent[string, int]
	var want []string
	for step := range 2000 {
		key := strconv.Itoa(random.IntN(2 * limit))
		want = append(slices.DeleteFunc(want, func(old string) bool { return old == key }), key)
		want = want[max(len(want)-limit, 0):]
		if got = got.With(key, step, limit); step%99 == 0 {
			got = throughJSON(t, got)
		}
		for number := range 2 * limit {
			if _, found := got.Get(strconv.Itoa(number)); found != slices.Contains(want, strconv.Itoa(number)) {
				t.Fatalf("step %d: Get(%d) says %t of %v", step, number, found, want)
			}
		}
		var keys []string
		for key := range got.All() {
			keys = append(keys, key)
		}
		if value, _ := got.Get(key); value != step || !slices.Equal(keys, want) {
			t.Fatalf("step %d: got %d and %v, want %v", step, value, keys, want)
		}
	}
}

func TestOrdinalsSortAsNumbers(t *testing.T) {
	numbers := []int64{0, 9, 10, 15, 16, 255, 256, math.MaxInt64}
	for i, n := range numbers[1:] {
		if keyed.Ordinal(numbers[i]) >= keyed.Ordinal(n) {
			t.Errorf("%d does not sort before %d", numbers[i], n)
		}
	}
}
