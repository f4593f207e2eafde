// Package telemetry tells monitoring systems what a server does: metrics for Prometheus, and traces for OpenTelemetry.
package telemetry

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/interlock-mq/interlock/domain/event"
	"github.com/interlock-mq/interlock/domain/queue"
)

const prefix = "merge_queue_"

var queueLabels = []string{"tenant", "queue"}

// Metrics counts what this replica decides, so that sums over all replicas count everything once.
type Metrics struct {
	registry                       *prometheus.Registry
	wait, build, batch             *prometheus.HistogramVec
	stale, submits, unknown, waste *prometheus.CounterVec
}

// NewMetrics has counted nothing yet.
func NewMetrics() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	histogram := func(name, help string, buckets []float64) *prometheus.HistogramVec {
		return promauto.With(registry).NewHistogramVec(prometheus.HistogramOpts{Name: prefix + name, Help: help, Buckets: buckets}, queueLabels)
	}
	counter := func(name, help string, more ...string) *prometheus.CounterVec {
		return promauto.With(registry).NewCounterVec(prometheus.CounterOpts{Name: prefix + name, Help: help}, append(queueLabels[:2:2], more...))
	}
	return &Metrics{
		registry: registry,
		wait:     histogram("wait_seconds", "From an item's joining the line to its landing.", []float64{10, 60, 300, 900, 1800, 3600, 7200, 14400, 43200}),
		build:    histogram("candidate_build_seconds", "What git takes to build a candidate.", []float64{0.03, 0.1, 0.3, 1, 3, 10, 30}),
		batch:    histogram("batch_size", "The changes that one push lands.", []float64{1, 2, 4, 8, 16, 32, 64}),
		stale:    counter("stale_total", "Candidates that went stale."),
		submits:  counter("submit_total", "Submissions that ended, by their final state.", "state"),
		unknown:  counter("submit_unknown_total", "Pushes that had no clear answer."),
		waste:    counter("speculation_waste_total", "Candidates whose run was cut short, or whose result was thrown away."),
	}
}

// Handler serves them, with gauges of how the replica stands at each scrape.
func (m *Metrics) Handler(now func(context.Context) Standing) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		standing, gauges := now(r.Context()), prometheus.NewRegistry()
		gauges.MustRegister(standing)
		for _, q := range standing.Queues {
			m.start(q.Key)
		}
		promhttp.HandlerFor(prometheus.Gatherers{m.registry, gauges}, promhttp.HandlerOpts{}).ServeHTTP(w, r)
	})
}

// start begins a queue's counters at zero, since an alert cannot see the rise of one that was not there.
func (m *Metrics) start(key queue.Key) {
	for _, counter := range []*prometheus.CounterVec{m.stale, m.unknown, m.waste} {
		counter.WithLabelValues(key.Tenant, key.Name)
	}
	for _, state := range []queue.SubmissionState{queue.SubmissionVerified, queue.SubmissionFailed, queue.SubmissionReconciled} {
		m.submits.WithLabelValues(key.Tenant, key.Name, string(state))
	}
}

// Built notes how long git took.
func (m *Metrics) Built(key queue.Key, took time.Duration) {
	m.build.WithLabelValues(key.Tenant, key.Name).Observe(took.Seconds())
}

// Appended counts an event that this replica has stored, given what it changed.
func (m *Metrics) Appended(key queue.Key, e event.Event, touched queue.Touched) {
	labels := []string{key.Tenant, key.Name}
	for _, candidate := range touched.Candidates {
		if candidate.State == queue.CandidateStale {
			m.stale.WithLabelValues(labels...).Inc()
		}
		if candidate.Wasted() {
			m.waste.WithLabelValues(labels...).Inc()
		}
	}
	if submission := touched.Submission; submission != nil && !submission.ResolvedAt.IsZero() {
		m.submits.WithLabelValues(key.Tenant, key.Name, string(submission.State)).Inc()
	}
	switch payload := e.Payload.(type) {
	case queue.SubmissionInterrupted:
		m.unknown.WithLabelValues(labels...).Inc()
	case queue.SubmissionWasVerified:
		m.batch.WithLabelValues(labels...).Observe(float64(len(touched.Submission.Items)))
	case queue.ItemWasCompleted:
		for _, item := range touched.Items {
			if item.ID == payload.Item {
				m.wait.WithLabelValues(labels...).Observe(e.At.Sub(item.QueuedAt).Seconds())
			}
		}
	}
}
