// Consumer turns round events in Kafka into fresh lists in Redis, and serves
// the HTTP API, the dashboard and the metrics.
package main

import (
	"context"
	"errors"
	"time"

	"foldin/internal/cli"
	"foldin/internal/daemon"
	"foldin/internal/events"
	"foldin/internal/stream"
	"foldin/internal/train"
	"foldin/internal/web"
)

const about = `Turns round events in Kafka into fresh lists in Redis, and serves the HTTP API, the dashboard and the metrics. Run more to scale out. The namespace remembers the --topic, --field, --where and --compute of its first consumer, so later ones need none.

Examples:

  consumer
  consumer --brokers kafka-1:9092,kafka-2:9092 --redis redis://cache:6379
  consumer --topic wagers --field player_id=user.id --where type=round_closed
  consumer --topic bets,rollbacks --schema-registry http://registry:8081 --compute 'voided=$topic == "rollbacks"'
  consumer --no-consume --listen 127.0.0.1:8081`

type command struct {
	Kafka            cli.Kafka      `embed:""`
	ImpressionsTopic string         `placeholder:"NAME" group:"Kafka" help:"Topic of the impressions, each as POST /v1/impressions takes it. The namespace remembers it."`
	SessionTimeout   time.Duration  `default:"10s" group:"Kafka" help:"How long a dead consumer holds up its partitions."`
	HealthWindow     time.Duration  `default:"30s" group:"Kafka" help:"How long a partition may stand still while records wait, and how long a reject counts against health. Raise it above your producers' longest transaction."`
	StartAt          stream.Start   `placeholder:"WHERE" group:"Kafka" help:"Where a new namespace begins to read: a time, or offsets such as 0=120,1=98. By default, the topic's start."`
	Consume          bool           `default:"true" negatable:"" group:"Kafka" help:"With --no-consume, only serve HTTP, and never contact Kafka."`
	AllowCompaction  bool           `group:"Kafka" help:"Read a compacted topic. That is safe only if every record has a key of its own."`
	Registry         cli.Registry   `embed:""`
	Mapping          cli.Mapping    `embed:"" group:"Events"`
	LedgerWindow     *time.Duration `placeholder:"DURATION" group:"Events" help:"How long a round_id is remembered, for repeats and voids (default: 24h). The namespace remembers it."`
	Redis            cli.Redis      `embed:""`
	Lists            cli.Lists      `embed:""`
	LiveTrends       bool           `default:"true" negatable:"" help:"With --no-live-trends, trends move only at a retrain, so that the same record and model always give the same list."`
	Web              webFlags       `embed:"" group:"HTTP"`
}

// webFlags is web.Flags with kong's tags.
type webFlags struct {
	Listen     string `default:"127.0.0.1:8080" placeholder:"HOST:PORT" group:"HTTP" help:"Address of the API, dashboard, probes and metrics (default: 127.0.0.1:8080)."`
	Token      string `placeholder:"SECRET" group:"HTTP" help:"Bearer token for reading. Without one, data is served only if --listen is a loopback address. Prefer the environment variable, which other users cannot list."`
	AdminToken string `placeholder:"SECRET" group:"HTTP" help:"Bearer token for operator actions. Without one they are off."`

	TokenFile      string `placeholder:"FILE" group:"HTTP" help:"File of tokens for reading, one a line. It is read again as it changes."`
	AdminTokenFile string `placeholder:"FILE" group:"HTTP" help:"File of tokens for operator actions."`
}

func (c *command) Run(ctx context.Context, env *cli.Env) error {
	kafka, kafkaErr := c.Kafka.Config()
	redis, redisErr := c.Redis.Config()
	registry, registryErr := c.Registry.Open()
	if err := errors.Join(kafkaErr, redisErr, registryErr); err != nil {
		return err
	}
	server, err := web.Flags(c.Web).Open(env.Log)
	if err != nil {
		return err
	}
	return daemon.Config{
		Kafka: kafka, ControlTopic: c.Kafka.ControlTopic, SessionTimeout: c.SessionTimeout, HealthWindow: c.HealthWindow, StartAt: c.StartAt, Consume: c.Consume,
		AllowCompaction: c.AllowCompaction, Mapping: events.Mapping(c.Mapping), Redis: redis, Lists: train.Lists(c.Lists), FixedTrends: !c.LiveTrends,
		LedgerWindow: c.LedgerWindow, Registry: registry, Impressions: c.ImpressionsTopic,
	}.Run(ctx, env.Log, server)
}

func main() { cli.Program{Name: "consumer", About: about, Grammar: new(command)}.Main() }
