package main

import (
	"context"
	"fmt"

	"foldin/internal/cli"
	"foldin/internal/control"
)

func init() {
	register[resumeCmd]("resume", groupOperate, "Accept that records are missing, and let stopped partitions go on.")
}

type resumeCmd struct {
	Partitions []string `arg:"" optional:"" name:"partition" help:"The partitions to resume, as foldin status names them. By default, all that are stopped."`
	cli.Output
	cli.Kafka
	cli.Redis
}

func (*resumeCmd) Help() string {
	return `A partition stops when Kafka no longer has the records that come next, and foldin status says how many are missing. Running consumers go on by themselves after this command.

Examples:

  foldin resume 3
  foldin resume bets/3
  foldin resume`
}

func (c *resumeCmd) Run(ctx context.Context, env *cli.Env) error {
	k, err := c.Dial()
	if err != nil {
		return err
	}
	defer k.Close()
	return change(ctx, env, c.Redis, func(o control.Operator) error {
		k, err := k.Of(ctx, o.Namespace)
		if err != nil {
			return err
		}
		resumed, err := k.Resume(ctx, o.Namespace, c.Partitions)
		if err != nil {
			return err
		}
		return c.Print(env.Out, map[string]any{"resumed": resumed}, func(t *cli.Table) {
			for _, p := range resumed {
				missing := "an unknown number of"
				if p.Stopped.Missing >= 0 {
					missing = fmt.Sprint(p.Stopped.Missing)
				}
				t.Row(fmt.Sprintf("Partition %s goes on without %s records (%s).", p.Name, missing, p.Stopped.Cause))
			}
		})
	})
}
