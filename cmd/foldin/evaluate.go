package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"foldin/internal/cli"
	"foldin/internal/clock"
	"foldin/internal/model"
	"foldin/internal/replay"
	"foldin/internal/report"
	"foldin/internal/study"
)

func init() {
	register[evaluateCmd]("evaluate", groupStudy, "Measure how well each model ranks games that it has not been shown.")
}

type evaluateCmd struct {
	studyFlags
	Models []string      `help:"Models to compare: blend, als, bpr, popular, random, and play-time predictors such as playtime-svd. Default: the one that --model names, else the first five." placeholder:"NAME"`
	Replay bool          `help:"Walk through the latest rows in time order, and compare live lists with nightly ones and with popular."`
	Delay  time.Duration `help:"With --replay, how old a row must be for the live list to know it. 0s lets rows with one timestamp predict each other." default:"1s"`
	Sweep  bool          `help:"With --report, refit ALS and BPR about a dozen times each to chart their settings." default:"true" negatable:""`

	Settings cli.Settings `embed:"" group:"Settings (of the kind that --model or --settings names, else of all)"`
}

func (*evaluateCmd) Help() string {
	return `Without --history it uses the live totals. The split is mask, unless a flag says otherwise.

Examples:

	foldin evaluate --history plays.csv --report report.html
	foldin evaluate --history plays.csv --split newcomers --models blend,als,popular
	foldin evaluate --history log.csv.gz --split last --models blend,popular
	foldin evaluate --history train.csv --test test.csv --models als --factors 64 --json
	foldin evaluate --history plays.csv --thesis
	foldin evaluate --history log.csv.gz --replay`
}

func (c *evaluateCmd) Run(ctx context.Context, env *cli.Env) error {
	recipe := study.Recipe{Choice: c.Settings.Choice(), Thesis: c.Thesis}
	settings, settingsErr := recipe.Settings(model.KindALS)
	names, namesErr := recipe.Models(c.Models, c.Replay)
	plan, planErr := c.plan(ctx, env, c.Settings.File)
	if err := errors.Join(planErr, namesErr, settingsErr); err != nil {
		return err
	}
	if err := recipe.CheckUsedBy(names...); err != nil {
		return err
	}
	if c.Replay {
		return c.replay(ctx, env, plan, recipe, names)
	}
	if env.Given("delay") {
		return errors.New("--delay needs --replay")
	}
	s, err := clock.Await(ctx, func() (study.Study, error) { return plan.Study(study.SplitMask, settings.Seed, env.Progress) })
	if err != nil {
		return err
	}
	scores, err := s.Evaluate(ctx, recipe, names)
	if err != nil {
		return err
	}
	e := study.Evaluation{Study: s, Scores: scores}
	if err := c.print(env, e.JSON(), e.Section()); err != nil || c.Report == "" {
		return err
	}
	page, err := e.Report(ctx, origin(c.History, settings.Seed), c.Sweep)
	if err != nil {
		return err
	}
	return saveReport(c.Report, page)
}

func (c *evaluateCmd) replay(ctx context.Context, env *cli.Env, plan study.Plan, recipe study.Recipe, names []string) error {
	if c.Test != "" || plan.Split != "" && plan.Split != study.SplitTime {
		return errors.New("--replay splits the history by time: leave out --split and --test")
	}
	if c.Delay < 0 || c.Delay%time.Second != 0 {
		return fmt.Errorf("--delay is %v: want whole seconds, from 0s up", c.Delay)
	}
	l, err := clock.Await(ctx, plan.Log)
	if err != nil {
		return err
	}
	replays, err := recipe.Replay(ctx, replay.Replay{Share: c.Holdout, K: c.K, Delay: c.Delay}, l, names, env.Progress)
	if err != nil {
		return err
	}
	if err := c.print(env, replays.JSON(), replays.Section()); err != nil || c.Report == "" {
		return err
	}
	return saveReport(c.Report, replays.Report(origin(c.History, recipe.RandomSeed()), l.Dataset()))
}

func (c *evaluateCmd) print(env *cli.Env, value any, s report.Section) error {
	return c.Print(env.Out, value, func(t *cli.Table) { printTables(t, s.Note, s.Tables...) })
}
