package main

import (
	"context"
	"errors"
	"fmt"

	"foldin/internal/cli"
	"foldin/internal/control"
	"foldin/internal/events"
	"foldin/internal/namespace"
	"foldin/internal/stream"
)

func init() {
	register[sourceCmd]("source", groupOperate, "Show or change the topic and the mapping that the namespace remembers.")
}

type sourceCmd struct {
	Show sourceShowCmd `cmd:"" help:"Show the topic and the mapping, as a consumer's flags."`
	Set  sourceSetCmd  `cmd:"" help:"Change them for the records that are still unread."`
}

type sourceShowCmd struct {
	cli.Output
	cli.Redis
}

func (*sourceShowCmd) Help() string {
	return `Examples:

  foldin source show`
}

func (c *sourceShowCmd) Run(ctx context.Context, env *cli.Env) error {
	return c.With(ctx, func(n *namespace.Namespace) error {
		in, err := n.Intake(ctx)
		if err != nil {
			return err
		}
		if in.Source == nil {
			return errors.New("the namespace remembers no topic yet: it takes the flags of its first consumer")
		}
		return c.Print(env.Out, describeSource(in.Source), func(t *cli.Table) { t.Row(in.Source) })
	})
}

func describeSource(s *namespace.Source) map[string]any {
	described := map[string]any{"topics": s.Rounds(), "mapping": s.Mapping}
	if name := s.Impressions(); name != "" {
		described["impressions_topic"] = name
	}
	return described
}

// sourceFlags is the flags of the commands that change the source.
type sourceFlags struct {
	Mapping   cli.Mapping  `embed:"" group:"Events"`
	NoMapping bool         `group:"Events" help:"Drop every --field, --where and --compute that the namespace remembers."`
	StartAt   stream.Start `placeholder:"WHERE" group:"Kafka" env:"-" help:"Where to begin reading: a time, offsets such as 0=120,1=98, or oldest."`

	ImpressionsTopic   string `placeholder:"NAME" group:"Kafka" xor:"impressions" help:"Topic of the impressions."`
	NoImpressionsTopic bool   `group:"Kafka" xor:"impressions" env:"-" help:"Read impressions from no topic."`
	cli.Output
	cli.Decider
}

// with calls act with the change that the flags ask for.
func (c *sourceFlags) with(ctx context.Context, env *cli.Env, act func(control.Operator, *stream.Kafka, control.SourceChange) error) error {
	topics, err := stream.SplitTopics("--topic", c.Topic)
	if err := errors.Join(err, stream.CheckTopic("--impressions-topic", c.ImpressionsTopic)); err != nil {
		return err
	}
	wanted := control.SourceChange{Topics: topics, Start: c.StartAt}
	if c.ImpressionsTopic != "" || c.NoImpressionsTopic {
		wanted.Impressions = &c.ImpressionsTopic
	}
	switch mapping := events.Mapping(c.Mapping); {
	case c.NoMapping && !mapping.IsZero():
		return errors.New("--no-mapping goes with none of --field, --where and --compute")
	case c.NoMapping || !mapping.IsZero():
		wanted.Mapping = &mapping
	}
	k, err := c.Dial()
	if err != nil {
		return err
	}
	defer k.Close()
	return decide(ctx, env, c.Decider, func(o control.Operator) error { return act(o, k, wanted) })
}

type sourceSetCmd struct{ sourceFlags }

func (*sourceSetCmd) Help() string {
	return `What has been counted stays; foldin rebuild counts it again instead. Any --field, --where or --compute replaces the whole mapping. Running consumers follow within a second, but one that was given other flags stops.

Examples:

  foldin source set --field player_id=user.id --where type=round_closed
  foldin source set --topic wagers-v2 --start-at oldest
  foldin source set --topic bets,rollbacks --start-at oldest`
}

func (c *sourceSetCmd) Run(ctx context.Context, env *cli.Env) error {
	return c.with(ctx, env, func(o control.Operator, k *stream.Kafka, wanted control.SourceChange) error {
		old, next, err := o.SetSource(ctx, k, wanted)
		if err != nil {
			return err
		}
		return c.Print(env.Out, describeSource(next), func(t *cli.Table) {
			t.Row(fmt.Sprintf("The namespace now reads with %s.", next))
			for _, name := range old.Names() {
				if _, kept := next.Topic(name); !kept {
					t.Row(fmt.Sprintf("Whatever is still unread in topic %s stays unread.", name))
				}
			}
		})
	})
}
