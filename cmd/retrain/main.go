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
	"foldin/internal/namespace"
	"foldin/internal/train"
)

const about = `Learns a new model from all totals, checks it, publishes it and refreshes every list, while the consumer runs. It chooses every setting that you do not give, and exits non-zero if it published nothing.

Examples:

  retrain
  retrain --every 24h
  retrain --model als --factors 60
  retrain --model bpr --stage`

type command struct {
	Every  time.Duration `placeholder:"DURATION" help:"Keep running, and retrain this often, or sooner if the players have doubled."`
	Stage  bool          `help:"Keep the model for an experiment, and go on serving the current one."`
	Output cli.Output    `embed:""`
	Model  modelFlags    `embed:"" group:"Model"`
	Lists  cli.Lists     `embed:""`
	Redis  cli.Redis     `embed:""`
}

// modelFlags is learn.Options as flags.
type modelFlags struct {
	cli.Settings `embed:""`
	Budget       time.Duration `help:"Rough limit on the search for settings." default:"20s"`
	SamplePairs  int           `placeholder:"N" default:"15000000" help:"Fit to a random sample of the players if they have more player-game pairs than this."`
	AllowShrink  bool          `help:"Publish even if much of the data has gone since the current model."`
	AllowWorse   bool          `help:"Publish even if the lists are clearly worse than popular or than the current settings."`
}

func (c *command) Run(ctx context.Context, env *cli.Env) error {
	if c.Every < 0 {
		return errors.New("--every must not be negative")
	}
	options := learn.Options{Choice: c.Model.Choice(), Budget: c.Model.Budget, AllowShrink: c.Model.AllowShrink, AllowWorse: c.Model.AllowWorse}
	lists := train.Lists(c.Lists)
	if options.Budget <= 0 {
		return fmt.Errorf("--budget is %v: want a time above zero", options.Budget)
	}
	if c.Model.SamplePairs <= 0 {
		return fmt.Errorf("--sample-pairs is %d: want a number above zero", c.Model.SamplePairs)
	}
	settings, err := options.Exact(model.KindBlend)
	if err != nil {
		return err
	}
	if err := errors.Join(options.CheckUsedBy(settings.Kind), lists.Validate()); err != nil {
		return err
	}
	if c.Stage && options.Settings != "" {
		options.Model = settings.Kind // a staged model replaces nothing, so it need not match a current one of another kind
	}
	job := train.Job{Options: options, Stage: c.Stage, SamplePairs: c.Model.SamplePairs, Lists: lists, Log: env.Log, Progress: env.Progress}
	if c.Every == 0 {
		return c.Redis.With(ctx, func(s *namespace.Namespace) error {
			job.Namespace = s
			result, err := job.Run(ctx)
			if err != nil {
				return err
			}
			return c.print(env, result)
		})
	}
	redis, err := c.Redis.Config()
	if err != nil {
		return err
	}
	s, err := namespace.Await(ctx, redis, env.Log, func(s *namespace.Namespace) error { return s.Prepare(ctx) }, func(error) {})
	if err != nil {
		return err
	}
	defer s.Close()
	job.Namespace = s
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
		if r.Info.Sampled > 0 {
			t.Row("Fitted to", "a sample of "+cli.Count(r.Info.Sampled, "player"))
		}
		t.Row("Held-out NDCG@10", cli.DescribeScores(r.Info))
		t.Row("Lists refreshed", r.Lists)
	})
}

func program() cli.Program { return cli.Program{Name: "retrain", About: about, Grammar: new(command)} }

func main() { program().Main() }
