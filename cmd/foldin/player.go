package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"foldin/internal/cli"
	"foldin/internal/control"
	"foldin/internal/events"
	"foldin/internal/files"
	"foldin/internal/player"
)

func init() { register[playerCmd]("player", groupOperate, "Suppress, restore or erase players.") }

type playerCmd struct {
	Suppress playerSuppressCmd `cmd:"" help:"Show players nothing: for a self-exclusion or a cool-off."`
	Restore  playerRestoreCmd  `cmd:"" help:"End players' suppression."`
	Erase    playerEraseCmd    `cmd:"" help:"Remove players' histories for good."`
}

// playerChoice names the players of an action. What decides whom an action
// hits, or for how long, is never taken from the environment.
type playerChoice struct {
	IDs  []string `arg:"" optional:"" name:"id" sep:"none" help:"Players' ids."`
	File string   `placeholder:"FILE" env:"-" help:"File with an id on each line, or with a player_id column. - is standard input."`
	cli.Output
	cli.Layout
	cli.Redis
}

// act does action to the chosen players, and reports which of them were unknown:
// a mistyped id would otherwise look like a success.
func (c playerChoice) act(ctx context.Context, env *cli.Env, verb, ending string, action func(control.Operator, context.Context, []string) error) error {
	players := c.IDs
	if c.File != "" {
		listed, err := files.ReadPlayers(c.File, c.Options())
		if err != nil {
			return err
		}
		players = append(players, listed...)
	}
	if players = slices.Compact(slices.Sorted(slices.Values(players))); len(players) == 0 {
		return errors.New("name a player's id, or a --file that has some")
	}
	return change(ctx, env, c.Redis, func(o control.Operator) error {
		unknown, err := o.Namespace.Unknown(ctx, players)
		if err != nil {
			return err
		}
		if err := action(o, ctx, players); err != nil {
			return err
		}
		return c.Print(env.Out, map[string]any{"players": len(players), "unknown": unknown}, func(t *cli.Table) {
			who := fmt.Sprintf("%d players", len(players))
			if len(players) == 1 {
				who = players[0]
			}
			t.Row(verb + " " + who + ending + ".")
			if len(unknown) > 0 {
				t.Row(fmt.Sprintf("Never seen before: %d, such as %q. Check the spelling, and that the namespace is %q.", len(unknown), unknown[0], o.Namespace.Name()))
			}
		})
	})
}

type playerSuppressCmd struct {
	Until  *string        `xor:"end" placeholder:"TIME" env:"-" help:"End of the suppression, such as 2027-06-01T00:00:00Z. A time without a zone is UTC."`
	For    *time.Duration `xor:"end" placeholder:"DURATION" env:"-" help:"Length of the suppression, such as 72h or 7d."`
	Choice playerChoice   `embed:""`
}

func (*playerSuppressCmd) Help() string {
	return `When it returns, the players' lists are empty, and nothing but foldin player restore or the given end brings them back. It never shortens a suppression.

Examples:

  foldin player suppress p42
  foldin player suppress p42 --for 72h
  foldin player suppress --file self-excluded.csv`
}

func (c *playerSuppressCmd) Run(ctx context.Context, env *cli.Env) (err error) {
	until, ending := int64(player.Forever), ""
	if c.For != nil {
		until = time.Now().Add(*c.For).UnixMilli()
	} else if c.Until != nil {
		if until, err = events.ParseTime(*c.Until); err != nil {
			return fmt.Errorf("--until %w", err)
		}
	}
	if until != player.Forever {
		ending = " until at least " + time.UnixMilli(until).UTC().Format(time.RFC3339)
	}
	return c.Choice.act(ctx, env, "Suppressed", ending, func(o control.Operator, ctx context.Context, ids []string) error {
		return o.Suppress(ctx, ids, until)
	})
}

type playerRestoreCmd struct {
	Choice playerChoice `embed:""`
}

func (*playerRestoreCmd) Help() string { return "Examples:\n\n  foldin player restore p42" }

func (c *playerRestoreCmd) Run(ctx context.Context, env *cli.Env) error {
	return c.Choice.act(ctx, env, "Restored", "", control.Operator.Restore)
}

type playerEraseCmd struct {
	Choice playerChoice `embed:""`
}

func (*playerEraseCmd) Help() string {
	return `Neither a replay of old events nor an import brings the history back. Later rounds start a new one. A suppression stays.

Examples:

  foldin player erase p42
  foldin player erase --file requests.txt`
}

func (c *playerEraseCmd) Run(ctx context.Context, env *cli.Env) error {
	return c.Choice.act(ctx, env, "Erased", "", control.Operator.Erase)
}
