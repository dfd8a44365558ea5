package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"foldin/internal/cli"
	"foldin/internal/playtime"
)

type playtimeEvaluateCmd struct {
	cli.Data
	Test       string   `help:"Test on this file, which is laid out like the history, instead of a hold-out." placeholder:"FILE"`
	Holdout    float64  `help:"Share of the pairs to hold out." default:"0.1"`
	Models     []string `help:"Models to compare." default:"gaussian,biases,knn-pearson,knn-cosine,svd,boosted-svd,neighbor-svd"`
	WholeScale bool     `help:"Fit the scale on training and test rows together, as the paper does. This flatters the models."`
	CV         bool     `help:"Choose the settings of kNN, svd and boosted-svd by cross-validation on the training rows."`
	Report     string   `help:"Write an HTML report, with plots of the cross-validation. Without --cv the table keeps the settings given." placeholder:"FILE"`
	cli.Output
	Settings playtimeFlags     `embed:"" group:"Model settings"`
	Grid     playtimeGridFlags `embed:"" group:"Cross-validation"`
}

// playtimeGridFlags is playtime.Grid as flags, with the paper's values as defaults.
type playtimeGridFlags struct {
	Folds             int       `help:"Folds of cross-validation." default:"5"`
	TryNeighbors      []int     `help:"Neighbours to try for kNN." default:"5,10,15,25,50"`
	TryFactors        []int     `help:"Factors to try for svd." default:"25,50,100,200"`
	TryRegularization []float64 `help:"Values of λ to try for svd." default:"0.001,0.01,0.02,0.05,0.1"`
	TryLearners       []int     `help:"Committee sizes to try for boosted-svd." default:"5,10,25"`
	TrySubsample      []float64 `help:"Subsamples to try for boosted-svd." default:"0.3,0.5,0.7"`
}

func (*playtimeEvaluateCmd) Help() string {
	return `Without --history, it reads the live totals in Redis.

Examples:

	foldin playtime evaluate --history history.csv
	foldin playtime evaluate --history train.csv --test test.csv --scale bins --models biases,svd
	foldin playtime evaluate --history history.csv --cv --report playtime.html`
}

// playtimeResults is the command's JSON.
type playtimeResults struct {
	Scale      string                    `json:"scale"`
	WholeScale bool                      `json:"whole_scale"`
	TrainPairs int                       `json:"train_pairs"`
	TestPairs  int                       `json:"test_pairs"`
	Fallbacks  int                       `json:"fallback_pairs"`
	Repeated   int                       `json:"repeated_pairs"`
	MeanRMSE   float64                   `json:"mean_rmse"`
	Models     map[string]playtimeResult `json:"models"`

	kinds []string // in the order run
}

type playtimeResult struct {
	playtime.Score
	Settings playtime.Options `json:"settings"`
	Search   []playtime.Point `json:"cross_validation,omitempty"`
}

func (c *playtimeEvaluateCmd) Run(ctx context.Context, env *cli.Env) error {
	if err := c.check(); err != nil {
		return err
	}
	if c.Test != "" && env.Given("holdout") {
		return errors.New("--test says what is held out: leave out --holdout")
	}
	trial, err := c.trial(ctx, env)
	if err != nil {
		return err
	}
	if c.WholeScale {
		trial.ScaleWhole(c.Settings.Scale)
	}
	results, err := c.run(ctx, env, trial)
	if err != nil {
		return err
	}
	if err := c.Print(env.Out, results, results.table); err != nil || c.Report == "" {
		return err
	}
	return saveReport(c.Report, results.page(c.Grid.Folds))
}

func (c *playtimeEvaluateCmd) check() error {
	errs := []error{c.Settings.options().Check(), playtime.Grid(c.Grid).Check(), checkOutput(c.Report, c.History, c.Games, c.Test)}
	if len(c.Models) == 0 {
		errs = append(errs, errors.New("--models names no model"))
	}
	for _, kind := range c.Models {
		errs = append(errs, playtime.CheckKind(kind))
	}
	return errors.Join(errs...)
}

func (c *playtimeEvaluateCmd) trial(ctx context.Context, env *cli.Env) (*playtime.Trial, error) {
	train, err := readPlaytime(ctx, env, c.Data, c.Settings.Scale)
	if err != nil {
		return nil, err
	}
	if c.Test == "" {
		return train.HoldOut(c.Holdout, c.Settings.Seed)
	}
	source := c.Data
	source.History = c.Test
	test, err := readPlaytime(ctx, env, source, c.Settings.Scale)
	if err != nil {
		return nil, err
	}
	return playtime.NewTrial(train, test)
}

