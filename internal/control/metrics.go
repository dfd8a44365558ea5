package control

import (
	"github.com/prometheus/client_golang/prometheus"

	"foldin/internal/decision"
)

// These count from the topic's start, so every consumer gives the same numbers, also after a restart.
var (
	suppressionsDesc = prometheus.NewDesc("foldin_suppressions_total", "Suppressions in the control topic.", nil, nil)
	decisionsDesc    = prometheus.NewDesc("foldin_decisions_total", "Decisions in the control topic.", []string{"action"}, nil)
	refusedDesc      = prometheus.NewDesc("foldin_control_refused_total", "Records of the control topic that could not be read.", nil, nil)
	ambiguousDesc    = prometheus.NewDesc("foldin_ambiguous_restores_total", "Restores that this consumer refused, as they named none of several reasons.", nil, nil)
)

// Describe is half of prometheus.Collector.
func (*Follower) Describe(out chan<- *prometheus.Desc) {
	out <- suppressionsDesc
	out <- decisionsDesc
	out <- refusedDesc
	out <- ambiguousDesc
}

// Collect is the other half.
func (f *Follower) Collect(out chan<- prometheus.Metric) {
	h := f.known.Load()
	if h == nil {
		return
	}
	count := func(desc *prometheus.Desc, n int64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.CounterValue, float64(n), labels...)
	}
	count(suppressionsDesc, h.counts[decision.Suppress])
	count(refusedDesc, h.refused)
	count(ambiguousDesc, f.ambiguous.Load())
	for _, action := range decision.Actions {
		count(decisionsDesc, h.counts[action], action)
	}
}
