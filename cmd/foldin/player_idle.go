package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"foldin/internal/cli"
	"foldin/internal/control"
)

func (c *playerEraseCmd) eraseIdle(ctx context.Context, env *cli.Env) error {
	if len(c.Choice.IDs) > 0 || c.Choice.File != "" {
		return errors.New("--idle finds the players itself, and goes with neither ids nor --file")
	}
	k, err := c.Choice.Dial()
	if err != nil {
		return err
	}
	defer k.Close()
	return decide(ctx, env, c.Choice.Decider, func(o control.Operator) error {
		idle, err := o.EraseIdle(ctx, counter(env, k, nil, o), c.Idle.Before(time.Now()), c.DryRun)
		if err != nil {
			return err
		}
		return c.Choice.Print(env.Out, idle, func(t *cli.Table) {
			verb := "Erased"
			if c.DryRun {
				verb = "Would erase"
			}
			t.Row(fmt.Sprintf("%s %s of %d, idle since %s.", verb, cli.Count(idle.Erased, "player"), idle.Players, idle.Since.Format(time.RFC3339)))
			if idle.Undated > 0 {
				t.Row(fmt.Sprintf("Left %s whose imported rows have no time, and may be as late as the last import.", cli.Count(idle.Undated, "player")))
			}
		})
	})
}
