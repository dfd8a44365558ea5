// Package experiment reports on A/B tests. The store splits the players and
// measures them, in the commit that counts their rounds.
package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"foldin/internal/store"
)

// ErrNone means that the namespace has never had an experiment.
var ErrNone = errors.New("no experiment has been started: see foldin experiment start --help")

// DefaultReturnAfter is long enough to tell a new visit from a long one.
const DefaultReturnAfter = 12 * time.Hour

// Options steer a report.
type Options struct {
	Baseline    string        // the arm that the others are compared with; by default the first
	ReturnAfter time.Duration // by default DefaultReturnAfter
}

// Report is the state of an experiment.
type Report struct {
	Name               string    `json:"name"`
	Started            time.Time `json:"started"`
	Stopped            time.Time `json:"stopped,omitzero"`
	Baseline           string    `json:"baseline"`
	ReturnAfterSeconds float64   `json:"return_after_seconds"`
	Arms               []Arm     `json:"arms"`
	Findings           []string  `json:"findings"` // the result in plain words
}

// Arm is what the players of one arm did.
type Arm struct {
	store.Arm
	Players    int     `json:"players"`     // who played during the experiment
	HitRate    Measure `json:"hit_rate"`    // share of first plays that the player's list held
	ReturnRate Measure `json:"return_rate"` // share of players who came back
	Minutes    Measure `json:"minutes"`     // of play, for each player
}

// Measure is one figure of one arm. Estimates are nil while players are too few.
type Measure struct {
	Players     int       `json:"players"` // that it rests on
	Estimate    *Estimate `json:"estimate,omitempty"`
	Difference  *Estimate `json:"difference,omitempty"` // from the baseline
	Significant bool      `json:"significant"`          // the difference's interval leaves out zero
}

// Metric is one of the things that are measured.
type Metric struct {
	Name  string
	Share bool // as against minutes
	Of    func(*Arm) *Measure

	observe func(t store.Trial, end, returnAfter int64) (x, weight float64)
}

// Metrics lists what is measured, in the order of reports.
var Metrics = []Metric{
	{"hit rate", true, func(a *Arm) *Measure { return &a.HitRate }, func(t store.Trial, _, _ int64) (float64, float64) {
		return float64(t.Hits), float64(t.FirstPlays)
	}},
	{"return rate", true, func(a *Arm) *Measure { return &a.ReturnRate }, func(t store.Trial, end, after int64) (float64, float64) {
		switch {
		case t.Last-t.First >= after:
			return 1, 1
		case end-t.First >= after:
			return 0, 1
		}
		return 0, 0 // they have not had the time to
	}},
	{"play time", false, func(a *Arm) *Measure { return &a.Minutes }, func(t store.Trial, _, _ int64) (float64, float64) {
		return float64(t.Millis) / 60_000, 1
	}},
}

// Read reports on the running experiment, or else the last one. It reads every player.
func Read(ctx context.Context, s *store.Store, o Options) (*Report, error) {
	e, err := s.Edition(ctx)
	if err != nil {
		return nil, err
	}
	if e.Experiment == nil {
		return nil, ErrNone
	}
	trials, err := s.Trials(ctx, e.Experiment)
	if err != nil {
		return nil, err
	}
	return summarize(e.Experiment, trials, time.Now(), o)
}

func summarize(x *store.Experiment, trials [][]store.Trial, now time.Time, o Options) (*Report, error) {
	o.Baseline, o.ReturnAfter = cmp.Or(o.Baseline, x.Arms[0].Name), cmp.Or(o.ReturnAfter, DefaultReturnAfter)
	base := slices.IndexFunc(x.Arms, func(a store.Arm) bool { return a.Name == o.Baseline })
	if base < 0 {
		return nil, fmt.Errorf("experiment %q has no arm %q", x.Name, o.Baseline)
	}
	r := &Report{Name: x.Name, Started: time.UnixMilli(x.Started).UTC(), Baseline: o.Baseline, ReturnAfterSeconds: o.ReturnAfter.Seconds()}
	if !x.Running() {
		now = time.UnixMilli(x.Stopped).UTC()
		r.Stopped = now
	}
	for i, arm := range x.Arms {
		r.Arms = append(r.Arms, Arm{Arm: arm, Players: len(trials[i])})
	}
	for _, metric := range Metrics {
		samples := make([]sample, len(r.Arms))
		for i := range samples {
			samples[i].share = metric.Share
			for _, t := range trials[i] {
				samples[i].Add(metric.observe(t, now.UnixMilli(), o.ReturnAfter.Milliseconds()))
			}
		}
		for i := range samples {
			m := metric.Of(&r.Arms[i])
			if m.Players, m.Estimate = samples[i].Players(), samples[i].estimate(); i != base {
				m.Difference = difference(&samples[i], &samples[base], len(Metrics)*(len(r.Arms)-1))
				m.Significant = m.Difference != nil && (m.Difference.Low > 0 || m.Difference.High < 0)
			}
		}
	}
	for i := range r.Arms {
		if i != base {
			r.Findings = append(r.Findings, r.findings(&r.Arms[i])...)
		}
	}
	return r, nil
}
