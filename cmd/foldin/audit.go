package main

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"foldin/internal/cli"
	"foldin/internal/control"
	"foldin/internal/plays"
)

func init() {
	register[auditCmd]("audit", groupOperate, "Show every action for a player or a game, with its time and actor.")
}

type auditCmd struct {
	IDs     []string `arg:"" optional:"" name:"id" sep:"none" help:"Only actions for players or games with these ids."`
	Player  []string `placeholder:"ID" sep:"none" env:"-" help:"Only actions for this player. Repeatable."`
	Game    []string `placeholder:"ID" sep:"none" env:"-" help:"Only actions for this game. Repeatable."`
	Refused bool     `env:"-" help:"Only records that could not be read."`
	cli.Output
	cli.Kafka
	cli.Redis
}

func (*auditCmd) Help() string {
	return `It reads the control topic, and the decisions that have yet to reach it. The oldest comes first.

Examples:

  foldin audit --player p42
  foldin audit --game blackjack --json
  foldin audit --refused`
}

func (c *auditCmd) Run(ctx context.Context, env *cli.Env) error {
	players, games := slices.Concat(c.IDs, c.Player), slices.Concat(c.IDs, c.Game)
	for i := range games {
		games[i] = plays.GameID(games[i])
	}
	wanted := func(a *control.Action) bool {
		named := a.Player != "" && slices.Contains(players, a.Player) || a.Game != "" && slices.Contains(games, a.Game)
		return (named || len(players)+len(games) == 0) && (a.Problem != "" || !c.Refused)
	}
	return cli.Decider{Kafka: c.Kafka, Redis: c.Redis}.Operate(ctx, env, func(o control.Operator) error {
		actions, err := o.Audit(ctx, wanted)
		if err != nil {
			return err
		}
		return c.Print(env.Out, actions, func(t *cli.Table) {
			if len(actions) == 0 {
				t.Row("No such action is recorded.")
				return
			}
			t.Row("TIME", "ACTION", "FOR", "ACTOR", "DETAILS")
			for _, a := range actions {
				t.Row(timeOr(a.At, "not known"), a.Action, cmp.Or(a.Player, a.Game, a.Name), a.Actor, auditDetails(&a))
			}
		})
	})
}

func auditDetails(a *control.Action) string {
	details := []string{a.Reason, a.Market, string(a.Value), a.Problem, a.Record}
	if !a.Until.IsZero() {
		details = append(details, "until "+timeOr(a.Until, ""))
	}
	if a.Offset == nil {
		details = append(details, "unsent")
	}
	return strings.Join(slices.DeleteFunc(details, func(text string) bool { return text == "" }), ", ")
}
