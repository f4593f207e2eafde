//go:build long

package storm

import (
	"flag"
	"testing"
)

var storms = flag.Int("storms", 1000, "how many storms TestManyStorms runs")

func TestManyStorms(t *testing.T) { weather(t, ordinaryStorms, *storms) }
