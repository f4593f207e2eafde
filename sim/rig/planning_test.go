package rig_test

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/interlock-mq/interlock/domain/work"
	"github.com/interlock-mq/interlock/sim/rig"
)

// busyQueue has so many items waiting, seven runs under way, one that has failed, and a free slot.
func busyQueue(b *testing.B, mode string, waiting int) (*rig.Rig, []work.Job) {
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	r, err := rig.New("slots: 8\nmode: "+mode, time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC))
	must(err)
	for i := range waiting {
		must(r.Enqueue(strconv.Itoa(i)))
	}
	jobs, err := r.React()
	must(err)
	r.Now = r.Now.Add(10 * time.Minute)
	must(r.Finish(jobs[len(jobs)-1], work.Failed))
	return r, jobs
}

// BenchmarkPlanning is the work that a result causes: the decision with its review, and the next plan.
func BenchmarkPlanning(b *testing.B) {
	for _, mode := range []string{"adaptive", "batch", "speculative"} {
		for _, waiting := range []int{1000, 10_000} {
			b.Run(fmt.Sprintf("%s/%d", mode, waiting), func(b *testing.B) {
				r, jobs := busyQueue(b, mode, waiting)
				before := r.State
				for b.Loop() {
					r.State = before
					if err := r.Finish(jobs[0], work.Passed); err != nil {
						b.Fatal(err)
					}
					if _, planned := r.State.NextBuild(); !planned {
						b.Fatal("nothing was planned")
					}
				}
			})
		}
	}
}
