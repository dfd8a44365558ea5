// Drive is the load of the stream benchmark. It sends simulated rounds with a
// client that is not Foldin's, and times probes from event to list.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kgo"

	"foldin/internal/cli"
	"foldin/internal/events"
	"foldin/internal/sim"
)

type command struct {
	Players, Games, Pairs int
	Seed                  uint64

	Brokers []string `default:"127.0.0.1:9092"`
	Topic   string
	Online  int     `help:"Players online at a time; 0 gives all rounds to one player."`
	Events  int     `help:"Rounds to send, apart from probes."`
	Rate    float64 `help:"Rounds a second; 0 is as fast as possible."`
	Watch   string  `help:"Address of the Redis in which to watch for the probes' lists."`
	Prefix  string  `help:"Namespace of the lists."`
	Relay   bool    `help:"Instead, write an empty list to --watch for each record of the topic."`

	Registry string `help:"Instead, serve a fake Schema Registry at this address."`
}

func (c *command) Run(ctx context.Context, env *cli.Env) error {
	if c.Registry != "" {
		return serveRegistry(ctx, c.Registry)
	}
	if c.Relay {
		return c.relay(ctx)
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(c.Brokers...), kgo.DefaultProduceTopic(c.Topic),
		kgo.ProducerLinger(0), kgo.ProducerBatchCompression(kgo.NoCompression()))
	if err != nil {
		return err
	}
	defer client.Close()
	var failure atomic.Pointer[error]
	send := func(r *events.Round) {
		client.Produce(ctx, &kgo.Record{Key: []byte(r.Player), Value: r.AppendJSON(make([]byte, 0, 200))}, func(_ *kgo.Record, err error) {
			if err != nil {
				failure.Store(&err)
			}
		})
	}
	var probes *probes
	if c.Watch != "" {
		if probes, err = watch(ctx, c.Watch, c.Prefix, float64(c.Events)/c.Rate); err != nil {
			return err
		}
	}
	platform := sim.New(sim.Config{Players: c.Players, Games: c.Games, Pairs: c.Pairs, Seed: c.Seed})
	_, err = platform.Traffic(max(c.Online, 1), rand.Uint64()).Run(ctx, c.Rate, c.Events, func(rounds []events.Round) error {
		for i := range rounds {
			if c.Online == 0 {
				rounds[i].Player = "hot"
			}
			send(&rounds[i])
		}
		if probes != nil {
			probes.sendDue(rounds[0], send)
		}
		return nil
	})
	if err == nil {
		err = client.Flush(ctx)
	}
	if failed := failure.Load(); failed != nil {
		err = fmt.Errorf("sending: %w", *failed)
	}
	if err != nil || probes == nil {
		return err
	}
	result, err := probes.finish(ctx)
	if err != nil {
		return err
	}
	return json.NewEncoder(env.Out).Encode(result)
}

func main() { cli.Program{Name: "drive", Grammar: new(command)}.Main() }
