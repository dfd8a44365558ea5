package study

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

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
	setting model.Setting
	values  []float64
}

func (a axis) name() string { return strings.ReplaceAll(string(a.setting), "-", " ") }

func (a axis) get(s model.Settings) float64 { return s.Get(a.setting) }

func (a axis) set(s *model.Settings, v float64) { *s = s.With(a.setting, v) }

func newAxis(setting model.Setting, given []float64, base model.Settings, multiples []float64) axis {
	a := axis{setting: setting, values: slices.Clone(given)}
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

func asFloats(values []int) (floats []float64) {
	for _, v := range values {
		floats = append(floats, float64(v))
	}
	return floats
}

// axes returns the settings that matter to base's kind of model.
func (g Grid) axes(base model.Settings) (axes []axis, err error) {
	for _, row := range []struct {
		setting          model.Setting
		given, multiples []float64
	}{
		{model.SettingFactors, asFloats(g.Factors), []float64{0.5, 1, 2}},
		{model.SettingRegularization, g.Regularization, []float64{0.1, 0.3, 1, 3}},
		{model.SettingIterations, asFloats(g.Iterations), []float64{0.4, 1}},
		{model.SettingAlpha, g.Alpha, []float64{0.1, 0.3, 1, 3}},
		{model.SettingLearningRate, g.LearningRate, []float64{0.5, 1, 2}},
	} {
		if model.KindNamed(base.Kind).Uses(row.setting) {
			axes = append(axes, newAxis(row.setting, row.given, base, row.multiples))
		} else if len(row.given) > 0 {
			others := model.KindNames(func(k model.Kind) bool { return k.TunedByGrid() && k.Uses(row.setting) })
			return nil, fmt.Errorf("%s has no %s: use --model %s", strings.ToUpper(base.Kind), axis{setting: row.setting}.name(), strings.Join(others, " or "))
		}
	}
	return axes, nil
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

// Sweep varies one setting at a time around those of a score, whose kind is TunedByGrid.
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

// BestSettings returns the best trial's settings, for a retrain. That gets the whole
// data, so after a search on the thesis's part of it, it must drop the outliers itself.
func (s *Search) BestSettings(thesis bool) model.Settings {
	best := s.Ranked()[0].Settings
	if thesis {
		best.Quantile, best.Drop = ThesisQuantile, true
	}
	return best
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
