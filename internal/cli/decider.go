package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/user"

	"foldin/internal/control"
	"foldin/internal/namespace"
	"foldin/internal/plays"
)

// Decider is the flags of a command whose change is recorded in the control topic.
type Decider struct {
	Actor string `placeholder:"NAME" help:"Who decides, for foldin audit (default: your user and host)."`
	Kafka
	Redis
}

// Operate calls act with an operator of the namespace. Kafka need not be reachable.
func (d Decider) Operate(ctx context.Context, env *Env, act func(control.Operator) error) error {
	kafka, err := d.Kafka.Config()
	if err != nil {
		return err
	}
	actor := cmp.Or(d.Actor, whoami())
	if err := plays.CheckID(actor); err != nil {
		return fmt.Errorf("--actor %w", err)
	}
	return d.With(ctx, func(n *namespace.Namespace) error {
		topic, err := control.Dial(ctx, kafka, d.ControlTopic, n)
		if err != nil {
			return err
		}
		defer topic.Close()
		return act(control.Operator{Namespace: n, Progress: env.Progress, Topic: topic, Actor: actor, Unsent: func(why error) {
			fmt.Fprintf(env.Err, "The change is in force, but unsent: it is only in Redis until a consumer sends it on to the control topic (%v).\n", why)
		}})
	})
}

func whoami() string {
	name := fmt.Sprint("uid ", os.Getuid())
	if u, err := user.Current(); err == nil {
		name = u.Username
	}
	host, _ := os.Hostname() // the user alone will do
	return name + "@" + host
}
