package study

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"foldin/internal/eval"
	"foldin/internal/model"
)

// MaxTrials is the most settings that one search tries.
const MaxTrials = 10_000

// Grid is the values to try for each setting. An empty one is filled with
// multiples of the starting value.
type Grid struct {
	Factors        []int
	Regularization []float64
	Iterations     []int
	Alpha          []float64
	LearningRate   []float64
}

// axis is one setting and its values, in rising order.
type axis struct {
	name   string
	values []float64
	get    func(model.Settings) float64
	set    func(*model.Settings, float64)
}

func newAxis[T int | float64](name string, field func(*model.Settings) *T, given []T, base model.Settings, multiples ...float64) axis {
	a := axis{
		name: name,
		get:  func(s model.Settings) float64 { return float64(*field(&s)) },
		set:  func(s *model.Settings, v float64) { *field(s) = T(v) },
	}
	for _, v := range given {
		a.values = append(a.values, float64(v))
	}
	if len(given) == 0 {
		for _, multiple := range multiples {
			s := base
			if multiple != 1 {
				a.set(&s, model.Rounded(a.get(base)*multiple))
			}
			if s.Check() == nil {
				a.values = append(a.values, a.get(s))
			}
		}
	}
	slices.Sort(a.values)
	a.values = slices.Compact(a.values)
	return a
}

// axes returns the settings that matter to base's kind of model.
func (g Grid) axes(base model.Settings) ([]axis, error) {
	axes := []axis{
		newAxis("factors", func(s *model.Settings) *int { return &s.Factors }, g.Factors, base, 0.5, 1, 2),
		newAxis("regularization", func(s *model.Settings) *float64 { return &s.Regularization }, g.Regularization, base, 0.1, 0.3, 1, 3),
		newAxis("iterations", func(s *model.Settings) *int { return &s.Iterations }, g.Iterations, base, 0.4, 1),
	}
	switch {
	case base.Kind == model.KindALS && len(g.LearningRate) > 0:
		return nil, errors.New("ALS has no learning rate: add --model bpr")
	case base.Kind == model.KindALS:
		return append(axes, newAxis("alpha", func(s *model.Settings) *float64 { return &s.Alpha }, g.Alpha, base, 0.1, 0.3, 1, 3)), nil
	case len(g.Alpha) > 0:
		return nil, errors.New("BPR has no alpha, because it takes no notice of time")
	default:
		return append(axes, newAxis("learning rate", func(s *model.Settings) *float64 { return &s.LearningRate }, g.LearningRate, base, 0.5, 1, 2)), nil
	}
}

// Trial is one setting's result.
type Trial struct {
	Settings model.Settings
	Score    Score
	Err      error // why it could not be fitted
}

// Search is settings of one kind of model to try, and then how they did.
type Search struct {
	Metric eval.Metric
	Trials []Trial

	axes []axis
}

// Search returns every combination of g's values, with the rest from base.
func (g Grid) Search(base model.Settings, metric eval.Metric) (*Search, error) {
	axes, err := g.axes(base)
	if err != nil {
		return nil, err
	}
	trials := []Trial{{Settings: base}}
	for _, a := range axes {
		if len(trials)*len(a.values) > MaxTrials {
			return nil, fmt.Errorf("the grid has more than %d combinations: give fewer values", MaxTrials)
		}
		var wider []Trial
		for _, t := range trials {
			for _, v := range a.values {
				a.set(&t.Settings, v)
				if err := t.Settings.Check(); err != nil {
					return nil, err
				}
				wider = append(wider, t)
			}
		}
		trials = wider
	}
	return &Search{Metric: metric, Trials: trials, axes: axes}, nil
}

// Run fits and scores the trials that have no score yet. It fails only if it is
// stopped or none can be fitted.
func (s Study) Run(ctx context.Context, search *Search) error {
	report := s.Progress
	s.Progress = nil
	for i := range search.Trials {
		t := &search.Trials[i]
		report.Report("trying "+t.Settings.Kind+" settings", i, len(search.Trials))
		if t.Score.Model != "" {
			continue
		}
		t.Score, t.Err = s.score(ctx, t.Settings.Kind, func() (fitted, error) {
			m, err := model.Fit(ctx, s.Split.Train, t.Settings, nil)
			if err != nil {
				return fitted{}, err
			}
			return serve(m), nil
		})
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	report.Report("trying "+search.Trials[0].Settings.Kind+" settings", len(search.Trials), len(search.Trials))
	return search.Ranked()[0].Err
}

// Sweep varies one setting at a time around those of a score for ALS or BPR.
func (s Study) Sweep(ctx context.Context, centre Score) (*Search, error) {
	base := *centre.Settings
	n := base.Iterations
	axes, err := Grid{Iterations: []int{max(n/10, 1), max(n/3, 1), n, min(2*n, model.MaxIterations)}}.axes(base)
	if err != nil {
		return nil, err
	}
	search := &Search{Metric: eval.NDCG, Trials: []Trial{{Settings: base, Score: centre}}, axes: axes}
	for _, a := range axes {
		for _, v := range a.values {
			if t := (Trial{Settings: base}); v != a.get(base) {
				a.set(&t.Settings, v)
				search.Trials = append(search.Trials, t)
			}
		}
	}
	return search, s.Run(ctx, search)
}

// quality is a trial's metric, or −∞ if it failed.
func (s *Search) quality(t Trial) float64 {
	if t.Err != nil {
		return math.Inf(-1)
	}
	return t.Score.Everyone.Metrics[s.Metric].Mean
}

// Ranked returns the trials, best first. Of equal ones, the smaller values win.
func (s *Search) Ranked() []Trial {
	return slices.SortedStableFunc(slices.Values(s.Trials), func(a, b Trial) int { return cmp.Compare(s.quality(b), s.quality(a)) })
}

// along returns the fitted trials that differ from centre in a alone, in rising order.
func (s *Search) along(a axis, centre model.Settings) (trials []Trial) {
	for _, v := range a.values {
		a.set(&centre, v)
		same := func(t Trial) bool {
			return t.Err == nil && !slices.ContainsFunc(s.axes, func(b axis) bool { return b.get(t.Settings) != b.get(centre) })
		}
		if i := slices.IndexFunc(s.Trials, same); i >= 0 {
			trials = append(trials, s.Trials[i])
		}
	}
	return trials
}

// JSON returns the value that --json prints, for lists of k games.
func (s *Search) JSON(k int) any {
	type trial struct {
		Settings   model.Settings     `json:"settings"`
		Metrics    map[string]float64 `json:"metrics,omitempty"`
		FitSeconds float64            `json:"fit_seconds,omitempty"`
		Error      string             `json:"error,omitempty"`
	}
	var trials []trial
	for _, t := range s.Ranked() {
		out := trial{Settings: t.Settings, FitSeconds: t.Score.Fitting.Seconds(), Metrics: map[string]float64{}}
		if t.Err != nil {
			out.Error = t.Err.Error()
		} else {
			for m, e := range t.Score.Everyone.Metrics {
				out.Metrics[eval.Metric(m).Name(k)] = e.Mean
			}
		}
		trials = append(trials, out)
	}
	return struct {
		Metric string         `json:"metric"`
		Best   model.Settings `json:"best"`
		Trials []trial        `json:"trials"`
	}{s.Metric.Name(k), trials[0].Settings, trials}
}
