// Retrain learns a new model from all totals, checks it, publishes it and
// refreshes every list.
package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"foldin/internal/cli"
	"foldin/internal/learn"
	"foldin/internal/model"
	"foldin/internal/store"
	"foldin/internal/train"
)

const about = `Learns a new model from all totals, checks it, publishes it and refreshes every list, while the consumer runs. It chooses every setting that you do not give, and exits non-zero if it published nothing.

Examples:

  retrain
  retrain --every 24h
  retrain --model als --factors 60
  retrain --model bpr --stage`

type command struct {
	Every   time.Duration `placeholder:"DURATION" help:"Keep running, and retrain this often, or sooner if the players have doubled."`
	Stage   bool          `help:"Keep the model for an experiment, and go on serving the current one."`
	Output  cli.Output    `embed:""`
	Options learn.Options `embed:"" group:"Model"`
	Lists   train.Lists   `embed:""`
	Redis   cli.Redis     `embed:""`
}

func (c *command) Run(ctx context.Context, env *cli.Env) error {
	if c.Every < 0 {
		return errors.New("--every must not be negative")
	}
	if c.Options.Budget <= 0 {
		return fmt.Errorf("--budget is %v: want a time above zero", c.Options.Budget)
	}
	settings, err := c.Options.Exact(model.KindBlend)
	if err != nil {
		return err
	}
	if err := errors.Join(c.Options.CheckUsedBy(settings.Kind), c.Lists.Validate()); err != nil {
		return err
	}
	job := train.Job{Options: c.Options, Stage: c.Stage, Lists: c.Lists, Log: env.Log, Progress: env.Progress}
	if c.Every == 0 {
		return c.Redis.With(ctx, func(s *store.Store) error {
			job.Store = s
			result, err := job.Run(ctx)
			if err != nil {
				return err
			}
			return c.print(env, result)
		})
	}
	s, err := c.Redis.Await(ctx, env, func(s *store.Store) error { return s.Prepare(ctx) }, func(error) {})
	if err != nil {
		return err
	}
	defer s.Close()
	job.Store = s
	return job.Every(ctx, c.Every, func(r train.Result) error { return c.print(env, r) })
}

func (c *command) print(env *cli.Env, r train.Result) error {
	return c.Output.Print(env.Out, r, func(t *cli.Table) {
		verb := "Published"
		if r.Staged {
			verb = "Staged"
		}
		t.Row(verb, r.Version)
		t.Row("Model", r.Settings.Describe())
		if r.Info.Refused != "" {
			t.Row("Because", r.Info.Refused)
		}
		t.Row("Learned from", fmt.Sprintf("%d players, %d games, %d pairs", r.Info.Players, r.Info.Games, r.Info.Pairs))
		t.Row("Held-out NDCG@10", cli.DescribeScores(r.Info))
		t.Row("Lists refreshed", r.Lists)
	})
}

func program() cli.Program { return cli.Program{Name: "retrain", About: about, Grammar: new(command)} }

func main() { program().Main() }
