package study

import (
	"context"
	"errors"
	"slices"

	"foldin/internal/clock"
	"foldin/internal/files"
	"foldin/internal/plays"
	"foldin/internal/playtime"
	"foldin/internal/progress"
)

// unitsPerHour has the columns that hold time.
var unitsPerHour = map[string]float64{"seconds": 3600, "minutes": 60, "hours": 1}

// PlaytimeSource is where play times come from.
type PlaytimeSource struct {
	Files files.Source
	Live  func() (*plays.Dataset, error) // reads the live totals, if Files names no history
}

// Read reads the play as a scale wants it: as active time or, for none, as the
// file writes it. The live totals are always seconds.
func (s PlaytimeSource) Read(ctx context.Context, scale string) (playtime.Data, error) {
	return clock.Await(ctx, func() (playtime.Data, error) { return s.read(scale) })
}

func (s PlaytimeSource) read(scale string) (playtime.Data, error) {
	s.Files.SkipOutliers = true
	read := s.Live
	if s.Files.History != "" {
		if read = s.Files.Dataset; scale == playtime.None {
			d, unit, err := s.Files.Values()
			return playtime.Data{Dataset: d, PerHour: unitsPerHour[unit]}, err
		}
	}
	d, err := read()
	return playtime.InSeconds(d), err
}

// PlaytimePlan is a comparison of play-time models.
type PlaytimePlan struct {
	Source     PlaytimeSource
	Test       string  // path of the pairs to test on, or "" to hold some out
	Holdout    float64 // the share to hold out
	Models     []string
	Settings   playtime.Options
	WholeScale bool // fit the scale on training and test pairs together
	Grid       playtime.Grid
	Choose     bool // take each model's settings from cross-validation of Grid
	Chart      bool // cross-validate Grid for a report's charts, even without Choose
}

// Check finds faults in the plan before the long run, and names them by their flags.
func (p PlaytimePlan) Check() error {
	errs := []error{p.Settings.Check(), p.Grid.Check()}
	if len(p.Models) == 0 {
		errs = append(errs, errors.New("--models names no model"))
	}
	for _, kind := range p.Models {
		errs = append(errs, playtime.CheckKind(kind))
	}
	return errors.Join(errs...)
}

func (p PlaytimePlan) split(ctx context.Context) (*playtime.Split, error) {
	train, err := p.Source.Read(ctx, p.Settings.Scale)
	if err != nil {
		return nil, err
	}
	if p.Test == "" {
		return train.HoldOut(p.Holdout, p.Settings.Seed)
	}
	source := p.Source
	source.Files.History = p.Test
	test, err := source.Read(ctx, p.Settings.Scale)
	if err != nil {
		return nil, err
	}
	return playtime.NewSplit(train, test)
}

// PlaytimeResults is how the play-time models did. The JSON names are those that the command prints.
type PlaytimeResults struct {
	Scale      string                    `json:"scale"`
	WholeScale bool                      `json:"whole_scale"`
	TrainPairs int                       `json:"train_pairs"`
	TestPairs  int                       `json:"test_pairs"`
	Fallbacks  int                       `json:"fallback_pairs"`
	Repeated   int                       `json:"repeated_pairs"`
	MeanRMSE   float64                   `json:"mean_rmse"`
	Models     map[string]PlaytimeResult `json:"models"`

	kinds []string // in the order run
}

// PlaytimeResult is how one model did.
type PlaytimeResult struct {
	playtime.Score
	Settings playtime.Options `json:"settings"`
	Search   []playtime.Point `json:"cross_validation,omitempty"`
}

// Run reads the data, and fits and scores each model.
func (p PlaytimePlan) Run(ctx context.Context, report progress.Func) (*PlaytimeResults, error) {
	split, err := p.split(ctx)
	if err != nil {
		return nil, err
	}
	if p.WholeScale {
		split.ScaleWhole(p.Settings.Scale)
	}
	results := &PlaytimeResults{
		Scale: p.Settings.Scale, WholeScale: p.WholeScale, Models: map[string]PlaytimeResult{},
		TrainPairs: len(split.Train.Game), TestPairs: len(split.Test.Game), Repeated: split.Repeated,
	}
	for _, kind := range playtime.Kinds { // svd comes before boosted-svd, which takes its settings
		if !slices.Contains(p.Models, kind) {
			continue
		}
		r := PlaytimeResult{Settings: p.Settings}
		if svd, ok := results.Models[playtime.SVD]; ok && kind == playtime.BoostedSVD {
			r.Settings = svd.Settings
		}
		if p.Choose || p.Chart {
			if r.Search, err = split.Search(ctx, kind, r.Settings, p.Grid, report); err != nil {
				return nil, err
			}
		}
		if p.Choose && len(r.Search) > 0 {
			r.Settings = playtime.Best(r.Search).Options
		}
		if r.Score, err = split.Run(ctx, kind, r.Settings, report); err != nil {
			return nil, err
		}
		results.Models[kind], results.kinds = r, append(results.kinds, kind)
		results.Fallbacks, results.MeanRMSE = r.Fallbacks, r.MeanRMSE
	}
	return results, nil
}
