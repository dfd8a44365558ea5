package main

import (
	"context"
	"errors"

	"foldin/internal/cli"
	"foldin/internal/playtime"
	"foldin/internal/study"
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

func (c *playtimeEvaluateCmd) Run(ctx context.Context, env *cli.Env) error {
	plan := study.PlaytimePlan{
		Source: playtimeSource(ctx, env, c.Data), Test: c.Test, Holdout: c.Holdout, Models: c.Models, Settings: c.Settings.options(),
		WholeScale: c.WholeScale, Grid: playtime.Grid(c.Grid), Choose: c.CV, Chart: c.Report != "",
	}
	if err := errors.Join(plan.Check(), checkOutput(c.Report, c.History, c.Games, c.Test)); err != nil {
		return err
	}
	switch {
	case c.Test != "" && env.Given("holdout"):
		return errors.New("--test says what is held out: leave out --holdout")
	case !c.CV && c.Report == "" && env.Given("Cross-validation"):
		return errors.New("--folds and the --try flags need --cv or --report")
	}
	if err := playtime.CheckUsedBy(env.Given, c.Models...); err != nil {
		return err
	}
	results, err := plan.Run(ctx, env.Progress)
	if err != nil {
		return err
	}
	if err := c.Print(env.Out, results, func(t *cli.Table) { printLines(t, results.Lines()) }); err != nil || c.Report == "" {
		return err
	}
	return saveReport(c.Report, results.Page(origin(c.History, plan.Settings.Seed), plan))
}

func printLines(t *cli.Table, lines [][]string) {
	for _, line := range lines {
		cells := make([]any, len(line))
		for i, text := range line {
			cells[i] = text
		}
		t.Row(cells...)
	}
}
