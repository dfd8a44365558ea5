package main

import (
	"context"
	"fmt"

	"foldin/internal/cli"
	"foldin/internal/control"
	"foldin/internal/serde"
	"foldin/internal/stream"
)

func init() {
	register[rebuildCmd]("rebuild", groupOperate, "Count the topic again, under a corrected mapping.")
}

type rebuildCmd struct {
	AcceptLoss bool `env:"-" help:"Go on although some of what was counted cannot be counted again."`
	sourceFlags
	Registry cli.Registry `embed:""`
}

func (*rebuildCmd) Help() string {
	return `It keeps the key names, every decision, the imports and the markets, and refuses if Kafka no longer holds all that was counted. Any --field, --where or --compute replaces the whole mapping. Running consumers follow, but one that was given other flags stops. It is safe to kill, and to run again.

Examples:

  foldin rebuild --field player_id=user.id --where type=round_closed
  foldin rebuild --no-mapping`
}

func (c *rebuildCmd) Run(ctx context.Context, env *cli.Env) error {
	registry, err := c.Registry.Open()
	if err != nil {
		return err
	}
	return c.with(ctx, env, func(o control.Operator, k *stream.Kafka, wanted control.SourceChange) error {
		rebuilt, err := o.Rebuild(ctx, counter(env, k, registry, o), wanted, c.AcceptLoss)
		if err != nil {
			return err
		}
		return c.Print(env.Out, rebuilt, func(t *cli.Table) {
			var rejected int64
			for _, n := range rebuilt.Counts.Rejected {
				rejected += n
			}
			t.Row(fmt.Sprintf("Counted %s and rejected %d, with %s.", cli.Count(int(rebuilt.Counts.Events), "event"), rejected, rebuilt.Source))
			for _, loss := range rebuilt.Losses {
				t.Row("Lost: " + loss + ".")
			}
			t.Row("The model was learned from the old totals: run retrain.")
		})
	})
}

func counter(env *cli.Env, k *stream.Kafka, registry *serde.Registry, o control.Operator) stream.Counter {
	return stream.Counter{Kafka: k, Namespace: o.Namespace, Registry: registry, Log: env.Log, Progress: env.Progress}
}
