package main

import (
	"context"
	"errors"
	"fmt"

	"foldin/internal/cli"
	"foldin/internal/control"
	"foldin/internal/namespace"
)

func init() {
	register[migrateCmd]("migrate", groupOperate, "Move the namespace to another Redis, such as a Cluster.")
}

type migrateCmd struct {
	To             string `placeholder:"URL" help:"The new Redis, written as --redis is. Prefer the environment variable if it has a password."`
	ToCA           string `name:"to-ca" placeholder:"FILE" help:"PEM certificates to trust for it, instead of the system's."`
	ToCert         string `placeholder:"FILE" help:"PEM client certificate for it."`
	ToKey          string `placeholder:"FILE" help:"Its PEM key, unless the same file holds it."`
	ToPasswordFile string `placeholder:"FILE" help:"File that holds its password, if the URL has none."`
	Cancel         bool   `env:"-" help:"Give the move up, and count in the old Redis again."`
	cli.Output
	cli.Decider
	Registry cli.Registry `embed:""`
}

func (*migrateCmd) Help() string {
	return `It keeps the key names, the totals, every decision, the imports, the models, the positions and the counts. Consumers of the old Redis stop counting, and its lists stay readable. It is safe to kill, and to run again.

Examples:

  foldin migrate --to redis://node-1:6379,node-2:6379
  foldin migrate --cancel`
}

func (c *migrateCmd) Run(ctx context.Context, env *cli.Env) error {
	// Kong's xor would count FOLDIN_TO, which is still set when a move is given up.
	if c.Cancel && env.Given("to") || !c.Cancel && c.To == "" {
		return errors.New("give either --to or --cancel (see --help)")
	}
	registry, err := c.Registry.Open()
	if err != nil {
		return err
	}
	k, err := c.Dial()
	if err != nil {
		return err
	}
	defer k.Close()
	return decide(ctx, env, c.Decider, func(o control.Operator) error {
		if c.Cancel {
			return c.cancel(ctx, env, o.Namespace)
		}
		to, err := cli.Redis{
			URL: c.To, RedisCA: c.ToCA, RedisCert: c.ToCert, RedisKey: c.ToKey, RedisPasswordFile: c.ToPasswordFile, Namespace: c.Namespace,
		}.Open(ctx)
		if err != nil {
			return fmt.Errorf("--to: %w", err)
		}
		defer to.Close()
		players, err := o.Migrate(ctx, counter(env, k, registry, o), to)
		if err != nil {
			return err
		}
		return c.Print(env.Out, map[string]any{"players": players, "redis": to.Address()}, func(t *cli.Table) {
			t.Row(fmt.Sprintf("Moved %s to Redis at %s.", cli.Count(int(players), "player"), to.Address()))
			t.Row("Start the consumers and retrain with that FOLDIN_REDIS, then point the lobbies at it, and then delete the old copy.")
		})
	})
}

func (c *migrateCmd) cancel(ctx context.Context, env *cli.Env, n *namespace.Namespace) error {
	move, err := n.CancelMove(ctx)
	if err != nil {
		return err
	}
	return c.Print(env.Out, map[string]any{"cancelled": move != nil}, func(t *cli.Table) {
		if move == nil {
			t.Row("The namespace was not moving.")
		} else {
			t.Row(fmt.Sprintf("The namespace counts here again. Do not use what was copied to %s.", move.To))
		}
	})
}
