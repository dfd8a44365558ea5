package main

import (
	"context"
	"fmt"
	"slices"

	"foldin/internal/cli"
	"foldin/internal/control"
	"foldin/internal/edition"
	"foldin/internal/namespace"
)

func init() { register[modelCmd]("model", groupOperate, "List the kept models, or go back to one.") }

type modelCmd struct {
	List     modelListCmd     `cmd:"" help:"Show the kept models and their scores."`
	Rollback modelRollbackCmd `cmd:"" help:"Serve an earlier model again, and bring back its lists."`
}

type modelListCmd struct {
	cli.Output
	cli.Redis
}

func (*modelListCmd) Help() string {
	return "Scores are NDCG@10 on players held out of that retrain.\n\nExamples:\n\n  foldin model list\n  foldin model list --json"
}

func (c *modelListCmd) Run(ctx context.Context, env *cli.Env) error {
	return c.With(ctx, func(s *namespace.Namespace) error {
		e, err := s.Edition(ctx)
		if err != nil {
			return err
		}
		models := append([]edition.ModelEntry{}, e.Models...)
		slices.Reverse(models)
		return c.Print(env.Out, map[string]any{"current": e.Model, "models": models}, func(t *cli.Table) {
			if len(models) == 0 {
				t.Row("There is no model yet: run retrain.")
				return
			}
			t.Row("VERSION", "STATE", "NDCG@10", "PLAYERS", "GAMES", "SETTINGS")
			for _, m := range models {
				state := "kept"
				switch {
				case m.Version == e.Model:
					state = "current"
				case m.Staged:
					state = "staged"
				case e.RolledBack(m):
					state = "rolled back"
				}
				t.Row(m.Version, state, cli.DescribeScores(m.Info), m.Info.Players, m.Info.Games, m.Settings.Describe())
			}
		})
	})
}

type modelRollbackCmd struct {
	To string `arg:"" optional:"" name:"model" help:"A version from foldin model list. By default, the one that the current replaced."`
	cli.Output
	cli.Redis
}

func (*modelRollbackCmd) Help() string {
	return `The model stays until the next retrain publishes. Naming a staged model promotes it.

Examples:

  foldin model rollback
  foldin model rollback 20270102T030000Z-9f2c41d7`
}

func (c *modelRollbackCmd) Run(ctx context.Context, env *cli.Env) error {
	return change(ctx, env, c.Redis, func(o control.Operator) error {
		version, lists, err := o.Rollback(ctx, c.To)
		if err != nil {
			return err
		}
		return c.Print(env.Out, map[string]any{"model": version, "lists": lists}, func(t *cli.Table) {
			t.Row(fmt.Sprintf("Serving %s, and %s.", version, refreshed(lists)))
		})
	})
}