func (c *playtimeEvaluateCmd) run(ctx context.Context, env *cli.Env, trial *playtime.Trial) (*playtimeResults, error) {
	results := &playtimeResults{
		Scale: c.Settings.Scale, WholeScale: c.WholeScale, Models: map[string]playtimeResult{},
		TrainPairs: len(trial.Train.Game), TestPairs: len(trial.Test.Game), Repeated: trial.Repeated,
	}
	for _, kind := range playtime.Kinds { // svd comes before boosted-svd, which takes its settings
		if !slices.Contains(c.Models, kind) {
			continue
		}
		r := playtimeResult{Settings: c.Settings.options()}
		if svd, ok := results.Models[playtime.SVD]; ok && kind == playtime.BoostedSVD {
			r.Settings = svd.Settings
		}
		var err error
		if c.CV || c.Report != "" {
			if r.Search, err = trial.Search(ctx, kind, r.Settings, playtime.Grid(c.Grid), env.Progress); err != nil {
				return nil, err
			}
		}
		if c.CV && len(r.Search) > 0 {
			r.Settings = playtime.Best(r.Search).Options
		}
		if r.Score, err = trial.Run(ctx, kind, r.Settings, env.Progress); err != nil {
			return nil, err
		}
		results.Models[kind], results.kinds = r, append(results.kinds, kind)
		results.Fallbacks, results.MeanRMSE = r.Fallbacks, r.MeanRMSE
	}
	return results, nil
}

var playtimeHeader = []string{"model", "RMSE", "MAE", "RMSE, hours", "MAE, hours", "seconds", "settings"}

// cells is a model's row under playtimeHeader.
func (r playtimeResult) cells(kind string) []string {
	o, settings := r.Settings, ""
	switch kind {
	case playtime.KNNPearson, playtime.KNNCosine:
		settings = fmt.Sprintf("%d neighbours", o.Neighbors)
	case playtime.SVD:
		settings = fmt.Sprintf("%d factors, λ %g", o.Factors, o.Regularization)
	case playtime.BoostedSVD:
		settings = fmt.Sprintf("%d factors, λ %g, %d learners, subsample %g", o.Factors, o.Regularization, o.Learners, o.Subsample)
	case playtime.NeighborSVD:
		settings = fmt.Sprintf("%d factors, λ %g, %d neighbours, β %g", o.Factors, o.Regularization, o.GameNeighbors, o.Shrinkage)
	}
	return []string{
		kind, fmt.Sprintf("%.4f", r.RMSE), fmt.Sprintf("%.4f", r.MAE), formatHours(r.RMSEHours), formatHours(r.MAEHours),
		fmt.Sprintf("%.2f", r.FitSeconds+r.PredictSeconds), settings,
	}
}

func formatHours(hours *float64) string {
	if hours == nil {
		return "-"
	}
	return fmt.Sprintf("%.2f", *hours)
}

// notes say what the figures rest on.
func (r *playtimeResults) notes() []string {
	notes := []string{fmt.Sprintf("Always predicting the mean gives an RMSE of %.4f.", r.MeanRMSE)}
	if r.Fallbacks > 0 {
		notes = append(notes, fmt.Sprintf("%d test pairs have an unknown player or game, and got a fallback.", r.Fallbacks))
	}
	if r.Repeated > 0 {
		notes = append(notes, fmt.Sprintf("%d pairs of the test file are in the history too, and were not tested.", r.Repeated))
	}
	if r.WholeScale {
		notes = append(notes, "The test rows shaped the scale, so real errors will be larger.")
	}
	return notes
}

func (r *playtimeResults) table(t *cli.Table) {
	row := func(texts []string) {
		cells := make([]any, len(texts))
		for i, text := range texts {
			cells[i] = text
		}
		t.Row(cells...)
	}
	t.Row(fmt.Sprintf("Scale %s, %d training pairs, %d test pairs.", r.Scale, r.TrainPairs, r.TestPairs))
	t.Row()
	row(playtimeHeader)
	for _, kind := range r.kinds {
		row(r.Models[kind].cells(kind))
	}
	t.Row()
	for _, note := range r.notes() {
		t.Row(note)
	}
}
