package web

import (
	"context"
	"net/http"
	"time"

	"foldin/internal/namespace"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

type metrics struct {
	registry *prometheus.Registry
	requests *prometheus.HistogramVec
}

func newMetrics(ready func(context.Context) error) *metrics {
	m := &metrics{registry: prometheus.NewRegistry()}
	m.requests = prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "foldin_http_request_seconds", Help: "Time to answer API calls.",
		Buckets: []float64{0.0005, 0.001, 0.0025, 0.005, 0.025, 0.1, 1, 10},
	}, []string{"route", "code"})
	m.registry.MustRegister(m.requests, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "foldin_ready", Help: "1 if /readyz succeeds."}, func() float64 {
		if ready(context.Background()) != nil {
			return 0
		}
		return 1
	}))
	return m
}

func (m *metrics) attach(p Parts) {
	m.registry.MustRegister(modelCollector{p.Namespace})
	if p.Follower != nil {
		m.registry.MustRegister(p.Follower)
	}
	if p.Consumer != nil {
		m.registry.MustRegister(p.Consumer)
	}
}

func (m *metrics) handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 8})
}

// A modelCollector describes the edition last loaded, so a scrape never waits for Redis.
type modelCollector struct{ namespace *namespace.Namespace }

var (
	modelDesc   = prometheus.NewDesc("foldin_model_info", "1 for the model being served.", []string{"version", "kind"}, nil)
	ageDesc     = prometheus.NewDesc("foldin_model_age_seconds", "Time since the served model was trained. Absent before the first one.", nil, nil)
	damagedDesc = prometheus.NewDesc("foldin_models_damaged", "Models that should be served and cannot be read.", nil, nil)
)

func (modelCollector) Describe(out chan<- *prometheus.Desc) {
	out <- modelDesc
	out <- ageDesc
	out <- damagedDesc
}

func (c modelCollector) Collect(out chan<- prometheus.Metric) {
	e := c.namespace.Serving()
	if e == nil {
		return
	}
	out <- prometheus.MustNewConstMetric(modelDesc, prometheus.GaugeValue, 1, e.Label(), e.Served().Kind)
	out <- prometheus.MustNewConstMetric(damagedDesc, prometheus.GaugeValue, float64(len(e.Damage)))
	if e.Trained != nil {
		out <- prometheus.MustNewConstMetric(ageDesc, prometheus.GaugeValue, time.Since(e.Trained.Info.TrainedAt).Seconds())
	}
}
