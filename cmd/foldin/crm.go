package main

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"foldin/internal/cli"
	"foldin/internal/control"
	"foldin/internal/crm"
	"foldin/internal/invalid"
	"foldin/internal/plays"
	"foldin/internal/recommend"
)

func init() {
	register[audienceCmd]("audience", groupData, "Write the players who are likeliest to take up a game, as CSV.")
}

// crmFlags is what the files for a CRM have in common.
type crmFlags struct {
	Market   string `env:"-" help:"Only the players in this market. US covers US-NJ."`
	ExactIDs bool   `name:"exact-ids" help:"Write ids as they are, for a program to read. By default, one that a spreadsheet would change or run gets an apostrophe before it."`
	NoKafka  bool   `help:"Do not look for a control topic. Only for a namespace that has never had one."`
	cli.Kafka
	cli.Redis
}

// write calls fill once Redis is known to have every decision, and says who was left out.
func (f crmFlags) write(ctx context.Context, env *cli.Env, fill func(crm.Job) (crm.Summary, error)) error {
	market := plays.Market(f.Market)
	if err := plays.CheckID(market); err != nil && f.Market != "" {
		return fmt.Errorf("--market %w", err)
	}
	return cli.Decider{Kafka: f.Kafka, Redis: f.Redis}.Operate(ctx, env, func(o control.Operator) error {
		if f.NoKafka {
			o.Topic = nil
		}
		if err := o.RequireDecisions(ctx); errors.Is(err, control.ErrUnchecked) && !f.NoKafka {
			return fmt.Errorf("nothing was written: %w (if this namespace has never had a Kafka, add --no-kafka)", err)
		} else if err != nil {
			return fmt.Errorf("nothing was written: %w", err)
		}
		s, err := fill(crm.Job{Namespace: o.Namespace, Progress: env.Progress, Market: market, ExactIDs: f.ExactIDs})
		if errors.Is(err, invalid.Err) {
			return fmt.Errorf("nothing was written: %w", err)
		} else if err != nil {
			return fmt.Errorf("do not use this output: %w", err)
		}
		fmt.Fprintf(env.Err, "Wrote %s, and left out %d who are suppressed.\n", cli.Count(s.Written, "player"), s.Suppressed)
		if s.Damaged > 0 {
			fmt.Fprintf(env.Err, "Left out %s with a damaged record, who may be suppressed.\n", cli.Count(s.Damaged, "player"))
		}
		if s.Marked > 0 {
			fmt.Fprintf(env.Err, "Put an apostrophe before %s that a spreadsheet would change or run. For a program, use --exact-ids.\n", cli.Count(s.Marked, "id"))
		}
		return nil
	})
}

type exportListsCmd struct {
	K     int      `short:"k" placeholder:"N" help:"Number of games for each player. By default, as many as a stored list has."`
	Flags crmFlags `embed:""`
}

func (*exportListsCmd) Help() string {
	return `The columns are player_id, rank, game_id, score, name, market and source. Suppressed and erased players are left out, and each game is one that the player's market allows. The command fails if it cannot check Redis against the control topic.

Examples:

  foldin export lists > lists.csv
  foldin export lists -k 3 --market US-NJ --exact-ids | gzip > tonight.csv.gz`
}

func (c *exportListsCmd) Run(ctx context.Context, env *cli.Env) error {
	if c.K < 0 || c.K > recommend.MaxListSize {
		return fmt.Errorf("-k is %d, and must be from 1 to %d", c.K, recommend.MaxListSize)
	}
	// Little is kept but the players' ids, which each collection would go through again.
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	return c.Flags.write(ctx, env, func(j crm.Job) (crm.Summary, error) { return j.Lists(ctx, env.Out, c.K) })
}

type audienceCmd struct {
	Game          string   `arg:"" help:"The game's id. It may be one whose release date is yet to come."`
	Size          int      `default:"1000" placeholder:"N" help:"Number of players (default: 1000)."`
	IncludePlayed bool     `env:"-" help:"Also take players who have played the game."`
	Flags         crmFlags `embed:""`
}

func (*audienceCmd) Help() string {
	return `The columns are player_id and score, best first; the average player scores 1. Suppressed and erased players are left out, and so is everybody whose market does not allow the game. The command fails if it cannot check Redis against the control topic.

Examples:

  foldin audience keno --size 5000 > audience.csv
  foldin audience keno --size 500 --market US-NJ --exact-ids`
}

func (c *audienceCmd) Run(ctx context.Context, env *cli.Env) error {
	if c.Size < 1 {
		return fmt.Errorf("--size is %d, and must be 1 or more", c.Size)
	}
	q := crm.AudienceQuery{Game: plays.GameID(c.Game), Size: c.Size, IncludePlayed: c.IncludePlayed}
	return c.Flags.write(ctx, env, func(j crm.Job) (crm.Summary, error) { return j.Audience(ctx, env.Out, q) })
}
