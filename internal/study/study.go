package study

import (
	"context"
	"fmt"
	"time"

	"foldin/internal/eval"
	"foldin/internal/model"
	"foldin/internal/plays"
	"foldin/internal/progress"
)

// Study is a split and the way that models are scored on it.
type Study struct {
	Split    *eval.Split
	Name     string // of the kind of split
	About    string // one sentence on how it was made
	K        int    // length of a list
	Progress progress.Func

	Whole   Size // of the history, before the split
	Dropped int  // pairs of it that were left out as outliers
}

// Score is how one model did.
type Score struct {
	Model           string
	Settings        *model.Settings // nil if it has none
	Refused         string          // why the gate would not publish it
	Everyone, Light eval.Summary
	Tests           []eval.Summary // everyone in each test, if there are several
	Fitting         time.Duration
	Ranking         time.Duration // fold-in, lists and metrics
}

// Evaluate fits and scores the named models.
func (s Study) Evaluate(ctx context.Context, r Recipe, names []string) ([]Score, error) {
	var scores []Score
	for _, name := range names {
		score, err := s.score(ctx, name, func() (fitted, error) { return r.ranker(ctx, s.Split.Train, name, s.Progress) })
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		scores = append(scores, score)
	}
	return scores, nil
}

func (s Study) score(ctx context.Context, name string, fit func() (fitted, error)) (Score, error) {
	start := time.Now()
	f, err := fit()
	if err != nil {
		return Score{}, err
	}
	score := Score{Model: name, Settings: f.settings, Refused: f.refused, Fitting: time.Since(start)}
	result, err := s.Split.Measure(ctx, s.K, f.scorer, s.Progress)
	if err != nil {
		return Score{}, err
	}
	score.Everyone, score.Light = result.Summary(eval.Everyone), result.Summary(eval.Light)
	if len(s.Split.Tests) > 1 {
		for t := range s.Split.Tests {
			score.Tests = append(score.Tests, result.Test(t, eval.Everyone))
		}
	}
	score.Ranking = time.Since(start) - score.Fitting
	return score, nil
}

// Evaluation is a study's scores, ready to be presented.
type Evaluation struct {
	Study
	Scores []Score
}

// Size is how much data there is.
type Size struct {
	Players int `json:"players"`
	Games   int `json:"games"`
	Pairs   int `json:"pairs"`
}

func sizeOf(d *plays.Dataset) Size { return Size{len(d.Players), len(d.Games), len(d.Game)} }

// Figures is means and their 95% intervals, by model and then by metric.
type Figures struct {
	Players   int                              `json:"players"`
	Models    map[string]map[string]float64    `json:"models"`
	Intervals map[string]map[string][2]float64 `json:"intervals"`
}

func (f *Figures) set(name, metric string, e eval.Estimate) {
	if f.Models == nil {
		f.Models, f.Intervals = map[string]map[string]float64{}, map[string]map[string][2]float64{}
	}
	if f.Models[name] == nil {
		f.Models[name], f.Intervals[name] = map[string]float64{}, map[string][2]float64{}
	}
	f.Models[name][metric], f.Intervals[name][metric] = e.Mean, [2]float64{e.Low, e.High}
}

// part is one table's worth of an evaluation.
type part struct {
	name, title string
	of          func(*Score) *eval.Summary
}

// parts lists everyone, the light quarter, and then each of several tests.
func (e Evaluation) parts() []part {
	parts := []part{
		{title: everyoneTitle, of: func(s *Score) *eval.Summary { return &s.Everyone }},
		{title: lightTitle, of: func(s *Score) *eval.Summary { return &s.Light }},
	}
	for t := range e.Scores[0].Tests {
		name := e.Split.Tests[t].Name
		parts = append(parts, part{name, "Folded in from " + name, func(s *Score) *eval.Summary { return &s.Tests[t] }})
	}
	return parts
}

func (e Evaluation) figures(p part) (f Figures) {
	for i, score := range e.Scores {
		summary := p.of(&e.Scores[i])
		f.Players = summary.Players
		for m, estimate := range summary.Metrics {
			f.set(score.Model, eval.Metric(m).Name(e.K), estimate)
		}
	}
	return f
}

// JSON returns the value that --json prints.
func (e Evaluation) JSON() any {
	type fit struct {
		Settings       *model.Settings `json:"settings,omitempty"`
		Refused        string          `json:"refused,omitempty"`
		FitSeconds     float64         `json:"fit_seconds"`
		RankingSeconds float64         `json:"ranking_seconds"`
	}
	parts := e.parts()
	shown, fits := map[string]Figures{}, map[string]fit{}
	for _, p := range parts[2:] {
		shown[p.name] = e.figures(p)
	}
	for _, s := range e.Scores {
		fits[s.Model] = fit{s.Settings, s.Refused, s.Fitting.Seconds(), s.Ranking.Seconds()}
	}
	return struct {
		Split string `json:"split"`
		K     int    `json:"k"`
		Train Size   `json:"train"`
		Figures
		Light Figures            `json:"least_active_quarter"`
		Shown map[string]Figures `json:"shown,omitempty"`
		Fits  map[string]fit     `json:"fits"`
	}{e.Name, e.K, sizeOf(e.Split.Train), e.figures(parts[0]), e.figures(parts[1]), shown, fits}
}
