// Package experiment reports on A/B tests. The edition splits the players, and
// each is measured in the commit that counts their rounds.
package experiment

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"foldin/internal/edition"
	"foldin/internal/invalid"
	"foldin/internal/namespace"
	"foldin/internal/player"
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

	samples [][]sample // by metric, and then by arm
}

// Arm is what the players of one arm did.
type Arm struct {
	edition.Arm
	Players    int     `json:"players"`        // who played during the experiment
	HitRate    Measure `json:"hit_rate"`       // share of first plays that the player's list held
	ReturnRate Measure `json:"return_rate"`    // share of players who came back
	Minutes    Measure `json:"minutes"`        // of play, for each player
	Rows       []Row   `json:"rows,omitempty"` // if lobbies send impressions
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

	observe func(t player.ExperimentPlay, end, returnAfter int64) (x, weight float64)
}

// Metrics lists what is measured, in the order of reports.
var Metrics = []Metric{
	{"hit rate", true, func(a *Arm) *Measure { return &a.HitRate }, func(t player.ExperimentPlay, _, _ int64) (float64, float64) {
		return float64(t.Hits), float64(t.FirstPlays)
	}},
	{"return rate", true, func(a *Arm) *Measure { return &a.ReturnRate }, func(t player.ExperimentPlay, end, after int64) (float64, float64) {
		switch {
		case t.Last-t.First >= after:
			return 1, 1
		case end-t.First >= after:
			return 0, 1
		}
		return 0, 0 // they have not had the time to
	}},
	{"play time", false, func(a *Arm) *Measure { return &a.Minutes }, func(t player.ExperimentPlay, _, _ int64) (float64, float64) {
		return float64(t.Millis) / 60_000, 1
	}},
}

// Read reports on the running experiment, or else the last one. It reads every player.
func Read(ctx context.Context, s *namespace.Namespace, o Options) (*Report, error) {
	e, err := s.Edition(ctx)
	if err != nil {
		return nil, err
	}
	if e.Experiment == nil {
		return nil, ErrNone
	}
	byArm, rows, err := readPlay(ctx, s, e.Experiment)
	if err != nil {
		return nil, err
	}
	r, err := summarize(e.Experiment, byArm, time.Now(), o)
	for i := 0; err == nil && i < len(rows); i++ {
		r.Arms[i].Rows = rows[i].rows()
	}
	return r, err
}

// readPlay returns, by arm, what each player who played during x did, and what all were shown.
func readPlay(ctx context.Context, n *namespace.Namespace, x *edition.Experiment) ([][]player.ExperimentPlay, []rowCounts, error) {
	players, err := n.Players(ctx)
	if err != nil {
		return nil, nil, err
	}
	byArm, rows := make([][]player.ExperimentPlay, len(x.Arms)), make([]rowCounts, len(x.Arms))
	for i := range rows {
		rows[i] = rowCounts{}
	}
	var r player.Record
	_, err = n.Scan(ctx, players, &r, nil, func(id string) error {
		if r.Experiment.Started == x.Started && r.Experiment.First != 0 {
			arm := x.ArmOf(id)
			byArm[arm] = append(byArm[arm], r.Experiment)
		}
		if shown := r.Impressions.RowsIn(x.Started); len(shown) > 0 {
			rows[x.ArmOf(id)].add(shown)
		}
		return nil
	})
	return byArm, rows, err
}

func summarize(x *edition.Experiment, byArm [][]player.ExperimentPlay, now time.Time, o Options) (*Report, error) {
	o.ReturnAfter = cmp.Or(o.ReturnAfter, DefaultReturnAfter)
	r := &Report{Name: x.Name, Started: time.UnixMilli(x.Started).UTC(), ReturnAfterSeconds: o.ReturnAfter.Seconds()}
	if !x.Running() {
		now = time.UnixMilli(x.Stopped).UTC()
		r.Stopped = now
	}
	for i, arm := range x.Arms {
		r.Arms = append(r.Arms, Arm{Arm: arm, Players: len(byArm[i])})
	}
	for _, metric := range Metrics {
		samples := make([]sample, len(r.Arms))
		for i := range samples {
			samples[i].share = metric.Share
			for _, t := range byArm[i] {
				samples[i].Add(metric.observe(t, now.UnixMilli(), o.ReturnAfter.Milliseconds()))
			}
		}
		r.samples = append(r.samples, samples)
	}
	return r.Against(o.Baseline)
}

// Against returns the same report with another baseline; "" is the first arm. Any two arms can
// be compared so, which is why each interval allows for every pair of arms.
func (r Report) Against(baseline string) (*Report, error) {
	r.Baseline, r.Arms, r.Findings = cmp.Or(baseline, r.Arms[0].Name), slices.Clone(r.Arms), nil
	base := slices.IndexFunc(r.Arms, func(a Arm) bool { return a.Name == r.Baseline })
	if base < 0 {
		return nil, invalid.Errorf("experiment %q has no arm %q", r.Name, baseline)
	}
	comparisons := len(Metrics) * len(r.Arms) * (len(r.Arms) - 1) / 2
	for i := range r.Arms {
		for m, samples := range r.samples {
			measure := Measure{Players: samples[i].Players(), Estimate: samples[i].estimate()}
			if i != base {
				d := difference(&samples[i], &samples[base], comparisons)
				measure.Difference, measure.Significant = d, d != nil && (d.Low > 0 || d.High < 0)
			}
			*Metrics[m].Of(&r.Arms[i]) = measure
		}
		if i != base {
			r.Findings = append(r.Findings, r.findings(&r.Arms[i])...)
		}
	}
	return &r, nil
}
