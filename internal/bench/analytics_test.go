package bench

import (
	"testing"

	"github.com/interlock-mq/interlock/projections"
)

// benchmarkAnalytics times the queries over the end of the history.
func (s *site) benchmarkAnalytics(b *testing.B) {
	s.whileFollowing(b, func(reader projections.Reader) {
		view := projections.View{Key: s.history.Key}
		for name, days := range map[string]int{"Week": 7, "Year": 366} {
			b.Run(name, func(b *testing.B) {
				for b.Loop() {
					analytics, err := reader.Analytics(b.Context(), view, projections.Period{Since: new(s.history.Now.AddDate(0, 0, -days)), Until: &s.history.Now})
					must(b, err)
					b.ReportMetric(float64(analytics.Totals.Runs), "runs")
				}
			})
		}
		b.Run("RecentMedianWait", func(b *testing.B) {
			for b.Loop() {
				_, err := reader.RecentMedianWait(b.Context(), view)
				must(b, err)
			}
		})
	})
}
