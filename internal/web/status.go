package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"foldin/internal/experiment"
	"foldin/internal/recommend"
	"foldin/internal/status"
	"foldin/internal/stream"
)

// liveStatus is the namespace's status, and what only this process knows.
type liveStatus struct {
	status.Report
	At      time.Time `json:"at"`
	Latency *latency  `json:"latency,omitempty"` // nil when not consuming, or with no recent events
	Demo    bool      `json:"demo"`

	Edition       int64 `json:"edition"`        // differs once the catalogue, the rules or a model may have changed
	RecordsHidden bool  `json:"records_hidden"` // the caller may not read the rejects' records
}

// latency bounds the time from event to list, over this consumer's recent events.
type latency struct {
	P50 int64 `json:"p50_ms"`
	P99 int64 `json:"p99_ms"`
}

type latencySample struct {
	stream.Latencies
	at time.Time
}

const latencyWindow = 10 * time.Second

func (a *api) status(ctx context.Context, r *http.Request) (any, error) {
	if err := parseParams(r).done(); err != nil {
		return nil, err
	}
	live, err := a.statuses.get(ctx, "")
	if err != nil {
		return nil, err
	}
	own := *live
	if own.AddVerdict(a.ready(ctx)); !a.guard.reader.IsSet() || a.guard.holds(r) == change {
		return &own, nil
	}
	// A rejected record has all the producer's fields, which are not for every lobby.
	own.Rejects, own.RecordsHidden = slices.Clone(live.Rejects), true
	for i := range own.Rejects {
		own.Rejects[i].Record = ""
	}
	return &own, nil
}

func (a *api) readStatus(ctx context.Context) (live *liveStatus, err error) {
	live = &liveStatus{At: time.Now().UTC(), Demo: a.Play != nil}
	if a.Consumer != nil {
		live.Latency = a.recentLatency()
	}
	if live.Report, err = status.Read(ctx, a.Namespace, a.Kafka); err == nil {
		live.Edition = a.Namespace.Serving().Number
	}
	return live, err
}

// recentLatency covers the time since the last reading that is latencyWindow
// old, or since the first one. The first covers everything so far.
func (a *api) recentLatency() *latency {
	now := latencySample{a.Consumer.Latencies(), time.Now()}
	for len(a.latencies) > 1 && now.at.Sub(a.latencies[1].at) >= latencyWindow {
		a.latencies = a.latencies[1:]
	}
	recent := now.Latencies
	if len(a.latencies) > 0 {
		recent = now.Since(a.latencies[0].Latencies)
	}
	if a.latencies = append(a.latencies, now); recent.Quantile(1) == 0 {
		return nil
	}
	return &latency{recent.Quantile(0.5), recent.Quantile(0.99)}
}

func (a *api) experiment(ctx context.Context, r *http.Request) (any, error) {
	p := parseParams(r)
	baseline := p.id("baseline", false)
	s, err := a.look(ctx, p, recommend.Nobody)
	if err != nil {
		return nil, err
	}
	var report *experiment.Report
	if err = experiment.ErrNone; s.Experiment != nil {
		report, err = a.experiments.get(ctx, fmt.Sprint(s.Experiment.Started, s.Experiment.Stopped))
	}
	if errors.Is(err, experiment.ErrNone) {
		return nil, fail(http.StatusNotFound, "no_experiment", "%v", err)
	} else if err != nil {
		return nil, err
	}
	return report.Against(baseline)
}
