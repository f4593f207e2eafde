package telemetry

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/interlock-mq/interlock/domain/queue"
)

// Standing is how a replica stands at one moment.
type Standing struct {
	// Queues are those that it owns, so that each is reported once.
	Queues   []QueueStanding
	Replicas int
	// ProjectionLag is the age of the oldest event that a read model lacks.
	ProjectionLag time.Duration
}

// QueueStanding is how one queue stands.
type QueueStanding struct {
	queue.Key
	Depth  int
	Health queue.Health
}

var (
	depth    = prometheus.NewDesc(prefix+"depth", "The items in line.", queueLabels, nil)
	health   = prometheus.NewDesc(prefix+"health", "1, with the queue's health as a label.", append(queueLabels[:2:2], "health"), nil)
	replicas = prometheus.NewDesc(prefix+"replicas", "The replicas that this one takes to be live.", nil, nil)
	lag      = prometheus.NewDesc(prefix+"projection_lag_seconds", "The age of the oldest event that a read model lacks.", nil, nil)
)

// Describe implements prometheus.Collector.
func (Standing) Describe(to chan<- *prometheus.Desc) {
	for _, description := range []*prometheus.Desc{depth, health, replicas, lag} {
		to <- description
	}
}

// Collect implements prometheus.Collector.
func (standing Standing) Collect(to chan<- prometheus.Metric) {
	for _, q := range standing.Queues {
		to <- prometheus.MustNewConstMetric(depth, prometheus.GaugeValue, float64(q.Depth), q.Tenant, q.Name)
		to <- prometheus.MustNewConstMetric(health, prometheus.GaugeValue, 1, q.Tenant, q.Name, string(q.Health))
	}
	to <- prometheus.MustNewConstMetric(replicas, prometheus.GaugeValue, float64(standing.Replicas))
	to <- prometheus.MustNewConstMetric(lag, prometheus.GaugeValue, standing.ProjectionLag.Seconds())
}
