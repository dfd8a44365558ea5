package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"foldin/internal/cli"
	"foldin/internal/clock"
	"foldin/internal/learn"
	"foldin/internal/model"
	"foldin/internal/study"
)

func init() {
	register[tuneCmd]("tune", groupStudy, "Search a grid of settings, and chart their effect.")
}

type tuneCmd struct {
	studyFlags
	Model      string    `help:"Kind of model: als or bpr." enum:"als,bpr" default:"als"`
	Metric     string    `help:"Figure to maximise, as evaluate names it (default: NDCG)." placeholder:"NAME"`
	Out        string    `help:"Write the best settings here, for retrain --settings." placeholder:"FILE"`
	Confidence string    `help:"ALS: form of the confidence rule, linear or log." placeholder:"FORM"`
	Unit       *float64  `help:"ALS: seconds that count as one unit of time; 0 is the median pair's time." placeholder:"SECONDS"`
	Quantile   *float64  `help:"ALS: quantile of time at which a pair is capped." placeholder:"Q"`
	Seed       uint64    `help:"Seed of the split and of training." placeholder:"N"`
	Grid       gridFlags `embed:"" group:"Grid (comma-separated; by default, a few values around the usual one)"`
}

// gridFlags is study.Grid as flags.
type gridFlags struct {
	Factors        []int     `help:"Numbers of factors to try." placeholder:"N"`
	Regularization []float64 `help:"Regularisations to try." placeholder:"X"`
	Iterations     []int     `help:"Numbers of iterations, or of BPR's epochs, to try." placeholder:"N"`
	Alpha          []float64 `help:"ALS: weights of time in the confidence to try." placeholder:"X"`
	LearningRate   []float64 `help:"BPR: step sizes to try." placeholder:"X"`
}

func (*tuneCmd) Help() string {
	return `Without --history it uses the live totals. The split is newcomers, unless a flag says otherwise. retrain tunes itself; use this to see why, or to pin settings.

Examples:

	foldin tune --history plays.csv --out settings.json --report tuning.html
	foldin tune --history plays.csv --model bpr --factors 16,64 --learning-rate 0.01,0.05
	retrain --settings settings.json`
}

func (c *tuneCmd) Run(ctx context.Context, env *cli.Env) error {
	pins := learn.Pins{Confidence: c.Confidence, Unit: c.Unit, Quantile: c.Quantile, Seed: &c.Seed}
	recipe := study.Recipe{Pins: pins, Thesis: c.Thesis}
	base, baseErr := recipe.Settings(c.Model)
	metric, metricErr := study.MetricNamed(c.Metric, c.K)
	plan, planErr := c.plan(ctx, env, "")
	if err := errors.Join(planErr, checkOutput(c.Out, c.History, c.Games, c.Test), metricErr, baseErr, recipe.CheckUsedBy(c.Model)); err != nil {
		return err
	}
	if c.Out != "" && filepath.Clean(c.Out) == filepath.Clean(c.Report) {
		return errors.New("--out and --report name the same file")
	}
	search, err := study.Grid(c.Grid).Search(base, metric)
	if err != nil {
		return err
	}
	s, err := clock.Await(ctx, func() (study.Study, error) { return plan.Study(study.SplitNewcomers, c.Seed, env.Progress) })
	if err != nil {
		return err
	}
	if err := s.Run(ctx, search); err != nil {
		return err
	}
	if err := c.Print(env.Out, search.JSON(c.K), func(t *cli.Table) { printTables(t, s.About, search.Table(c.K, 10)) }); err != nil {
		return err
	}
	if err := c.writeSettings(search.BestSettings(c.Thesis)); err != nil || c.Out == "" && c.Report == "" {
		return err
	}
	tuning, err := s.Compare(ctx, search, c.Seed)
	if err != nil {
		return err
	}
	fmt.Fprintln(env.Err, tuning.Conclusion())
	if c.Report == "" {
		return nil
	}
	return saveReport(c.Report, tuning.Report(origin(c.History, c.Seed)))
}

func (c *tuneCmd) writeSettings(best model.Settings) error {
	if c.Out == "" {
		return nil
	}
	data, err := json.MarshalIndent(best, "", "  ")
	if err != nil {
		return err
	}
	return replaceFile(c.Out, append(data, '\n'), 0o644)
}
