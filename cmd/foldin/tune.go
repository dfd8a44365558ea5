package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"foldin/internal/cli"
	"foldin/internal/eval"
	"foldin/internal/learn"
	"foldin/internal/model"
	"foldin/internal/report"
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

func (c *tuneCmd) metric() (eval.Metric, error) {
	if c.Metric == "" {
		return eval.NDCG, nil
	}
	var names []string
	for m := range eval.Metrics {
		if name := m.Name(c.K); name == c.Metric || name == fmt.Sprint(c.Metric, "@", c.K) {
			return m, nil
		}
		names = append(names, m.Name(c.K))
	}
	return 0, fmt.Errorf("there is no metric %q: choose from %s", c.Metric, strings.Join(names, ", "))
}

func (c *tuneCmd) Run(ctx context.Context, env *cli.Env) error {
	pins := learn.Pins{Confidence: c.Confidence, Unit: c.Unit, Quantile: c.Quantile, Seed: &c.Seed}
	recipe := study.Recipe{Choice: learn.Choice{Pins: pins}, Thesis: c.Thesis}
	base, baseErr := recipe.Settings(c.Model)
	metric, metricErr := c.metric()
	if err := errors.Join(c.check(env, ""), checkOutput(c.Out, c.History, c.Games, c.Test), metricErr, baseErr, recipe.CheckUsedBy(c.Model)); err != nil {
		return err
	}
	if c.Out != "" && filepath.Clean(c.Out) == filepath.Clean(c.Report) {
		return errors.New("--out and --report name the same file")
	}
	search, err := study.Grid(c.Grid).Search(base, metric)
	if err != nil {
		return err
	}
	s, err := c.study(ctx, env, splitNewcomers, c.Seed)
	if err != nil {
		return err
	}
	if err := s.Run(ctx, search); err != nil {
		return err
	}
	best := search.Ranked()[0]
	if err := c.Print(env.Out, search.JSON(c.K), func(t *cli.Table) { printTables(t, s.About, search.Table(c.K, 10)) }); err != nil {
		return err
	}
	return errors.Join(c.writeSettings(best), c.writeReport(ctx, s, recipe, search))
}

func (c *tuneCmd) writeSettings(best study.Trial) error {
	if c.Out == "" {
		return nil
	}
	if c.Thesis { // retrain gets the whole data, and must drop the outliers itself
		best.Settings.Quantile, best.Settings.Drop = study.ThesisQuantile, true
	}
	data, err := json.MarshalIndent(best.Settings, "", "  ")
	if err != nil {
		return err
	}
	return replaceFile(c.Out, append(data, '\n'), 0o644)
}

func (c *tuneCmd) writeReport(ctx context.Context, s study.Study, recipe study.Recipe, search *study.Search) error {
	if c.Report == "" {
		return nil
	}
	baselines, err := s.Evaluate(ctx, recipe, []string{model.KindPopular, study.Random})
	if err != nil {
		return err
	}
	best := search.Ranked()[0]
	effects := search.Section(c.K, best.Settings)
	effects.Tables = []report.Table{search.Table(c.K, 20)}
	quality := study.Evaluation{Study: s, Scores: append([]study.Score{best.Score}, baselines...)}
	return saveReport(c.Report, study.Page("Foldin tuning", c.source(), s.Split.Train, effects, quality.Section()))
}
