package main

import (
	"context"
	"fmt"

	"foldin/internal/cli"
	"foldin/internal/control"
)

func init() {
	register[gameCmd]("game", groupOperate, "Take a game out of every list, or let it back in.")
}

type gameCmd struct {
	Disable gameDisableCmd `cmd:"" help:"Remove a game from every list."`
	Enable  gameEnableCmd  `cmd:"" help:"Offer a disabled game again."`
}

type gameSwitch struct {
	ID string `arg:"" help:"The game's id."`
	cli.Output
	cli.Decider
}

type (
	gameDisableCmd struct {
		Switch gameSwitch `embed:""`
	}
	gameEnableCmd struct {
		Switch gameSwitch `embed:""`
	}
)

func (*gameDisableCmd) Help() string {
	return `When it returns, no stored list has the game, and other games have filled its place.
It makes only those lists again, and leaves the rest to the consumers.

Examples:

  foldin game disable blackjack`
}

func (*gameEnableCmd) Help() string { return "Examples:\n\n  foldin game enable blackjack" }

func (c *gameDisableCmd) Run(ctx context.Context, env *cli.Env) error {
	return c.Switch.set(ctx, env, false, "Disabled")
}

func (c *gameEnableCmd) Run(ctx context.Context, env *cli.Env) error {
	return c.Switch.set(ctx, env, true, "Enabled")
}

func (c gameSwitch) set(ctx context.Context, env *cli.Env, enabled bool, verb string) error {
	return decide(ctx, env, c.Decider, func(o control.Operator) error {
		lists, err := o.SetGameEnabled(ctx, c.ID, enabled)
		if err != nil {
			return err
		}
		return c.Print(env.Out, map[string]any{"game": c.ID, "enabled": enabled, "lists": lists}, func(t *cli.Table) {
			t.Row(fmt.Sprintf("%s %s, and %s.", verb, c.ID, refreshed(lists)))
		})
	})
}
