package projections

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/interlock-mq/interlock/domain/queue"
)

// Analytics is what a queue did in a period. The schema defines each figure.
type Analytics struct {
	Totals        *Figures
	BucketSeconds int
	Buckets       []*Figures
	FailureCauses []*FailureCause
	WasteCauses   []*WasteCause
	Checks        []*CheckFigures
}

// Figures cover a period, or one of its buckets. One that is nil has nothing to be taken from.
type Figures struct {
	Since, Until                              time.Time
	Landed, Landings, Ejected, Runs, Bypasses int
	MedianWaitSeconds, P95WaitSeconds         *float64
	LandedPerDay, CISeconds, WastedCISeconds  float64
	LandedPerRun, LandedPerLanding            *float64
	WastedShare, BypassRate                   *float64
}

// FailureCause counts the ejections for one reason.
type FailureCause struct {
	Reason  queue.Reason
	Ejected int
}

// WasteCause counts the runs that were wasted for one reason.
type WasteCause struct {
	Reason    queue.Reason
	Runs      int
	CISeconds float64
}

// CheckFigures count the runs in which one check had a result.
type CheckFigures struct {
	Name                                          string
	Runs, Reruns                                  int
	Deterministic, SuspectedFlaky, Infrastructure int
	CISeconds                                     float64
}

// tally is Figures being counted. Time is summed in whole milliseconds, so that buckets add up to their period.
type tally struct {
	Figures
	waitsMillis            []int64
	ciMillis, wastedMillis int64
}

// counter turns occurrences, oldest first, into Analytics.
type counter struct {
	totals  tally
	bucket  time.Duration
	buckets []tally
	ejected map[queue.Reason]*FailureCause
	wasted  map[queue.Reason]*WasteCause
	checks  map[string]*CheckFigures
	flakes  flakeFinder
}

func newCounter(since, until time.Time, bucket time.Duration) *counter {
	c := &counter{
		totals: tally{Figures: Figures{Since: since, Until: until}}, bucket: bucket, ejected: map[queue.Reason]*FailureCause{},
		wasted: map[queue.Reason]*WasteCause{}, checks: map[string]*CheckFigures{}, flakes: newFlakeFinder(),
	}
	for start := since; start.Before(until); start = start.Add(bucket) {
		c.buckets = append(c.buckets, tally{Figures: Figures{Since: start, Until: start.Add(min(bucket, until.Sub(start)))}})
	}
	return c
}

func entry[K comparable, V any](entries map[K]*V, key K) *V {
	if entries[key] == nil {
		entries[key] = new(V)
	}
	return entries[key]
}

func (c *counter) add(occurred occurrence) {
	at := time.UnixMicro(occurred.AtMicros)
	if at.Before(c.totals.Since) || !at.Before(c.totals.Until) {
		return
	}
	var tookMillis int64
	for _, check := range occurred.Checks {
		tookMillis += check.TookMillis
		c.addCheck(check)
	}
	for _, check := range c.flakes.find(occurred) {
		c.checks[check].Deterministic--
		c.checks[check].SuspectedFlaky++
	}
	c.totals.add(occurred, tookMillis)
	c.buckets[at.Sub(c.totals.Since)/c.bucket].add(occurred, tookMillis)
	if occurred.Ejected != "" {
		cause := entry(c.ejected, occurred.Ejected)
		cause.Reason, cause.Ejected = occurred.Ejected, cause.Ejected+1
	}
	if occurred.Wasted != "" && len(occurred.Checks) > 0 {
		cause := entry(c.wasted, occurred.Wasted)
		cause.Reason, cause.Runs, cause.CISeconds = occurred.Wasted, cause.Runs+1, plusMillis(cause.CISeconds, tookMillis)
	}
}

func (c *counter) addCheck(check checkOccurrence) {
	figures := entry(c.checks, check.Name)
	figures.Name, figures.Reruns, figures.CISeconds = check.Name, figures.Reruns+check.Reruns, plusMillis(figures.CISeconds, check.TookMillis)
	if check.Stopped {
		return
	}
	figures.Runs++
	switch check.Diagnosis {
	case queue.Deterministic:
		figures.Deterministic++
	case queue.SuspectedFlaky:
		figures.SuspectedFlaky++
	case queue.InfrastructureFault:
		figures.Infrastructure++
	}
}

func (t *tally) add(occurred occurrence, tookMillis int64) {
	t.ciMillis, t.waitsMillis = t.ciMillis+tookMillis, append(t.waitsMillis, occurred.WaitsMillis...)
	if len(occurred.Checks) > 0 {
		t.Runs++
	}
	switch {
	case len(occurred.WaitsMillis) > 0:
		t.Landings++
	case occurred.Wasted != "":
		t.wastedMillis += tookMillis
	case occurred.Ejected != "":
		t.Ejected++
	case occurred.Bypassed && !occurred.Unrecorded:
		t.Bypasses++
	}
}

func (t *tally) figures() *Figures {
	f := t.Figures
	f.Landed = len(t.waitsMillis)
	f.MedianWaitSeconds, f.P95WaitSeconds = percentileSeconds(t.waitsMillis, 0.5), percentileSeconds(t.waitsMillis, 0.95)
	f.LandedPerDay = float64(f.Landed) * float64(day) / float64(f.Until.Sub(f.Since))
	f.LandedPerRun, f.LandedPerLanding = ratio(f.Landed, f.Runs), ratio(f.Landed, f.Landings)
	f.CISeconds, f.WastedCISeconds, f.WastedShare = plusMillis(0, t.ciMillis), plusMillis(0, t.wastedMillis), ratio(t.wastedMillis, t.ciMillis)
	f.BypassRate = ratio(f.Bypasses, f.Bypasses+f.Landings)
	return &f
}

func (c *counter) analytics() *Analytics {
	a := &Analytics{Totals: c.totals.figures(), BucketSeconds: int(c.bucket / time.Second)}
	for i := range c.buckets {
		a.Buckets = append(a.Buckets, c.buckets[i].figures())
	}
	a.FailureCauses = slices.SortedFunc(maps.Values(c.ejected), func(a, b *FailureCause) int {
		return cmp.Or(b.Ejected-a.Ejected, cmp.Compare(a.Reason, b.Reason))
	})
	a.WasteCauses = slices.SortedFunc(maps.Values(c.wasted), func(a, b *WasteCause) int {
		return cmp.Or(cmp.Compare(b.CISeconds, a.CISeconds), cmp.Compare(a.Reason, b.Reason))
	})
	a.Checks = slices.SortedFunc(maps.Values(c.checks), func(a, b *CheckFigures) int {
		return cmp.Or(b.SuspectedFlaky-a.SuspectedFlaky, cmp.Compare(a.Name, b.Name))
	})
	return a
}

// plusMillis keeps a sum of seconds to whole milliseconds, so that no rounding error builds up.
func plusMillis(seconds float64, millis int64) float64 {
	return (math.Round(seconds*1000) + float64(millis)) / 1000
}

func ratio[N int | int64](part, whole N) *float64 {
	if whole == 0 {
		return nil
	}
	return new(float64(part) / float64(whole))
}

// percentileSeconds interpolates between the two nearest values. It sorts them in place.
func percentileSeconds(millis []int64, share float64) *float64 {
	if len(millis) == 0 {
		return nil
	}
	slices.Sort(millis)
	place, fraction := math.Modf(share * float64(len(millis)-1))
	below, above := millis[int(place)], millis[min(int(place)+1, len(millis)-1)]
	return new(math.Round(float64(below)+fraction*float64(above-below)) / 1000)
}
