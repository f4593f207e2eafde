package storage_test

import (
	"math"
	"testing"

	"github.com/interlock-mq/interlock/domain/fault"
	"github.com/interlock-mq/interlock/domain/work"
	"github.com/interlock-mq/interlock/internal/pgtest"
	"github.com/interlock-mq/interlock/storage"
)

var claim = work.Claim{Tenant: "default", Queue: "main", Lease: "lease"}

func wantOutput(t *testing.T, output *storage.Output, claim work.Claim, offset int64, want string) {
	t.Helper()
	got, err := output.Read(t.Context(), claim, offset)
	must(t, err)
	if string(got) != want {
		t.Errorf("%v from %d: got %q, want %q", claim, offset, got, want)
	}
}

func TestOutputJoinsWrites(t *testing.T) {
	type write struct {
		offset int64
		data   string
	}
	cases := []struct {
		name   string
		writes []write
		from   int64
		want   string
	}{
		{"in order", []write{{0, "ab"}, {2, ""}, {2, "cd"}}, 0, "abcd"},
		{"binary", []write{{0, "\x00\xff"}}, 0, "\x00\xff"},
		{"repeated", []write{{0, "ab"}, {2, "cd"}, {0, "ab"}}, 0, "abcd"},
		{"repeated with more", []write{{0, "ab"}, {0, "XXcd"}, {0, "a"}}, 0, "abcd"},
		{"overlapping", []write{{0, "abc"}, {1, "b"}, {2, "cd"}}, 0, "abcd"},
		{"up to a gap", []write{{0, "ab"}, {3, "d"}}, 0, "ab"},
		{"gap filled", []write{{0, "ab"}, {3, "d"}, {2, "c"}}, 0, "abcd"},
		{"from within a chunk", []write{{0, "ab"}, {2, "cd"}, {4, "ef"}}, 3, "def"},
		{"from the end", []write{{0, "ab"}}, 2, ""},
	}
	output := storage.NewOutput(pgtest.Pool(t))
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			run := work.Claim{Tenant: "default", Queue: "main", Lease: c.name}
			for _, w := range c.writes {
				must(t, output.Write(t.Context(), run, w.offset, []byte(w.data)))
			}
			wantOutput(t, output, run, c.from, c.want)
		})
	}
}

func TestOutputBelongsToOneTenantAndQueue(t *testing.T) {
	output := storage.NewOutput(pgtest.Pool(t))
	must(t, output.Write(t.Context(), claim, 0, []byte("private")))
	wantOutput(t, output, work.Claim{Tenant: "other", Queue: claim.Queue, Lease: claim.Lease}, 0, "")
	wantOutput(t, output, work.Claim{Tenant: claim.Tenant, Queue: "other", Lease: claim.Lease}, 0, "")
}

func TestOutputIsBounded(t *testing.T) {
	output := storage.NewOutput(pgtest.Pool(t))
	const last = work.MaxOutputBytes - 1
	wantFault(t, output.Write(t.Context(), claim, last, []byte("ab")), fault.ResourceExhausted, "limited")
	wantFault(t, output.Write(t.Context(), claim, math.MaxInt64, []byte("a")), fault.ResourceExhausted, "limited")
	wantFault(t, output.Write(t.Context(), claim, -1, []byte("a")), fault.InvalidArgument, "-1")
	must(t, output.Write(t.Context(), claim, last, []byte("z")))
	wantOutput(t, output, claim, last, "z")
}
